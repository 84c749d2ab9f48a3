"""Taking backups, restoring them, and damaging files."""
import contextlib
import re
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from .accounts import list_all
from .cli import Cli
from .deployment import Serve
from .links import codes_of
from .polling import eventually
from .scenarios import assert_leads


def back_up(deployment, *flags, status=0):
    """Adds a backup to `backups` in the sandbox."""
    return Cli.of(deployment).run("backup", deployment.sandbox.directory / "backups", *flags,
                                  status=status)


@contextlib.contextmanager
def following(deployment, *flags, directory="backups"):
    """A continuous backup into `backups` in the sandbox, from when it is whole. The block's end
    kills it, unless `stop_following` has stopped it."""
    with Cli.of(deployment).running("backup", directory, "--follow", *flags) as follower:
        await_following(follower)
        yield follower


def await_following(follower, times=1):
    def has_said_so():
        assert follower.child.poll() is None, follower.stderr
        return sum("following" in line for line in follower.lines) >= times

    eventually(has_said_so, "the backup to follow")


def stop_following(follower):
    """It stores all that was acknowledged before."""
    follower.child.send_signal(signal.SIGTERM)
    follower.finish()


def moment():
    """A time for --to that lies between what came before and what comes after."""
    now_ms = time.time_ns() // 10**6 + 1
    eventually(lambda: time.time_ns() // 10**6 > now_ms, "the clock", interval=0.001)
    return now_ms


def removals_in(report):
    """What a restore lists, as {kind: set of names}."""
    return {kind: set(re.findall(r"- (\S+)", names))
            for kind, names in re.findall(r"^  ([a-z-]+): \d+ .*\n((?:    - .*\n)*)", report, re.M)}


def restored(sandbox, *flags, name="restored", **settings):
    """A running serve, made from `backups` in the sandbox."""
    Cli(sandbox.directory).run("restore", "backups", "--data", name, *flags)
    return Serve(sandbox, data=sandbox.directory / name, **settings).start()


@contextlib.contextmanager
def under_load(api):
    """Creates and visits links, none of which may fail. Gives the list of those acknowledged."""
    links, stop = [], threading.Event()

    def work():
        with api.kept_alive() as client:
            while not stop.is_set():
                links.append(client.create())
                assert_leads(client, links[-1])

    with ThreadPoolExecutor() as pool:
        workers = [pool.submit(work) for _ in range(2)]
        try:
            eventually(lambda: len(links) >= 20, "the load to begin")
            yield links
        finally:
            stop.set()
            for worker in workers:
                worker.result()


def assert_has(api, links):
    listed = codes_of(list_all(api, "links", limit=100))
    assert len(listed) == len(set(listed)) and set(codes_of(links)) <= set(listed)
    with api.kept_alive() as client:
        for link in links:
            assert_leads(client, link)


def largest(paths):
    return max(paths, key=lambda path: path.stat().st_size)


def flip_a_byte(path):
    """Near the start, where a table has its rows."""
    content = bytearray(path.read_bytes())
    content[min(100, len(content) // 2)] ^= 0xFF
    path.write_bytes(content)
