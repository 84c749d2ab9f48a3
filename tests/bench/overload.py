"""Far more clients than workers, and a shard that hangs: what a new visitor notices of it."""
import asyncio
import re
import statistics
import time

from harness import Serve, Split, cache_lookups, warm

from . import machine, stock, traffic
from .load import require, spread, verdict
from .visitors import after, clients, new_visitors

CROWD, COLD_CROWD, WAITERS, STORED = 2000, 1000, 200, 100_000
LONGEST_TURN_MS = 2000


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
    with machine.on_server_core():
        serve = Serve(sandbox, shards=1).start()
    link = warm(serve.api, serve.api.create())
    met = [asyncio.run(busy(serve.gateway.port, link)), asyncio.run(cold(serve)),
           asyncio.run(long_work(serve, link))]
    serve.stop()
    with machine.on_server_core():
        split = Split(sandbox, shards=1).start()
    return all([*met, asyncio.run(stalled(split))])
