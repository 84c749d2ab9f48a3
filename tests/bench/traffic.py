"""Links, and the visits that browsers would make to them. The same on every run."""
import asyncio
import itertools
import random
import re
from concurrent.futures import ThreadPoolExecutor

from .load import CONNECTIONS, require

VISITS = 200_000
CHROME = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{0}.0.{1}.0"
SAFARI = "AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.{2}"
USER_AGENTS = [
    f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) {CHROME} Safari/537.36",
    f"Mozilla/5.0 (Linux; Android 10; K) {CHROME} Mobile Safari/537.36",
    f"Mozilla/5.0 (Linux; Android 13; SM-X700) {CHROME} Safari/537.36",
    f"Mozilla/5.0 (iPhone; CPU iPhone OS 17_{{2}} like Mac OS X) {SAFARI} Mobile/15E148",
    f"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) {SAFARI} Safari/605.1.15",
    "Mozilla/5.0 (X11; Linux x86_64; rv:{0}.0) Gecko/20100101 Firefox/{0}.0",
]
BROWSER_HEADERS = [
    "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8",
    "Accept-Language: en-US,en;q=0.9,de;q=0.8",
    "Accept-Encoding: gzip, deflate, br, zstd",
    "Upgrade-Insecure-Requests: 1",
    "Sec-Fetch-Dest: document",
    "Sec-Fetch-Mode: navigate",
    "Sec-Fetch-Site: cross-site",
    "Sec-Fetch-User: ?1",
]


def request(method, path, *headers, body=""):
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: localhost", *headers, "", body])


async def read_reply(reader):
    """(head, body)"""
    head = (await reader.readuntil(b"\r\n\r\n")).decode()
    return head, await reader.readexactly(int(re.search(r"Content-Length: (\d+)", head)[1]))


def exchange_all(port, requests):
    """(head, body) of the reply to each request. The harness's client is too slow for so many."""
    replies = {}
    numbered = enumerate(requests)

    async def converse():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for number, text in numbered:
            writer.write(text.encode())
            replies[number] = await asyncio.wait_for(read_reply(reader), 30)
        writer.close()

    async def converse_at_once():
        await asyncio.gather(*(converse() for _ in range(CONNECTIONS)))

    asyncio.run(converse_at_once())
    return [replies[number] for number in range(len(replies))]


def destinations(count):
    """Of about 120 bytes each."""
    dice = random.Random(1)
    return (f"https://www.example.com/articles/{number}/{dice.randbytes(dice.randint(5, 25)).hex()}"
            "?utm_source=newsletter&utm_medium=email&utm_id=spring" for number in range(count))


def create_in_bulk(api, links):
    """Makes the links, given as the API takes them, and returns each one's (code, destination)."""
    links, made = iter(links), []

    def send(chunk):
        reply = api.post("/api/v1/shorten/bulk", json={"links": chunk})
        require(reply.status == 200, f"links were not made: {reply}")
        return reply.json["results"]

    with ThreadPoolExecutor(4) as pool:
        while some := list(itertools.islice(links, 16_000)):
            chunks = (some[at:at + 1000] for at in range(0, len(some), 1000))
            for result in itertools.chain.from_iterable(pool.map(send, chunks)):
                require("short_code" in result, f"a link was not made: {result}")
                made.append((result["short_code"], result["long_url"]))
    return made


def create_links(api, count):
    """(code, destination) of about `count` new links."""
    made = create_in_bulk(api, ({"long_url": url} for url in destinations(count)))
    # nginx's map cannot hold codes that differ only in case.
    return list({code.lower(): (code, url) for code, url in made}.values())


def visit_each(port, links):
    """Fills the server's cache, and requires each link to lead to its own destination."""
    replies = exchange_all(port, (request("GET", f"/{code}") for code, _ in links))
    for (code, url), (head, _) in zip(links, replies):
        require(head.startswith("HTTP/1.1 302") and f"\r\nLocation: {url}\r\n" in head,
                f"/{code} answered {head!r}")


def zipf(dice, items, count):
    """The nth item is 1/n as likely as the first."""
    weights = itertools.accumulate(1 / rank for rank in range(1, len(items) + 1))
    return dice.choices(items, cum_weights=list(weights), k=count)


def choose_visits(links):
    """(link, user agent, the Referer header if any) of each."""
    dice = random.Random(2)
    agents = [dice.choice(USER_AGENTS).format(dice.randint(110, 135), dice.randint(5000, 7000),
                                              dice.randint(0, 7)) for _ in range(2000)]
    referrers = [[]] + [[f"Referer: https://www.site{number}.example/posts/{number * 7919}"]
                        for number in range(1000)]
    return zip(*(zipf(dice, items, VISITS) for items in (links, agents, referrers)))


def write_visits(path, links, connection="keep-alive"):
    """For visits.lua: each visit's destination, the length of its request, and the request."""
    with open(path, "w") as file:
        for (code, url), agent, referrer in choose_visits(links):
            text = request("GET", f"/{code}", f"Connection: {connection}", f"User-Agent: {agent}",
                           *BROWSER_HEADERS, *referrer)
            file.write(f"{url}\n{len(text)}\n{text}")
    return path
