"""Thousands of connections that do little: their memory, and what a new visitor notices of them."""
import asyncio
import ssl
import time

from harness import Serve, proxies, warm

from . import machine, traffic
from .load import require, verdict
from .visitors import after, clients, new_visitors

CROWD, AT_ONCE, SECONDS, IDLE_BYTES = 5000, 50, 3, 2048
HALF_A_POST = traffic.request("POST", "/a+", "Content-Length: 500", body="x")
# What each client sends after its first visit, and whether a byte then follows every second.
HABITS = {"idle": ("", False),
          "half-sent heads": ("GET /a HTTP/1.1\r\nHost: localhost\r\nX-Slow: ", False),
          "trickling heads": ("GET /a HTTP/1.1\r\nHost: localhost\r\nX-Slow: ", True),
          "half-sent bodies": (HALF_A_POST, False),
          "trickling bodies": (HALF_A_POST, True)}


async def gather(crowd, link):
    for first in range(0, len(crowd), AT_ONCE):
        await asyncio.gather(*(client.visit(link) for client in crowd[first:first + AT_ONCE]))


async def send_each(crowd, text):
    """Over one second."""
    started = time.monotonic()
    for number, client in enumerate(crowd):
        client.streams[1].write(text.encode())
        if number % AT_ONCE == 0:
            await asyncio.sleep(started + number / len(crowd) - time.monotonic())


async def beside(habit, port, link, tls):
    opening, trickles = HABITS[habit]

    async def trickle():
        for _ in range(SECONDS * trickles):
            await send_each(crowd, "x")

    with clients(port, CROWD, tls) as crowd:
        await gather(crowd, link)
        await send_each(crowd, opening)
        await asyncio.sleep(1)
        is_prompt, _ = await asyncio.gather(
            new_visitors(port, link, after(SECONDS), f"{CROWD:,} {habit}", tls), trickle())
        require(not any(client.streams[0].at_eof() for client in crowd), "some were cut off")
    return is_prompt


async def idle_memory(deployment, link):
    port, pid = deployment.gateway.port, deployment.home.pid
    with clients(port, AT_ONCE) as few, clients(port, 2 * CROWD) as crowd:
        # As many visits come first, so that their clicks' buffers are not taken for connections.
        await gather(few * (len(crowd) // len(few)), link)
        before = machine.memory_mb(pid)
        await gather(crowd, link)
        each = (machine.memory_mb(pid) - before) * 2 ** 20 / len(crowd)
        require(deployment.api.metrics().total("http_connections") > len(crowd), "some were closed")
    return verdict(each < IDLE_BYTES,
                   f"under {IDLE_BYTES:,} bytes for each of {len(crowd):,} idle connections: "
                   f"{each:,.0f}")


def run(options, sandbox):
    print("Crowds: default settings. Times are in ms, as median (range)")
    with machine.on_server_core():
        serve = Serve(sandbox, shards=1, trusted_proxy="127.0.0.1").start()
        caddy = proxies.shipped_caddy(sandbox, serve.gateway.port)
    link = warm(serve.api, serve.api.create())
    trusting = ssl.create_default_context(cafile=proxies.certificate(sandbox)[0])
    met = [asyncio.run(idle_memory(serve, link))]
    for name, port, tls in ("Directly", serve.gateway.port, None), ("Caddy", caddy.port, trusting):
        print(f" {name}")
        for habit in HABITS:
            met.append(asyncio.run(beside(habit, port, link, tls)))
            machine.cpu_seconds_once_idle(caddy.pid)
    return all(met)
