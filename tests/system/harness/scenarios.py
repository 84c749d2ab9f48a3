"""Steps that tests of several topics share."""
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from .api import assert_redirect, unique
from .polling import WAIT_LIMIT_S, eventually


def at_once(count, action):
    """The results of action(0) to action(count - 1), each on its own thread, released together."""
    barrier = threading.Barrier(count)

    def run(number):
        barrier.wait(WAIT_LIMIT_S)
        return action(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def aliases():
    """Unused aliases, without end."""
    return (unique() for _ in itertools.count())


def assert_leads(api, link):
    """Requires a link, given as its JSON, to redirect to its destination. Returns True."""
    return assert_redirect(api.visit(link["short_code"]), link["long_url"])


def create_expiring(api, seconds=2, **fields):
    """A link that expires in about that long, and its Unix time of expiry."""
    def attempt():
        expiry = int(time.time()) + 1 + seconds
        reply = api.shorten(f"https://example.com/{unique()}", expiry=expiry, **fields)
        # On a stalled machine the time can pass before the request arrives.
        if reply.status != 201 and time.time() < expiry:
            raise RuntimeError(f"cannot make the link: {reply}")
        return reply.status == 201 and (reply.json, expiry)

    return eventually(attempt, "a link to be made before its expiry")


def cache_lookups(api, result):
    return api.metrics().total("cache_lookups_total", result=result)


def warm(api, link):
    """Visits a link until the gateway answers from its cache. Nobody else may be visiting."""
    def is_hit():
        before = cache_lookups(api, "hit")
        return assert_leads(api, link) and cache_lookups(api, "hit") > before

    eventually(is_hit, "the link to be cached")
    return link
