"""A ZeroMQ client that talks to actors as a gateway does."""
import contextlib
import hashlib
import os
import time

import msgpack
import xxhash
import zmq
from zmq.utils import z85

from .polling import WAIT_LIMIT_S, eventually
from .wire_records import (CLUSTER, MESSAGES, OK, PROGRAM_VERSION, REPLY, REQUEST, from_tags,
                           to_tags)

SLOTS = 1024


def key_pair(side, secret):
    """(public, secret) CURVE keys of the "server" or "client" side, in Z85."""
    label = f"shortwire {side} key".encode()
    key = z85.encode(hashlib.blake2b(label + secret.rstrip(b"\r\n"), digest_size=32).digest())
    return zmq.curve_public(key), key


def slot_of(code, domain=""):
    return xxhash.xxh3_64_intdigest(f"{domain}/{code}".encode().lower()) % SLOTS


def pack(record, value):
    return msgpack.packb(to_tags(record, value))


def unpack(record, data):
    return from_tags(record, msgpack.unpackb(data, strict_map_key=False) if data else {})


def request(message, body=None, /, **envelope):
    """A whole request, which can be sent again. Bytes as `body` go as they are."""
    number, record, _ = MESSAGES[message]
    return {"version": 1, "id": os.urandom(16), "type": number, "program": PROGRAM_VERSION,
            "body": body if isinstance(body, bytes) else pack(record, body or {}),
            "deadline_ms": int((time.time() + 2 * WAIT_LIMIT_S) * 1000)} | envelope


class Cluster:
    def __init__(self, record):
        self.record = record
        numbers = record["slot_map"]
        self.slot_map = [int.from_bytes(numbers[at:at + 2], "big")
                         for at in range(0, len(numbers), 2)]

    def members(self, role):
        return [member for member in self.record["members"] if member["role"] == role]

    def owner(self, code, domain=""):
        number = self.slot_map[slot_of(code, domain)]
        return next(member for member in self.record["members"] if member["number"] == number)


class Wire:
    """A context manager. With no secret it speaks without CURVE."""

    def __init__(self, endpoint, secret, client_keys=None, **socket_options):
        self.socket = zmq.Context.instance().socket(zmq.DEALER)
        defaults = {"linger": 0, "sndtimeo": WAIT_LIMIT_S * 1000}
        for name, value in (defaults | socket_options).items():
            setattr(self.socket, name, value)
        if secret is not None:
            self.socket.curve_serverkey = key_pair("server", secret)[0]
            keys = client_keys or key_pair("client", secret)
            self.socket.curve_publickey, self.socket.curve_secretkey = keys
        self.socket.connect(endpoint)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, envelope):
        self.socket.send(pack(REQUEST, envelope))

    def send_unless_refused(self, envelope):
        """A socket whose handshake has failed takes no message."""
        with contextlib.suppress(zmq.Again):
            self.socket.send(pack(REQUEST, envelope), zmq.DONTWAIT)

    def receive(self, timeout=WAIT_LIMIT_S):
        """The next reply with its body still packed, or None."""
        return unpack(REPLY, self.socket.recv()) if self.socket.poll(timeout * 1000) else None

    def exchange(self, envelope):
        """Sends a request and waits for its reply, passing over replies to others."""
        self.send(envelope)
        while True:
            reply = self.receive()
            assert reply, "the actor did not answer"
            if reply["id"] == envelope["id"]:
                return reply

    def insist(self, envelope):
        """Like `exchange`, but repeats the request, which a full queue or a reconnection drops."""
        def attempt():
            self.send(envelope)
            while reply := self.receive(0.5):
                if reply["id"] == envelope["id"]:
                    return reply

        return eventually(attempt, "the actor to answer")

    def call(self, message, body=None, /, **envelope):
        """The body of the reply, which must be a success."""
        reply = self.exchange(request(message, body, **envelope))
        assert reply["status"] == OK, reply
        return unpack(MESSAGES[message][2], reply["body"])

    def cluster(self):
        record = self.call("CLUSTER_WATCH")
        assert record != from_tags(CLUSTER, {}), "the directory gave no cluster"
        return Cluster(record)
