"""The fault test. FAULTS and SEED in the environment give a longer run, or another one."""
import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness.machines import IN_OWN_NETWORK, why_no_namespaces
from harness.process import BINARY


# Between them, the two short runs have a kill, a pause, a wipe, damaged files, a full primary,
# trouble in etcd and a partition.
@pytest.mark.parametrize("command, count, seed", [
    pytest.param("serve", 4, 10170, id="serve"),
    pytest.param("roles", 4, 4198, id="roles", marks=pytest.mark.heavy)])
def test_faults_break_no_guarantee(tmp_path, command, count, seed):
    count, seed = int(os.environ.get("FAULTS", count)), os.environ.get("SEED", seed)
    obstacle = why_no_namespaces()
    run = [sys.executable, "-m", "harness.faults", tmp_path, f"--shape={command}",
           f"--faults={count}", f"--seed={seed}", "--failover-ms=800",
           f"--pause-ms={100 if 'FAULTS' in os.environ else 200}"]
    with subprocess.Popen(run if obstacle else [*IN_OWN_NETWORK, *run, "--namespaces"],
                          cwd=Path(__file__).parents[1], start_new_session=True,
                          env=os.environ | {"SHORTWIRE_BINARY": str(BINARY)}) as child:
        try:
            assert child.wait(300 + 30 * count) == 0, f"the logs and history are in {tmp_path}"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
    if obstacle:
        pytest.skip(f"partitions and full disks need namespaces, and were left out: {obstacle}")
