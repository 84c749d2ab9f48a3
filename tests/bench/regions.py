"""What a peer costs a region, and how soon its changes reach that peer."""
import time

from harness import Sandbox, Serve, eventually
from harness.abuse import revoke, status_of
from harness.regions import Regions

from . import load, machine, stock, traffic
from .failover import UNLIMITED
from .load import require, spread, verdict
from .redirects import cpu_seconds_once_rolled_up

DELAY_S, ARRIVES_S, LEAST_RATIO = 0.1, 1, 0.9
LINKS, SAMPLES = 20_000, 30


def await_equal_counts(regions):
    eventually(lambda: stock.held(regions[0].api) == stock.held(regions[1].api),
               "the peer to catch up", timeout=300, interval=0.2)


def timed_run(deployment, argument, seconds, script):
    """The CPU time includes what it takes to hand the changes on afterwards."""
    cpu_before = cpu_seconds_once_rolled_up(deployment)
    result = load.send_visits(deployment.gateway.port, argument, seconds, script=script)
    result.cpu_seconds = cpu_seconds_once_rolled_up(deployment) - cpu_before
    return result


def compare(options, regions, lone, script, argument_of):
    def run_with_peer():
        result = timed_run(regions[1], argument_of(regions[1]), options.seconds, script)
        await_equal_counts(regions)
        return result

    runs = load.run_pairs(options.pairs, run_with_peer,
                          lambda: timed_run(lone, argument_of(lone), options.seconds, script),
                          ("with a peer", "alone"))
    return verdict(load.median_ratio(load.RATE, *runs) >= LEAST_RATIO,
                   f"at least {LEAST_RATIO} of the rate without a peer")


def seconds_until(check):
    started = time.monotonic()
    eventually(check, interval=0.005)
    return time.monotonic() - started


def measure_arrivals(regions):
    links_s, revocations_s = [], []
    for number in range(SAMPLES):
        near, far = regions[number % 2].api, regions[1 - number % 2].api
        held = stock.held(far)
        link = near.create()
        # Counted, since a visit would be answered by asking the other region.
        links_s.append(seconds_until(lambda: stock.held(far) > held))
        require(status_of(far, link) == 302, "a link that has arrived does not redirect")
        revoke(near if number % 4 < 2 else far, link)
        revocations_s.append(
            seconds_until(lambda: status_of(near, link) == status_of(far, link) == 410))
    print(f"  a new link arrives in {spread(links_s, 2)} s, "
          f"a revocation in {spread(revocations_s, 2)} s")
    return verdict(max(links_s + revocations_s) <= ARRIVES_S, f"both arrive within {ARRIVES_S} s")


def run(options, sandbox):
    print(f"Regions: two, {DELAY_S * 1000:.0f} ms apart each way. "
          "The peer and the relays share wrk's core")
    limits = {name: value for name, value in UNLIMITED.items() if name != "shards"}
    regions = Regions(sandbox, 2, 1, delay_s=DELAY_S, **limits)
    (sandbox.directory / "lone").mkdir()
    with Sandbox(sandbox.directory / "lone") as apart:
        lone = Serve(apart, **UNLIMITED)
        with machine.on_server_core():
            lone.start()
            regions[1].start(wait=False)
        regions.start()
        are_met = [measure_arrivals(regions)]
        visits = {each: traffic.write_visits(each.sandbox.directory / "visits",
                                             traffic.create_links(each.api, LINKS))
                  for each in (regions[1], lone)}
        await_equal_counts(regions)
        print("  Cached redirects")
        are_met.append(compare(options, regions, lone, "visits.lua", visits.get))
        print("  Creates")
        are_met.append(compare(options, regions, lone, "creates.lua",
                               lambda each: each.admin_key_file))
    return all(are_met)
