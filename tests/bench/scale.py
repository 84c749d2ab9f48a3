"""What ten times the links do to a start, to redirects with the cache off, and to memory."""
import statistics

from harness import Api, eventually

from . import load, machine, stock, traffic
from .creates import disk_bytes
from .load import spread, verdict
from .redirects import run_shortwire

READY_S, KEPT_RATE, STARTS = 2, 0.7, 5
# A shard's usual --store-cache-mb, which is all that more links may take.
STORE_CACHE_MB = 64


def seconds_to_start(deployment, link):
    """From SIGKILL's aftermath until it says that it is ready and has served that link."""
    port = deployment.gateway.port

    def start():
        with machine.on_server_core():
            deployment.start(wait=False)
        eventually(lambda: Api(port).get("/readyz").status == 200, "a start", interval=0.005)
        traffic.visit_each(port, [link])

    deployment.kill()
    return load.timed_ms(start)[0] / 1000


def run(options, sandbox):
    sizes = [stock.Links(options.stored), stock.Links(10 * options.stored)]
    print(f"Scale: {len(sizes[0]):,} and {len(sizes[1]):,} links with the cache off, "
          f"{options.pairs} pairs of {options.seconds} s")
    sides = [(stock.stocked(options, sandbox, links, cache_mb=0),
              traffic.write_visits(sandbox.directory / f"visits-{len(links)}", links), [])
             for links in sizes]
    for pair in range(options.pairs):
        for deployment, visits, runs in reversed(sides) if pair % 2 else sides:
            runs.append(run_shortwire(deployment, visits, options.seconds))

    memory, starts = [], []
    for links, (deployment, _, runs) in zip(sizes, sides):
        memory.append(machine.memory_mb(deployment.home.pid))
        starts = [seconds_to_start(deployment, links[number]) for number in range(STARTS)]
        print(f"  {len(links):,} links: {spread((run.rate for run in runs), 0)} a second, "
              f"{spread((run.cpu_seconds / run.replies * 1e6 for run in runs), 1)} us of CPU each\n"
              f"    {memory[-1]:.0f} MiB of memory, ready in {spread(starts, 2)} s, "
              f"{disk_bytes(deployment.home.data / 'shard-1') / len(links):.0f} bytes a link")
    ratios = [large.rate / small.rate for small, large in zip(sides[0][2], sides[1][2])]
    print(f"  the larger's rate to the smaller's: {spread(ratios, 2)}")
    return all([
        verdict(statistics.median(starts) < READY_S, f"ready in under {READY_S} s"),
        verdict(statistics.median(ratios) > KEPT_RATE, f"more than {KEPT_RATE} of the rate"),
        verdict(memory[1] - memory[0] < STORE_CACHE_MB, "memory grows by less than the cache"),
    ])
