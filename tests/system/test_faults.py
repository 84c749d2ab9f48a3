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

FAULTS = int(os.environ.get("FAULTS", 0))
SEED = int(os.environ.get("SEED", 1))


def run_faults(directory, shape, count, has_partitions):
    """Its logs and its history stay in the directory."""
    command = [*(IN_OWN_NETWORK if has_partitions else []), sys.executable, "-m", "harness.faults",
               directory, f"--shape={shape}", f"--faults={FAULTS or count}", f"--seed={SEED}",
               "--failover-ms=800", f"--pause-ms={100 if FAULTS else 200}",
               *(["--partitions"] if has_partitions else [])]
    with subprocess.Popen(command, cwd=Path(__file__).parent, start_new_session=True,
                          env=os.environ | {"SHORTWIRE_BINARY": str(BINARY)}) as run:
        try:
            assert run.wait(300 + 30 * (FAULTS or count)) == 0, f"seed {SEED}; see {directory}"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)


def test_faults_of_processes_disks_and_etcd_break_no_guarantee(tmp_path):
    run_faults(tmp_path, "roles", 4, has_partitions=False)


@pytest.mark.parametrize("shape", ["serve", "roles"])
def test_faults_and_partitions_break_no_guarantee(tmp_path, shape):
    if reason := why_no_namespaces():
        pytest.skip(f"partitions are not permitted here: {reason}")
    run_faults(tmp_path, shape, 6, has_partitions=True)
