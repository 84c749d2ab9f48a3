"""deploy/try-replicas, with the steps that it prints."""
import os
import random
import re
import signal
import socket
import subprocess

from harness import BINARY, ROOT, eventually
from harness.polling import WAIT_LIMIT_S
from harness.process import clean_environment

SCRIPT = ROOT / "deploy" / "try-replicas"


def first_of_free_ports():
    """Below those that the kernel hands out, so that no other test gets one meanwhile."""
    first = random.randrange(20000, 30000)
    try:
        for port in range(first, first + 12):
            socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return None
    return first


def test_the_trial_cluster_outlives_its_first_host_and_ends_with_the_script(tmp_path):
    port, output = eventually(first_of_free_ports), tmp_path / "output"
    environment = clean_environment() | {"SHORTWIRE_BINARY": str(BINARY), "PORT": str(port)}
    command = [SCRIPT, tmp_path / "its data"]
    with open(output, "w") as file, subprocess.Popen(command, env=environment, stdout=file) as run:
        try:
            eventually(lambda: "Bring it back" in output.read_text() or run.poll(), timeout=90)
            steps = re.search(r"second:\n\n(.*?)\n\n", output.read_text(), re.S)[1]
            shown = subprocess.run(["bash", "-ec", steps], env=environment, text=True, check=True,
                                   capture_output=True, timeout=WAIT_LIMIT_S).stdout
            assert "Location: https://example.com/" in shown
            again = subprocess.run(command, env=environment, text=True, capture_output=True)
            assert again.returncode == 1 and "is in use" in again.stderr
        finally:
            run.send_signal(signal.SIGTERM)
    assert run.returncode == 0
    for pid in re.findall(r"process (\d+)", output.read_text()):
        assert not os.path.exists(f"/proc/{pid}")
