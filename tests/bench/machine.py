"""The two cores, and what a process has used of them."""
import contextlib
import os
import re
import resource
import time
from pathlib import Path

CORES = sorted(os.sched_getaffinity(0))


def allow_many_connections():
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))


def pin_to_load_core():
    os.sched_setaffinity(0, {CORES[-1]})


@contextlib.contextmanager
def on_cores(cores):
    """Processes that start in this block stay on these cores, with all their threads."""
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        pin_to_load_core()


def on_server_core():
    return on_cores({CORES[0]})


def move_to(cores, pid):
    """Gives all the threads of a running process those cores."""
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread.name), cores)


def give_way(pid):
    """Lets a process, and the threads that it starts later, run only when nothing else would."""
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(ProcessLookupError):
            os.sched_setscheduler(int(thread.name), os.SCHED_IDLE, os.sched_param(0))


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def memory_mb(pid, kind="RssAnon"):
    """`kind` is a line of the process's status."""
    return int(re.search(kind + r":\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def cpu_seconds_once_idle(pid):
    """Waits out background work such as compaction, which would otherwise slow the next run."""
    for _ in range(300):
        before = cpu_seconds(pid)
        time.sleep(0.2)
        if cpu_seconds(pid) - before < 0.015:
            break
    return cpu_seconds(pid)


def describe():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{model[1] if model else os.uname().machine}, Linux {os.uname().release}; "
            f"the server on core {CORES[0]}, wrk on core {CORES[-1]}")
