"""Visitors of links with max_clicks."""
import asyncio
import collections
import re

from .accounts import json_of
from .links import IPHONE, follow, reread
from .polling import WAIT_LIMIT_S

BROWSER = {"User-Agent": IPHONE, "Accept": "text/html"}
CUT_OFF = "cut off"


def press(api, link, query=""):
    """Presses the button that opens the link."""
    return follow(api, link, BROWSER, query, "POST")


def clicks_left(api, link):
    return json_of(reread(api, link))["clicks_left"]


def crowd(gateways, link, visitors=200, events=None):
    """Visitors spread over the gateways, who each visit the link again and again until it answers
    410, or their gateway dies. Returns how often each status came.

    `events` maps a number of redirects to a function, which runs on a thread once there have been
    that many. The visitors go on meanwhile.
    """
    statuses, started = collections.Counter(), []
    headers = "".join(f"{name}: {value}\r\n" for name, value in BROWSER.items())
    request = f"GET /{link['short_code']} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n".encode()

    async def visit(reader, writer):
        writer.write(request)
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        await reader.readexactly(int(re.search(r"Content-Length: (\d+)", head)[1]))
        status = int(head.split()[1])
        assert (f"\r\nLocation: {link['long_url']}\r\n" in head) == (status == 302), head
        statuses[status] += 1
        if status == 302 and (event := (events or {}).get(statuses[302])):
            started.append(asyncio.create_task(asyncio.to_thread(event)))
        if status == 503:
            await asyncio.sleep(0.2)
        return status

    async def keep_visiting(reader, writer):
        try:
            while await visit(reader, writer) != 410:
                continue
        except (ConnectionError, asyncio.IncompleteReadError):
            statuses[CUT_OFF] += 1
        writer.close()

    async def run():
        connections = [await asyncio.open_connection("127.0.0.1", gateways[at % len(gateways)].port)
                       for at in range(visitors)]
        await asyncio.wait_for(asyncio.gather(*(keep_visiting(*each) for each in connections)),
                               3 * WAIT_LIMIT_S)
        await asyncio.gather(*started)

    asyncio.run(run())
    assert len(started) == len(events or {}), f"the link ended before an event: {statuses}"
    return statuses


def assert_exactly(limit, statuses):
    """That many got through, and everyone else was told that the link has expired."""
    assert statuses[302] == limit and statuses.keys() == {302, 410}, statuses
