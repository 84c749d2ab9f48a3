"""Holds back or fails a process's disk syncs, by attaching strace to it."""
import contextlib
import subprocess

import pytest

from .polling import WAIT_LIMIT_S, eventually

CALLS = "fsync,fdatasync"


@contextlib.contextmanager
def _injected(process, fault):
    trace = process.data.with_name(f"{process.name}.strace")
    with open(trace, "wb") as output:
        tracer = subprocess.Popen(
            ["strace", "--follow-forks", f"--trace={CALLS}", f"--inject={CALLS}:{fault}",
             f"--attach={process.pid}"], stderr=output)
    try:
        eventually(lambda: "attached" in trace.read_text() or tracer.poll() is not None,
                   "strace to attach")
        if "not permitted" in trace.read_text():
            pytest.skip("this user may not trace processes")
        assert tracer.poll() is None, trace.read_text()
        yield lambda: eventually(lambda: "sync(" in trace.read_text(), "a sync to begin")
    finally:
        tracer.terminate()
        tracer.wait(WAIT_LIMIT_S)


def held_syncs(process):
    """No sync ends until the block does. Gives a function that waits for one to begin."""
    return _injected(process, f"delay_enter={4 * WAIT_LIMIT_S}s")


def failing_syncs(process):
    return _injected(process, "error=EIO")
