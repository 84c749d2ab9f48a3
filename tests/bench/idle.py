"""What an empty `serve` costs while nobody uses it."""
import time

from harness import Serve

from . import machine
from .load import verdict

MEMORY_MB, SHARE_OF_A_CORE, SECONDS = 50, 0.002, 20


def run(options, sandbox):
    print(f"Idle: an empty serve, for {SECONDS} s")
    with machine.on_cores(machine.CORES):
        pid = Serve(sandbox, shards=1).start().home.pid
    before = machine.cpu_seconds_once_idle(pid)
    time.sleep(SECONDS)
    share = (machine.cpu_seconds(pid) - before) / SECONDS
    resident, own = (machine.memory_mb(pid, kind) for kind in ("VmRSS", "RssAnon"))
    print(f"  {resident:.1f} MiB resident, of which {own:.1f} are not code or other files; "
          f"{share:.2%} of a core")
    return all([verdict(resident * 2 ** 20 < MEMORY_MB * 1e6, f"under {MEMORY_MB} MB"),
                verdict(share < SHARE_OF_A_CORE, f"under {SHARE_OF_A_CORE:.1%} of a core")])
