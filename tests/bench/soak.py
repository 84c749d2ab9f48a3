"""A long, steady mix of everything, during which memory must level off."""
import itertools
import random
import time

from harness import Serve
from harness.raw import RawConnection, head

from . import load, machine, traffic
from .load import require, verdict
from .redirects import counted_clicks

LINKS, PAUSE_MS, ROUND_S = 50_000, 40, 0.1
# Small enough to fill in the first minutes; until they have, growth is no sign of a leak.
CACHES = {"cache_mb": 4, "store_cache_mb": 4}
GROWTH = 1.1


def expect(reply, *statuses):
    require(reply.status in statuses, f"the soak got {reply}")


def one_round(api, number, dice, links):
    """A link's whole life, and some of all that goes on beside redirects."""
    code = api.create(tags=["soak"])["short_code"]
    expect(api.visit(code), 302)
    expect(api.request("PATCH", api.link_path(code), json={"title": f"Round {number}"}), 200)
    expect(api.get(f"/missing-{dice.random()}"), 404)
    expect(api.stats(dice.choice(links)[0]), 200)
    expect(api.post("/api/v1/shorten", body=b"{"), 400)
    with RawConnection(api.port) as leaver:
        leaver.send(head("GET", "/" + code)[:-4])
    if number % 10 == 0:
        expect(api.get("/api/v1/links", query={"tag": "soak"}), 200)
        expect(api.get("/metrics"), 200)
    if number % 300 == 0:
        expect(api.get("/api/v1/links", query={"q": "no such text"}), 200)
        expect(api.get("/api/v1/exports"), 200)
    expect(api.delete(code), 204)


def run(options, sandbox):
    seconds = options.minutes * 60
    print(f"Soak: {options.minutes} minutes of visits, writes, stats, lists, exports and errors")
    with machine.on_cores(machine.CORES):
        deployment = Serve(sandbox, shards=1, **CACHES).start()
    links = traffic.create_links(deployment.api, LINKS)
    visits = traffic.write_visits(sandbox.directory / "visits", links)
    memory = []

    def mix():
        dice, started = random.Random(3), time.monotonic()
        for number in itertools.takewhile(lambda _: time.monotonic() < started + seconds,
                                          itertools.count()):
            one_round(deployment.api, number, dice, links)
            memory.append(machine.memory_mb(deployment.home.pid))
            time.sleep(max(0, started + (number + 1) * ROUND_S - time.monotonic()))

    result = load.send_visits(deployment.gateway.port, visits, seconds + 60, PAUSE_MS, mix)
    peaks = [max(memory[part * len(memory) // 10:(part + 1) * len(memory) // 10])
             for part in range(10)]
    print(f"  {counted_clicks(deployment.api):,.0f} clicks, at {result.rate:,.0f} a second, "
          f"and {len(memory):,} rounds of the rest")
    print(f"  peak memory in each tenth: {', '.join(f'{peak:.0f}' for peak in peaks)} MiB")
    return verdict(max(peaks[-3:]) <= GROWTH * max(peaks[:5]),
                   f"memory at the end within {GROWTH} times the first half's")
