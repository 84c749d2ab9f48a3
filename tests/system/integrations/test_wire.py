"""The actors as their ZeroMQ peers see them."""
import os
import random
import time

import pytest
import zmq

from harness import Split, aliases, assert_leads, assert_redirect, eventually, unique
from harness import wire_records as records
from harness.wire import Wire, key_pair, pack, request
from harness.wire_records import ALIAS_TAKEN, BAD_MESSAGE, MOVED, NOT_FOUND, OK, TIMEOUT

URL = "https://example.com/page"
FRAME_MAX_BYTES = 16 << 20


class Shard:
    """A connection to one shard, and a code that it owns."""

    def __init__(self, deployment):
        with deployment.wire() as directory:
            self.cluster = directory.cluster()
        self.code = unique()
        self.member = self.cluster.owner(self.code)
        self.wire = deployment.wire(self.member["endpoint"])

    def request(self, message, body=None, **envelope):
        return request(message, body, member=self.member["id"], **envelope)

    def status(self, message, body=None, **envelope):
        return self.wire.exchange(self.request(message, body, **envelope))["status"]

    def link(self, **changes):
        return {"name": {"code": self.code}, "tenant_id": "default", "is_alias": True,
                "behaviour": {"destination_url": URL}, "version": 1,
                "created_at_us": int(time.time() * 1e6)} | changes


@pytest.fixture
def shard(shared):
    shard = Shard(shared)
    with shard.wire:
        yield shard


def test_a_link_is_the_same_over_the_wire_and_over_http(shared, shard):
    assert shard.status("LINK_RESOLVE", {"code": shard.code}) == NOT_FOUND
    assert shard.status("LINK_CREATE", shard.link()) == OK
    assert_redirect(shared.api.visit(shard.code), URL)
    target = shard.wire.call("LINK_RESOLVE", {"code": shard.code.upper()},
                             member=shard.member["id"])
    assert (target["code"], target["behaviour"]["destination_url"]) == (shard.code, URL)

    name = {"code": shard.code}
    for message in "LINK_GET", "LINK_DELETE":
        assert shard.status(message, {"name": name, "tenant_id": "guest"}) == NOT_FOUND
    assert shard.status("LINK_DELETE", {"name": name, "tenant_id": "default"}) == OK
    eventually(lambda: shared.api.visit(shard.code).status == 410, "the invalidation")


def test_only_holders_of_the_secret_get_an_answer(shared):
    secret = shared.secret_file.read_bytes()
    with shared.wire() as directory:
        members = directory.cluster().record["members"]
    endpoints = {shared.home.endpoint} | {each["endpoint"] for each in members} - {""}
    strangers = [wire for endpoint in endpoints for wire in (
        Wire(endpoint, None),
        Wire(endpoint, os.urandom(32)),
        Wire(endpoint, secret, client_keys=zmq.curve_keypair()),
        Wire(endpoint, secret, client_keys=key_pair("server", secret)),
    )]
    for stranger in strangers:
        stranger.send_unless_refused(request("PING"))
    for endpoint in endpoints:
        with shared.wire(endpoint) as friend:
            friend.call("PING")
    for number, stranger in enumerate(strangers):
        with stranger:
            assert stranger.receive(0.1 if number else 1) is None


MALFORMED = {
    "empty": b"",
    "not_msgpack": b"\xc1",
    "not_a_map": b"\x93\x01\x02\x03",
    "huge_array": b"\xdd\xff\xff\xff\xff",
    "large_array": b"\xdd\x04\x00\x00\x00",
    "huge_map": b"\xdf\x7f\xff\xff\xff",
    "huge_bin": b"\x81\x02\xc6\xff\xff\xff\xff",
    "deep": b"\x81\x63" + b"\x91" * 10000 + b"\x00",
    "truncated": b"\x82\x02\xa1x\x01",
    "trailing_bytes": b"\x81\x02\xa1x\x00",
    "wrong_type": b"\x81\x02\x07",
    "not_utf8": b"\x81\x02\xa2\xc3\x28",
}


def test_a_malformed_frame_is_refused_and_counted(shared, shard):
    before = shared.api.metrics().total("actor_bad_messages_total")
    for name, frame in MALFORMED.items():
        shard.wire.socket.send(frame)
        assert shard.wire.receive()["status"] == BAD_MESSAGE, name
    assert shared.api.metrics().total("actor_bad_messages_total") == before + len(MALFORMED)
    assert shard.status("PING") == OK


def test_a_malformed_body_is_refused(shard):
    for name, body in MALFORMED.items():
        if body:
            assert shard.status("LINK_RESOLVE", body) == BAD_MESSAGE, name


@pytest.mark.parametrize("envelope", [{"version": 999}, {"type": 9999}, {"type": 40}], ids=str)
def test_another_version_or_an_unknown_message_is_refused(shard, envelope):
    reply = shard.wire.exchange(shard.request("PING", **envelope))
    assert reply["status"] == BAD_MESSAGE and reply["detail"]


def test_unknown_fields_are_skipped(shard):
    envelope = shard.request("LINK_CREATE", shard.link() | {99: ["new", {1: 2}]}) | {99: "new"}
    assert shard.wire.exchange(envelope)["status"] == OK


def test_damaged_requests_do_no_harm(deploy):
    deployment = deploy(shards=1, exposed=True)
    shard, chance = Shard(deployment), random.Random(1)
    with shard.wire:
        for _ in range(500):
            frame = bytearray(pack(records.REQUEST, shard.request("LINK_CREATE", shard.link())))
            for _ in range(chance.randint(1, 3)):
                frame[chance.randrange(len(frame))] = chance.randrange(256)
            shard.wire.socket.send(frame)
            assert shard.wire.receive()
    assert_leads(deployment.api, deployment.api.create())


@pytest.mark.parametrize("frames", [[bytes(FRAME_MAX_BYTES + 1)], [bytes(1000)] * 200, [b"", b""]],
                         ids=["oversize", "many_parts", "empty_parts"])
def test_a_misshapen_message_does_no_harm(shared, shard, frames):
    with shared.wire(shard.member["endpoint"]) as sender:
        sender.socket.send_multipart(frames)
        assert sender.insist(shard.request("PING"))["status"] == OK
    assert shard.status("LINK_CREATE", shard.link()) == OK


def test_a_peer_that_reads_no_replies_holds_nobody_up(deploy):
    deployment = deploy(shards=1, exposed=True)
    shard = Shard(deployment)
    with shard.wire, deployment.wire(shard.member["endpoint"], rcvhwm=1, rcvbuf=4096) as deaf:
        frame = pack(records.REQUEST, shard.request("PING"))
        for _ in range(60000):
            deaf.socket.send(frame)
        assert shard.wire.insist(shard.request("LINK_CREATE", shard.link()))["status"] == OK


def test_a_retry_gets_the_first_answer_also_after_a_crash(deploy):
    deployment = deploy(shards=1, exposed=True)
    shard = Shard(deployment)
    create = shard.request("LINK_CREATE", shard.link())
    delete = shard.request("LINK_DELETE", {"name": {"code": shard.code}})
    with shard.wire:
        assert [shard.wire.exchange(create)["status"] for _ in range(2)] == [OK, OK]
        assert shard.status("LINK_CREATE", shard.link()) == ALIAS_TAKEN
        assert shard.wire.exchange(delete)["status"] == OK
    deployment.kill()
    with deployment.start().wire(shard.member["endpoint"]) as wire:
        assert [wire.exchange(each)["status"] for each in (create, delete)] == [OK, OK]
    assert deployment.api.visit(shard.code).status == 410
    assert deployment.api.metrics().total("actor_retries_answered_total", role="shard") >= 2


def test_a_retried_lease_gets_the_same_range(sandbox):
    deployment = Split(sandbox, shards=1).start()
    allocator = deployment.allocator
    lease = request("RANGE_LEASE", {"service_instance_id": 1}, member=allocator.member)
    with deployment.wire(allocator.endpoint) as wire:
        first = wire.exchange(lease)
    allocator.kill()
    with deployment.wire(allocator.start().endpoint) as wire:
        again = wire.exchange(lease)
    assert first["status"] == OK and first["body"]
    assert (again["status"], again["body"]) == (OK, first["body"])


@pytest.mark.parametrize("seconds, status", [(-1, TIMEOUT), (3600, BAD_MESSAGE)])
def test_a_write_with_a_past_or_distant_deadline_writes_nothing(shard, seconds, status):
    deadline_ms = int((time.time() + seconds) * 1000)
    assert shard.status("LINK_CREATE", shard.link(), deadline_ms=deadline_ms) == status
    assert shard.status("LINK_RESOLVE", {"code": shard.code}) == NOT_FOUND


def test_another_shards_slot_is_moved_and_never_not_found(shared, shard):
    name = {"code": next(code for code in aliases() if shard.cluster.owner(code) != shard.member)}
    assert shard.status("LINK_RESOLVE", name) == MOVED
    assert shard.status("LINK_GET", {"name": name}) == MOVED
    assert shard.status("LINK_DELETE", {"name": name}) == MOVED
    assert shard.status("LINK_CREATE", shard.link(name=name)) == MOVED
    assert shared.api.visit(name["code"]).status == 404


def test_a_request_for_another_member_is_moved(shard):
    stray = request("LINK_RESOLVE", {"code": shard.code}, member=shard.member["id"] ^ 1)
    assert shard.wire.exchange(stray)["status"] == MOVED


@pytest.mark.parametrize("changes", [
    {"behaviour": {"destination_url": "https://example.com/\r\nSet-Cookie: a=b"}},
    {"behaviour": {"destination_url": "javascript:alert(1)"}},
    {"behaviour": {"destination_url": "/relative"}},
    {"behaviour": {"destination_url": URL.ljust(2049, "a")}},
    {"behaviour": {}},
    {"behaviour": {"destination_url": URL, "state": 77}},
    {"tenant_id": ""},
], ids=["line_break", "script", "relative", "too_long", "none", "state", "no_tenant"])
def test_a_shard_validates_a_link_whoever_sent_it(shard, changes):
    assert shard.status("LINK_CREATE", shard.link(**changes)) != OK
    assert shard.status("LINK_CREATE", shard.link()) == OK


@pytest.mark.parametrize("code", ["", "api", "a b", "menu.", "a\0b", "cafe\u0301", "a" * 65])
def test_a_shard_refuses_a_code_that_no_visitor_could_reach(shared, shard, code):
    owner = shard.cluster.owner(code)
    with shared.wire(owner["endpoint"]) as wire:
        create = request("LINK_CREATE", shard.link(name={"code": code}), member=owner["id"])
        assert wire.exchange(create)["status"] not in (OK, MOVED)
