"""Timed runs of wrk, and their comparison in pairs."""
import json
import os
import signal
import statistics
import subprocess
import time
from collections import namedtuple
from dataclasses import dataclass
from pathlib import Path

from harness import eventually

CONNECTIONS, OF_OTHER_BUILD = 64, 0.9


class CheckFailed(Exception):
    """A reply or a count was wrong, so the figures mean nothing."""


def require(condition, otherwise):
    if not condition:
        raise CheckFailed(otherwise)


@dataclass
class Run:
    sent: int
    replies: int
    wrong: int
    errors: int
    seconds: float
    p99_us: int
    cpu_seconds: float = 0  # the server's

    @property
    def rate(self):
        return self.replies / self.seconds


def send_visits(port, visits, seconds, pause_ms=0, meanwhile=None, script="visits.lua",
                connections=CONNECTIONS, origin="http://127.0.0.1"):
    """For that long, or only until `meanwhile`, which is called once wrk is sending, returns.

    Each connection waits about `pause_ms` before each request.
    """
    with subprocess.Popen(
            ["wrk", "--threads", "1", "--connections", str(connections), "--duration",
             f"{seconds}s", "--script", Path(__file__).with_name(script),
             f"{origin}:{port}", "--", visits], text=True, stdout=subprocess.PIPE,
            env=os.environ | {"PAUSE_MS": str(pause_ms)}) as wrk:
        try:
            if meanwhile:
                eventually(lambda: len(os.listdir(f"/proc/{wrk.pid}/task")) > 1, "wrk to begin")
                meanwhile()
                require(wrk.poll() is None, f"the load ended too early, after {seconds} s")
                wrk.send_signal(signal.SIGINT)
            output = wrk.communicate(timeout=seconds + 120)[0]
        finally:
            wrk.kill()
    require(wrk.returncode == 0, f"wrk exited with {wrk.returncode}")
    run = Run(**json.loads(output.splitlines()[-1]))
    require(run.replies and not run.wrong and not run.errors, f"bad or missing replies: {run}")
    return run


def spread(values, digits):
    values = sorted(values)
    return (f"{statistics.median(values):,.{digits}f} "
            f"({values[0]:,.{digits}f} to {values[-1]:,.{digits}f})")


Figure = namedtuple("Figure", "title digits of")
RATE = Figure("requests a second", 0, lambda run: run.rate)
CPU_US = Figure("CPU a request, µs", 1, lambda run: run.cpu_seconds / run.replies * 1e6)
# Well under 100 means that wrk or something else set the pace, not the server.
BUSY = Figure("CPU / run time, %", 0, lambda run: run.cpu_seconds / run.seconds * 100)
P99_MS = Figure("p99 latency, ms", 2, lambda run: run.p99_us / 1000)


def run_pairs(pairs, run_ours, run_nginx, names=("shortwire", "nginx")):
    """Prints the figures, and returns our runs and nginx's."""
    ours, theirs = [], []
    for pair in range(pairs):
        turns = [(ours, run_ours), (theirs, run_nginx)]
        for runs, measure in reversed(turns) if pair % 2 else turns:
            runs.append(measure())
        print(f"  {pair + 1}. {names[0]} {ours[-1].rate:,.0f}/s, "
              f"{names[1]} {theirs[-1].rate:,.0f}/s")

    print(f"  {'median (range)':22}{names[0]:32}{names[1]:32}ratio, by pair")
    for figure in RATE, CPU_US, BUSY, P99_MS:
        print(f"  {figure.title:22}{spread(map(figure.of, ours), figure.digits):32}"
              f"{spread(map(figure.of, theirs), figure.digits):32}"
              f"{spread(ratios(figure, ours, theirs), 2)}")
    return ours, theirs


def ratios(figure, ours, theirs):
    return [figure.of(our) / figure.of(their) for our, their in zip(ours, theirs)]


def median_ratio(figure, ours, theirs):
    return statistics.median(ratios(figure, ours, theirs))


def compare(pairs, run_ours, run_nginx):
    """Prints the figures, and returns the median of the pairs' ratios of rates."""
    return median_ratio(RATE, *run_pairs(pairs, run_ours, run_nginx))


def keeps_up(options, run_ours, run_other):
    """Compares with the build that --against names."""
    runs = run_pairs(options.pairs, run_ours, run_other, ("shortwire", options.against.name))
    return verdict(median_ratio(RATE, *runs) >= OF_OTHER_BUILD,
                   f"at least {OF_OTHER_BUILD} of the rate of {options.against.name}")


def timed_ms(action):
    """(milliseconds, result)"""
    started = time.perf_counter()
    result = action()
    return (time.perf_counter() - started) * 1000, result


def verdict(is_met, target):
    print(f"  {'met' if is_met else 'MISSED'}: {target}")
    return is_met
