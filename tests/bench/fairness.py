"""How long a small tenant's reads take while a tenant with very many links reads without pause."""
import itertools
import multiprocessing
import statistics
import time

from harness import eventually
from harness.accounts import SCOPES, json_of, make_key, make_tenant
from harness.raw import RawConnection, head

from . import machine, stock, traffic
from .load import require, timed_ms, verdict

CALLERS, MEDIAN_MS, SLOWEST_MS = 4, 20, 100
# Each is a target of the large tenant. A `from` that keeps changing defeats the cache of rankings.
HEAVY_READS = {
    "top links": "/api/v1/stats/links",
    "top links, ever new ranges": "/api/v1/stats/links?from={day}",
    "searches": "/api/v1/links?q=no+such+text",
    "audit": "/api/v1/audit?action=link.delete",
    "exports": "/api/v1/exports",
    "YOURLS rankings": "/yourls-api.php?action=stats&filter=top&limit=10",
    "click streams": "/api/v1/clicks",
}
LIGHT_READS = ["/api/v1/stats", "/api/v1/stats/links", "/api/v1/links"]


def read_for_ever(port, key, target, number, answers):
    for turn in itertools.count(number, CALLERS):
        day = time.strftime("%F", time.gmtime(time.time() - 86400 * (1 + turn % 3000)))
        with RawConnection(port) as connection:
            connection.send(head("GET", target.format(day=day), f"Authorization: Bearer {key}",
                                 "Connection: close"))
            is_answered = connection.socket.recv(1 << 20).startswith(b"HTTP/1.1 200")
            while connection.socket.recv(1 << 20):
                pass
        with answers.get_lock():
            answers.value += is_answered


def time_light_reads(api, seconds):
    """Times in ms, and how many of the reads failed."""
    times_ms, failures, until = [], 0, time.monotonic() + seconds
    with RawConnection(api.port) as connection:
        for path in itertools.cycle(LIGHT_READS):
            request = head("GET", path, f"Authorization: Bearer {api.key}")
            took_ms, reply = timed_ms(lambda: connection.send(request).reply())
            times_ms.append(took_ms)
            failures += reply.status != 200
            if time.monotonic() > until:
                return times_ms, failures
            time.sleep(0.01)


def time_beside(target, key, small, seconds):
    answers = multiprocessing.Value("q")
    callers = [multiprocessing.Process(target=read_for_ever,
                                       args=(small.port, key, target, number, answers))
               for number in range(CALLERS)]
    for caller in callers:
        caller.start()
    try:
        times_ms, failures = time_light_reads(small, seconds)
        require(all(caller.is_alive() for caller in callers), f"a caller of {target} has failed")
        return times_ms, failures, answers.value
    finally:
        for caller in callers:
            caller.kill()
            caller.join()


def report(title, times_ms, failures, answers=""):
    median = statistics.median(times_ms)
    print(f"  {title:28}{median:8.1f}{max(times_ms):9.1f}{failures:8}{answers:16}")
    return not failures and median < MEDIAN_MS and max(times_ms) < SLOWEST_MS


def click_on_each(api, links):
    """Unless an earlier run has."""
    def are_clicked():
        return all(json_of(api.stats(links[number][0]))["human_clicks"]
                   for number in range(len(links))[-20:])

    if not are_clicked():
        browser = ["User-Agent: " + traffic.USER_AGENTS[0].format(130, 6000, 0),
                   *traffic.BROWSER_HEADERS]
        visits = (traffic.request("GET", f"/{code}", *browser) for code, _ in links)
        require(all(reply.startswith("HTTP/1.1 302")
                    for reply, _ in traffic.exchange_all(api.port, visits)), "a visit failed")
    eventually(are_clicked, "the clicks to be counted", interval=0.5)
    eventually(lambda: not api.metrics().total("rollups_deferred"), "the rollups", interval=0.5)


def run(options, sandbox):
    links = stock.Links(options.stored)
    print(f"Fairness: {CALLERS} callers of a tenant with {len(links):,} clicked links read without "
          f"pause, for {options.seconds} s each way")
    deployment = stock.stocked(options, sandbox, links)
    click_on_each(deployment.api, links)
    key = make_key(deployment.api, SCOPES)["key"]
    small = make_tenant(deployment.api).api
    link = small.create()
    try:
        print(f"  {'another tenant, ms':28}{'median':>8}{'slowest':>9}{'failed':>8}"
              f"{'their answers':>16}")
        machine.cpu_seconds_once_idle(deployment.home.pid)
        met = [report("alone", *time_light_reads(small, options.seconds))]
        for title, target in HEAVY_READS.items():
            met.append(report(title, *time_beside(target, key, small, options.seconds)))
            machine.cpu_seconds_once_idle(deployment.home.pid)
    finally:
        small.delete(link["short_code"])
    return verdict(all(met), f"no failure, each median under {MEDIAN_MS} ms, and every read under "
                             f"{SLOWEST_MS} ms")
