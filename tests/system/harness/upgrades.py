"""The previous release, and traffic that goes on while a deployment is upgraded from it."""
import collections
import contextlib
import os
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .accounts import json_of
from .api import Api, assert_redirect
from .links import new_url
from .moves import cluster_of
from .polling import eventually
from .process import BINARY, read_identity
from .wire_records import PROGRAM_VERSION

# By default a stand-in: this program, built to claim the previous version.
PREVIOUS = Path(os.environ.get("SHORTWIRE_PREVIOUS_BINARY",
                               BINARY.with_name("shortwire-previous"))).resolve()
OLD, NEW = PROGRAM_VERSION - 1, PROGRAM_VERSION
PAUSE_S = 0.02


def on_previous(*processes):
    for process in processes:
        process.binary = PREVIOUS
    return processes[0]


def restart_on(binary, process):
    process.stop()
    process.binary = binary
    return process.start()


def formats_in(process):
    return {int(read_identity(path.parent)["format"]) for path in process.data.rglob("identity")}


def await_version(api, version=NEW):
    eventually(lambda: cluster_of(api)["version"] == version, f"version {version}", interval=0.1)


def await_behind(api, reason):
    """Until this keeps the deployment at the old version, and no process is too new to tell."""
    def check():
        cluster = cluster_of(api)
        assert cluster["version"] == OLD
        assert reason in cluster["version_waits_for"]
        return "just started" not in str(cluster["version_waits_for"])

    eventually(check, f"the version to wait for {reason!r}", interval=0.1)


class Traffic:
    """A context manager. Clients create, edit and visit links at the gateways that are in service,
    as behind a load balancer. No request is repeated, and leaving fails if any one has failed."""

    def __init__(self, key, gateways, clients):
        self.counts = collections.Counter()
        self._key = key
        self._in_service = list(gateways)
        self._busy = collections.Counter()
        self._lock = threading.Lock()
        self._done = threading.Event()
        self._pool = ThreadPoolExecutor(clients)
        self._links = [{} for _ in range(clients)]

    @property
    def links(self):
        """Each code's last destination."""
        return {code: urls[-1] for links in self._links for code, urls in links.items()}

    @contextlib.contextmanager
    def _gateway(self, kind):
        with self._lock:
            gateway = random.choice(self._in_service)
            self._busy[gateway] += 1
        yield Api(gateway.port, self._key)
        with self._lock:
            self._busy[gateway] -= 1
            self.counts[kind] += 1

    def _work(self, links):
        while not self._done.wait(PAUSE_S):
            with self._gateway("creates") as api:
                link = api.create()
                links[link["short_code"]] = [link["long_url"]]
            code = random.choice(list(links))
            links[code].append(new_url())
            with self._gateway("edits") as api:
                json_of(api.request("PATCH", api.link_path(code),
                                    json={"long_url": links[code][-1]}))
            for code in link["short_code"], random.choice(list(links)):
                with self._gateway("visits") as api:
                    # An edit takes a moment to reach another gateway or region.
                    reply = api.visit(code)
                    assert reply.status == 302 and reply.location in links[code], reply

    def __enter__(self):
        self._running = [self._pool.submit(self._work, links) for links in self._links]
        self.await_progress()
        return self

    def __exit__(self, failure, *_):
        self._done.set()
        self._pool.shutdown()
        for running in self._running if not failure else ():
            running.result()

    def _raise_failure(self):
        for running in self._running:
            if running.done():
                raise RuntimeError("a request failed") from running.exception()

    def await_progress(self):
        goal = self.counts["creates"] + 5 * len(self._running)
        eventually(lambda: self._raise_failure() or self.counts["creates"] >= goal,
                   "the traffic to go on")

    @contextlib.contextmanager
    def without(self, gateway):
        """Takes it out of service, once the requests that it has are answered."""
        with self._lock:
            self._in_service.remove(gateway)
        eventually(lambda: self._raise_failure() or not self._busy[gateway], "it to be idle")
        yield
        with self._lock:
            self._in_service.append(gateway)
        self.await_progress()

    def check_links_at(self, api):
        for code, url in self.links.items():
            eventually(lambda: assert_redirect(api.visit(code), url), f"{code} to lead on")
