"""Lists, searches and the spread over shards, with all links in one tenant."""
import statistics
import threading
from concurrent.futures import ThreadPoolExecutor

from harness import Serve
from harness.accounts import list_all

from . import load, machine, traffic
from .load import require, spread, timed_ms, verdict

SHARDS = 4
PAGE_MS, SEARCH_MS, SHARE, KEPT_RATE = 20, 500, 1.05, 0.9
NEEDLE = "Needle in a haystack"


def links_to_store(count):
    """Half have a common tag, and one in 10,000 a rare one. Only the oldest has the needle."""
    for number, url in enumerate(traffic.destinations(count)):
        tags = ["common"] * (number % 2) + ["rare"] * (number % 10_000 == 0)
        yield {"long_url": url, "tags": tags, "title": f"Article {number}" if number else NEEDLE}


def fetch(api, **query):
    took_ms, reply = timed_ms(lambda: api.get("/api/v1/links", query=query))
    require(reply.status == 200, f"the list answered {reply}")
    return took_ms, reply.json


def time_pages(api, expected, **filters):
    """Walks the whole list, and times an ordinary page at every thousandth link."""
    times, seen, cursor = [], 0, ""
    while cursor is not None:
        times.append(fetch(api, cursor=cursor, **filters)[0])
        page = fetch(api, cursor=cursor, limit=1000, **filters)[1]
        seen, cursor = seen + len(page["links"]), page["next_cursor"]
    require(seen == expected, f"{filters} listed {seen} links of {expected}")
    return times


def time_search(api, text, expected):
    took_ms, page = fetch(api, q=text)
    require(len(page["links"]) == expected and not page["next_cursor"], f"{text!r} gave {page}")
    return took_ms


def find_needle(api):
    """Under load a search may use up its time, so this follows the cursor."""
    found = len(list_all(api, "links", q=NEEDLE))
    require(found == 1, f"a search under load found {found} links")


def rate_while_searching(deployment, visits, seconds, search_times):
    """The redirect rate while someone searches all links, at most once a second.

    Adds the times of the searches that ended under load to `search_times`.
    """
    done = threading.Event()

    def search():
        while not done.is_set():
            took_ms, _ = timed_ms(lambda: find_needle(deployment.api))
            if not done.is_set():
                search_times.append(took_ms)
            done.wait(1 - took_ms / 1000)

    with ThreadPoolExecutor(1) as pool:
        searcher = pool.submit(search)
        try:
            return load.send_visits(deployment.gateway.port, visits, seconds)
        finally:
            done.set()
            searcher.result()


def compare_redirects(deployment, links, options, directory):
    machine.move_to(machine.CORES[:1], deployment.home.pid)
    traffic.visit_each(deployment.gateway.port, links)
    visits = traffic.write_visits(directory / "visits", links)
    pairs, search_times = [], []
    for _ in range(options.pairs):
        machine.cpu_seconds_once_idle(deployment.home.pid)
        quiet = load.send_visits(deployment.gateway.port, visits, options.seconds)
        busy = rate_while_searching(deployment, visits, options.seconds, search_times)
        pairs.append((quiet, busy))
    ratios = [busy.rate / quiet.rate for quiet, busy in pairs]
    print(f"  redirect rate during searches, to without   {spread(ratios, 2)}")
    print("  redirect p99 during searches, to without    "
          + spread([busy.p99_us / quiet.p99_us for quiet, busy in pairs], 2))
    if search_times:
        print(f"  a search meanwhile, ms                      {spread(search_times, 0)}")
    rests = deployment.api.metrics().total("search_rests_total")
    print(f"  rests that searches took                    {rests:.0f}")
    return statistics.median(ratios)


def run(options, sandbox):
    count = options.stored
    print(f"Listing: {count:,} links in one tenant on {SHARDS} shards, on every core")
    deployment = Serve(sandbox, shards=SHARDS).start()
    machine.move_to(machine.CORES, deployment.home.pid)
    took_ms, links = timed_ms(lambda: traffic.create_in_bulk(deployment.api, links_to_store(count)))
    print(f"  made in bulk at {count / took_ms * 1000:,.0f} a second")
    machine.cpu_seconds_once_idle(deployment.home.pid)

    with deployment.api.kept_alive() as api:
        pages = {"all": time_pages(api, count),
                 "a common tag": time_pages(api, count // 2, tag="common"),
                 "a rare tag": time_pages(api, len(range(0, count, 10_000)), tag="rare")}
        searches = [time_search(api, *case)
                    for case in [(NEEDLE.lower(), 1), ("no such text", 0)] * 5]
        held = api.metrics().values("links")
    for name, times in pages.items():
        print(f"  {'a page of 50, ' + name + ', ms':44}{spread(times, 1)}")
    print(f"  {'a search through everything, ms':44}{spread(searches, 0)}")
    fullest = max(held) * SHARDS / count
    print(f"  {'the fullest shard, to its share':44}{fullest:.3f}")
    kept = compare_redirects(deployment, links[:20_000], options, sandbox.directory)
    return all([
        verdict(max(map(max, pages.values())) < PAGE_MS, f"every page in under {PAGE_MS} ms"),
        verdict(max(searches) < SEARCH_MS, f"every search in under {SEARCH_MS} ms"),
        verdict(kept >= KEPT_RATE, f"redirects keep {KEPT_RATE} of their rate meanwhile"),
        verdict(sum(held) == count and fullest <= SHARE, f"no shard over {SHARE} times its share"),
    ])
