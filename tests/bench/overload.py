"""Far more clients than workers, and a shard that hangs: what a new visitor notices of it."""
import asyncio
import contextlib
import re
import resource
import statistics
import time

from harness import Serve, Split, cache_lookups, warm

from . import machine, stock, traffic
from .load import require, spread, verdict

CROWD, COLD_CROWD, WAITERS, STORED = 2000, 1000, 200, 100_000
PROMPT_MS, LONGEST_TURN_MS, PROBE_PAUSE_S = 100, 2000, 0.02


class Client:
    """Keeps its connection for as long as the server does."""

    def __init__(self, port):
        self.port, self.streams = port, None

    async def connect(self):
        self.streams = self.streams or await asyncio.open_connection("127.0.0.1", self.port)

    def close(self):
        if self.streams:
            self.streams[1].close()
        self.streams = None

    async def ask(self, text):
        """The head of the reply. Like a browser, it asks again if a kept connection was closed."""
        was_kept = self.streams
        await self.connect()
        try:
            self.streams[1].write(text.encode())
            head, _ = await asyncio.wait_for(traffic.read_reply(self.streams[0]), 30)
        except (asyncio.IncompleteReadError, ConnectionError):
            require(was_kept, "a new connection was closed without a reply")
            self.close()
            return await self.ask(text)
        if "Connection: close" in head:
            self.close()
        return head

    async def visit(self, link):
        """How many milliseconds it took."""
        started = time.perf_counter()
        head = await self.ask(traffic.request("GET", "/" + link["short_code"]))
        require(f"\r\nLocation: {link['long_url']}\r\n" in head, f"a visit got {head!r}")
        return (time.perf_counter() - started) * 1000


@contextlib.contextmanager
def clients(port, count):
    made = [Client(port) for _ in range(count)]
    try:
        yield made
    finally:
        for client in made:
            client.close()


def after(seconds):
    until = time.monotonic() + seconds
    return lambda: time.monotonic() >= until


async def new_visitors(port, link, is_over, beside):
    times = []
    while not is_over():
        with clients(port, 1) as [visitor]:
            times.append(await visitor.visit(link))
        await asyncio.sleep(PROBE_PAUSE_S)
    return verdict(max(times) < PROMPT_MS,
                   f"a new visitor within {PROMPT_MS} ms beside {beside}: {spread(times, 1)}")


async def silent(port, link):
    with clients(port, CROWD) as crowd:
        for client in crowd:
            await client.connect()
        return await new_visitors(port, link, after(1), f"{CROWD:,} silent connections")


async def idle(port, link):
    with clients(port, CROWD) as crowd:
        for client in crowd:
            await client.visit(link)
        return await new_visitors(port, link, after(1), f"{CROWD:,} idle keep-alive clients")


async def busy(port, link):
    async def keep_visiting(client, until):
        times = []
        while time.monotonic() < until:
            times.append(await client.visit(link))
        return times

    with clients(port, CROWD) as crowd:
        until = time.monotonic() + 5
        served = await asyncio.gather(*(keep_visiting(client, until) for client in crowd))
    counts, longest = list(map(len, served)), max(max(times, default=0) for times in served)
    return verdict(min(counts) >= statistics.median(counts) / 2 and longest < LONGEST_TURN_MS,
                   f"none of {CROWD:,} busy clients is starved: {spread(counts, 0)} replies each, "
                   f"and the longest wait {longest:,.0f} ms")


async def cold(deployment):
    api, link = deployment.api, deployment.api.create()
    await asyncio.sleep(1)  # the news of the create would overtake the fetch
    before = cache_lookups(api, "miss")
    with clients(api.port, COLD_CROWD) as crowd:
        # So that all the requests are there at the same moment.
        deployment.gateway.pause()
        for client in crowd:
            await client.connect()
        asyncio.get_running_loop().call_later(0.5, deployment.gateway.resume)
        await asyncio.gather(*(client.visit(link) for client in crowd))
    reads = cache_lookups(api, "miss") - before
    return verdict(reads == 1, f"one shard read for {COLD_CROWD:,} visits at once: {reads:.0f}")


async def long_work(deployment, link):
    api, met = deployment.api, []

    def export():
        rows = api.get("/api/v1/exports").body.count(b"utm_id=spring")
        require(rows == STORED, f"{rows} links were exported")

    def search():
        require(api.get("/api/v1/links", query={"q": "no such text"}).status == 200, "no search")

    for name, work in [
        (f"an import of {STORED:,} links", lambda: stock.fill(deployment, stock.Links(STORED))),
        ("their export", export), ("20 searches", lambda: [search() for _ in range(20)]),
    ]:
        task = asyncio.create_task(asyncio.to_thread(work))
        met.append(await new_visitors(api.port, link, task.done, name))
        await task
    return all(met)


async def stalled(deployment):
    api, [shard] = deployment.api, deployment.shards
    link, refusals = warm(api, api.create()), []
    body = '{"long_url": "https://example.com/"}'
    requests = [traffic.request("GET", "/uncached"),
                traffic.request("POST", "/api/v1/shorten", f"Authorization: Bearer {api.key}",
                                f"Content-Length: {len(body)}", body=body)]

    async def keep_asking(client, text, until):
        while time.monotonic() < until:
            refusals.append(await client.ask(text))
            await asyncio.sleep(0.2)

    shard.pause()
    with clients(api.port, WAITERS) as crowd:
        until = time.monotonic() + 4
        is_prompt, *_ = await asyncio.gather(
            new_visitors(api.port, link, after(4), f"{WAITERS} clients of a stopped shard"),
            *(keep_asking(client, requests[at % 2], until) for at, client in enumerate(crowd)))
    shard.resume()
    return is_prompt & verdict(
        all(re.match(r"HTTP/1.1 503.*\nRetry-After: \d", head, re.S) for head in refusals),
        f"all {len(refusals):,} of their requests get 503 and Retry-After")


def run(options, sandbox):
    print("Overload: default settings. Times are in ms, as median (range)")
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with machine.on_server_core():
        serve = Serve(sandbox, shards=1).start()
    link = warm(serve.api, serve.api.create())
    met = [asyncio.run(case(serve.gateway.port, link)) for case in (silent, idle, busy)]
    met += [asyncio.run(cold(serve)), asyncio.run(long_work(serve, link))]
    serve.stop()
    with machine.on_server_core():
        split = Split(sandbox, shards=1).start()
    return all([*met, asyncio.run(stalled(split))])
