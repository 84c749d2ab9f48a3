"""Other people's servers, run for the length of a sandbox."""
import socket
import subprocess
from pathlib import Path

from .polling import WAIT_LIMIT_S, eventually
from .process import clean_environment


def run_daemon(sandbox, command, port, timeout=WAIT_LIMIT_S, **environment):
    """Returns once it listens on that loopback port."""
    log_path = sandbox.directory / f"{Path(command[0]).name}.log"
    with open(log_path, "ab") as log:
        child = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=log,
                                 stderr=log, cwd=sandbox.directory,
                                 env=clean_environment() | environment)
    sandbox.cleanups.callback(child.wait, WAIT_LIMIT_S)
    sandbox.cleanups.callback(child.kill)

    def listens():
        if child.poll() is not None:
            raise RuntimeError(log_path.read_text())
        socket.create_connection(("127.0.0.1", port), WAIT_LIMIT_S).close()
        return True

    eventually(listens, f"{command[0]} to listen", timeout=timeout)
    return child
