"""Deployments that are regions of one service, and reach one another only through relays."""
import contextlib
import secrets

from .accounts import json_of
from .deployment import Serve
from .polling import WAIT_LIMIT_S, eventually
from .relay import Relay
from .transfer import exported_links


def region_of(code):
    """The share that a code of seven letters and digits is in."""
    return sum(int(character, 36) for character in code) % 9


def alias_in(region):
    while region_of(alias := "a" + secrets.token_hex(3)) != region:
        continue
    return alias


def port_of(endpoint):
    return int(endpoint.rpartition(":")[2])


def status_at(deployment):
    return json_of(deployment.api.get("/api/v1/cluster"))


def peers_of(deployment):
    return {peer["region"]: peer for peer in status_at(deployment)["peers"]}


def joiner(sandbox, home, **settings):
    """A `serve`, not yet started, that calls on home directly."""
    joining = {"region": 1, "peer": home.home.endpoint, "secret_file": home.secret_file,
               "base_url": "https://sho.rt"}
    return Serve(sandbox, exposed=True, **joining | settings)


class Regions:
    """One region for each count of shards, none of them started. `regions[0]` is home."""

    def __init__(self, sandbox, *shards, delay_s=0, shapes=None, **settings):
        self.sandbox = sandbox
        self.secret_file = sandbox.directory / "regions.secret"
        self.secret_file.write_text(secrets.token_hex(32))
        self.secret_file.chmod(0o600)
        self.settings = {"base_url": "https://sho.rt", "secret_file": self.secret_file,
                         "limit_misses": 0} | settings
        self.binds = [sandbox.endpoint() for _ in shards]
        numbers = range(len(shards))
        self.lines = {(near, far): sandbox.cleanups.enter_context(
                          Relay(sandbox.port(), port_of(self.binds[far]), delay_s))
                      for near in numbers for far in numbers if near != far}
        self.members = [(shapes or {}).get(number, Serve)(
                            sandbox, shards=shards[number], **self.settings_of(number))
                        for number in numbers]

    def settings_of(self, number):
        peers = [line.endpoint for (near, _), line in self.lines.items() if near == number]
        return self.settings | {"region": number, "bind": self.binds[number], "peer": peers}

    def __getitem__(self, number):
        return self.members[number]

    def start(self):
        for each in self.members:
            each.start(wait=False)
        for each in self.members:
            each.wait_ready()
        for number, each in enumerate(self.members):
            expected = {far: ("active", line.endpoint)
                        for (near, far), line in self.lines.items() if near == number}
            eventually(lambda: expected == {far: (peer["state"], peer["endpoint"])
                                            for far, peer in peers_of(each).items()},
                       f"region {number} to know the others")
        return self

    @contextlib.contextmanager
    def cut(self, one=0, other=1):
        with self.lines[one, other].cut(), self.lines[other, one].cut():
            yield


def same_links(*deployments, **query):
    """Waits until their exports are equal, and returns the links by code."""
    def are_equal():
        first, *others = (exported_links(each.api, **query) for each in deployments)
        for other in others:
            differing = [(first.get(code), other.get(code)) for code in first.keys() | other.keys()
                         if first.get(code) != other.get(code)]
            assert not differing, f"{len(differing)} differ, such as {differing[0]}"
        return [first]

    # On a busy machine, the exports take much of the time from the copying that they wait for.
    return eventually(are_equal, "the regions to have the same links", 4 * WAIT_LIMIT_S, 0.3)[0]
