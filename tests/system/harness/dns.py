"""A real dnsmasq on loopback, which knows only the records that a test gives it."""
import shutil
import socket
import subprocess

from .polling import WAIT_LIMIT_S, eventually


class Resolver:
    """A context manager. `address` is for --dns-resolver; nothing listens until `publish`."""

    def __init__(self, sandbox):
        self.port = sandbox.port()
        self.address = f"127.0.0.1:{self.port}"
        self._log_path = sandbox.directory / "dnsmasq.log"
        self._child = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def publish(self, *records, hosts=()):
        """Serves these and no others: TXT records like a domain's verification, and the names of
        `hosts` as 127.0.0.1."""
        self.stop()
        command = [shutil.which("dnsmasq") or "/usr/sbin/dnsmasq", "--no-daemon",
                   "--conf-file=/dev/null", "--no-resolv", "--no-hosts", "--local=/example/",
                   "--listen-address=127.0.0.1", "--bind-interfaces", f"--port={self.port}",
                   *(f"--host-record={name},127.0.0.1" for name in hosts),
                   *(f"--txt-record={each['name']},{each['value']}" for each in records)]
        with open(self._log_path, "wb") as log:
            self._child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=log)
        eventually(self._listens, "dnsmasq to listen")

    def _listens(self):
        if self._child.poll() is not None:
            raise RuntimeError(self._log_path.read_text())
        socket.create_connection(("127.0.0.1", self.port), WAIT_LIMIT_S).close()
        return True

    def stop(self):
        if self._child:
            self._child.terminate()
            self._child.wait(WAIT_LIMIT_S)
            self._child = None
