"""How soon a revocation stops a hot link on three gateways, and what a large feed costs."""
import contextlib
import itertools
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from harness import Serve, Split, assert_problem, eventually, warm
from harness.abuse import revoke, status_of, write_list
from harness.accounts import list_all

from . import machine, traffic
from .load import require, spread, timed_ms, verdict

GATEWAYS, ROUNDS, WITHIN_MS = 3, 20, 250
# One pause is shorter than the silence after which a peer counts as down, and one longer.
PAUSES_S, WAKING_MS = (0.5, 5), 1000
FEED_ENTRIES, CREATES, AT_MOST = 1_000_000, 2000, 1.1


def visit_until_gone(api, link):
    """When the first 410 came."""
    give_up = time.perf_counter() + 10
    with api.kept_alive() as client:
        while (status := status_of(client, link)) == 302 and time.perf_counter() < give_up:
            pass
    require(status == 410, f"a visit got {status}")
    return time.perf_counter()


def slowest_ms(apis, link):
    """From just before the operator's request to the last gateway's first 410."""
    with ThreadPoolExecutor(len(apis)) as pool:
        visitors = [pool.submit(visit_until_gone, api, link) for api in apis]
        time.sleep(0.05)  # for the visits to get going
        started = time.perf_counter()
        revoke(apis[0], link)
        return (max(visitor.result() for visitor in visitors) - started) * 1000


def waking_ms(deployment, link, pause_s):
    sleeper = deployment.gateways[-1]
    sleeper.pause()
    revoke(deployment.api, link)
    time.sleep(pause_s)
    started = time.perf_counter()
    sleeper.resume()
    return (visit_until_gone(deployment.api_at(sleeper), link) - started) * 1000


def measure_delays(sandbox):
    deployment = Split(sandbox, shards=1, gateways=GATEWAYS)
    with machine.on_server_core():
        deployment.start()
    apis = [deployment.api_at(gateway) for gateway in deployment.gateways]
    links = [apis[0].create() for _ in range(3 * ROUNDS + len(PAUSES_S))]
    for api, link in itertools.product(apis, links):
        warm(api, link)
    shard, unused, delays = deployment.shards[0], iter(links), []
    for name, begin in ("up", lambda: None), ("hanging", shard.pause), ("killed", shard.kill):
        begin()
        delays += [slowest_ms(apis, link) for link in itertools.islice(unused, ROUNDS)]
        print(f"  shard {name:28}{spread(delays[-ROUNDS:], 0)} ms")
    wakings = [waking_ms(deployment, link, seconds) for link, seconds in zip(unused, PAUSES_S)]
    for seconds, ms in zip(PAUSES_S, wakings):
        print(f"  {f'a gateway paused for {seconds} s':34}{ms:.0f} ms after it wakes")

    shard.start()
    eventually(lambda: len(list_all(apis[0], "links", state="revoked")) == len(links),
               "the shard to have every revocation")
    require({status_of(api, link) for api in apis for link in links} == {410},
            "a link came back with its shard")
    deployment.stop()
    return all([verdict(max(delays) <= WITHIN_MS, f"every gateway within {WITHIN_MS} ms"),
                verdict(max(wakings) <= WAKING_MS, f"a paused one within {WAKING_MS} ms")])


def measure_feed(sandbox):
    feed = write_list(sandbox.directory / "feed.txt", *(
        f"h{n}.example" if n % 2 else f"https://www.example.com/articles/{n}/get?id={n}"
        for n in range(FEED_ENTRIES)))
    plain, fed = Serve(sandbox, shards=1), Serve(sandbox, shards=1, feed=feed)
    with machine.on_server_core():
        print(f"  a start takes {timed_ms(plain.start)[0]:,.0f} ms, and with {FEED_ENTRIES:,} "
              f"feed entries {timed_ms(fed.start)[0]:,.0f} ms")
    require(fed.api.metrics().total("list_entries") == FEED_ENTRIES, "entries are missing")
    assert_problem(fed.api.shorten("https://h7.example/"), 400, "destination_blocked")
    eventually(lambda: fed.api.metrics().total("abuse_rescans_total"), "the first rescan")
    without, with_feed = [], []
    with contextlib.ExitStack() as stack:
        turns = [(stack.enter_context(each.api.kept_alive()), times)
                 for each, times in ((plain, without), (fed, with_feed))]
        for url in traffic.destinations(CREATES):
            turns.reverse()
            for client, times in turns:
                times.append(timed_ms(lambda: create(client, url))[0])
    ratio = statistics.median(with_feed) / statistics.median(without)
    print(f"  a create takes {statistics.median(without):.3f} ms, and with them "
          f"{statistics.median(with_feed):.3f} ms: {ratio:.2f} times as long")
    return verdict(ratio <= AT_MOST, f"a create at most {AT_MOST} times as long")


def create(client, url):
    reply = client.shorten(url)
    require(reply.status == 201, f"a link was not made: {reply}")


def run(options, sandbox):
    print(f"Revocation: the slowest of {GATEWAYS} gateways, median (range) of {ROUNDS} links")
    return all([measure_delays(sandbox), measure_feed(sandbox)])
