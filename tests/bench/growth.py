"""A second shard joins `serve` under a steady stream of redirects."""
import statistics

from harness import Serve, eventually

from . import load, machine, traffic
from .load import require, spread, verdict

MOVE_S, P99_RATIO = 60, 3
# A move gets only its threads' share of a core that redirects saturate, so the load leaves room.
PAUSE_MS = 12
GIVE_UP_S, QUIET_RUNS, SAMPLE = 150, 3, 20_000


def await_second_shard(api):
    def has_its_share():
        cluster = api.get("/api/v1/cluster").json
        return len(cluster["shards"]) == 2 and not cluster["moving_slots"]

    try:
        eventually(has_its_share, "the slots to move", timeout=GIVE_UP_S, interval=0.25)
    except AssertionError as error:
        raise load.CheckFailed(str(error)) from None


def describe(name, run, quiet_p99_us):
    print(f"  {name:16}{run.seconds:5.1f} s, {run.rate:7,.0f} redirects a second, p99 "
          f"{run.p99_us / 1000:.2f} ms, {run.p99_us / quiet_p99_us:.2f} times the quiet one")


def measure(deployment, links, options):
    api, port, count = deployment.api, deployment.gateway.port, options.stored
    visited = links[:options.links]
    traffic.visit_each(port, visited)
    visits = traffic.write_visits(deployment.sandbox.directory / "visits", visited)
    machine.cpu_seconds_once_idle(deployment.home.pid)
    quiet = [load.send_visits(port, visits, options.seconds, PAUSE_MS) for _ in range(QUIET_RUNS)]
    quiet_p99_us = statistics.median(each.p99_us for each in quiet)
    print(f"  {'quiet':16}{spread([each.rate for each in quiet], 0)} redirects a second, p99 "
          f"{spread([each.p99_us / 1000 for each in quiet], 2)} ms")

    def grow():
        # On wrk's core, for want of a second machine. Were wrk to wait for it, that would count
        # as the server's latency.
        machine.give_way(deployment.add("shard").start().pid)
        await_second_shard(api)

    moving = load.send_visits(port, visits, 2 * GIVE_UP_S, PAUSE_MS, grow)
    describe("moving", moving, quiet_p99_us)
    after = load.send_visits(port, visits, options.seconds, PAUSE_MS)
    describe("just after", after, quiet_p99_us)

    shards = api.get("/api/v1/cluster").json["shards"]
    require([each["slots"] for each in shards] == [512, 512]
            and sum(each["links"] for each in shards) == count, f"the shards hold {shards}")
    print(f"  {shards[0]['slots_to_clean']} slots are still to be cleaned up")
    traffic.visit_each(port, links[::max(1, len(links) // SAMPLE)])
    return all([
        verdict(moving.seconds < MOVE_S, f"the slots move in under {MOVE_S} s"),
        verdict(max(moving.p99_us, after.p99_us) <= P99_RATIO * quiet_p99_us,
                f"redirect p99 meanwhile within {P99_RATIO} times its quiet value"),
    ])


def run(options, sandbox):
    print(f"Growth: {options.stored:,} links from 1 to 2 shards")
    deployment = Serve(sandbox, shards=1, exposed=True)
    with machine.on_cores(machine.CORES):
        deployment.start()
        links = traffic.create_in_bulk(
            deployment.api, ({"long_url": url} for url in traffic.destinations(options.stored)))
    with machine.on_server_core():
        deployment.restart()
    return measure(deployment, links, options)
