"""Clients by the thousand, and the new visitor who is timed beside them."""
import asyncio
import contextlib
import time

from . import traffic
from .load import require, spread, verdict

PROMPT_MS, PROBE_PAUSE_S = 100, 0.02


class Client:
    """Keeps its connection for as long as the server does."""

    def __init__(self, port, tls=None):
        self.port, self.tls, self.streams = port, tls, None

    async def connect(self):
        self.streams = self.streams or await asyncio.open_connection(
            "127.0.0.1", self.port, ssl=self.tls, server_hostname=self.tls and "localhost")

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
def clients(port, count, tls=None):
    made = [Client(port, tls) for _ in range(count)]
    try:
        yield made
    finally:
        for client in made:
            client.close()


def after(seconds):
    until = time.monotonic() + seconds
    return lambda: time.monotonic() >= until


async def new_visitors(port, link, is_over, beside, tls=None):
    times = []
    while not is_over():
        with clients(port, 1, tls) as [visitor]:
            times.append(await visitor.visit(link))
        await asyncio.sleep(PROBE_PAUSE_S)
    return verdict(max(times) < PROMPT_MS,
                   f"a new visitor within {PROMPT_MS} ms beside {beside}: {spread(times, 1)}")
