"""Clients that go on through every fault, and record each operation."""
import contextlib
import http.client
import itertools
import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from ..polling import eventually
from ..wire import Wire, request, unpack
from ..wire_records import MESSAGES, OK
from .history import DONE, GONE, REFUSED, UNKNOWN, Operation

TIMEOUT_S = 2.5
CLICK_SOURCE = "5e17" * 4  # an event id in the form that gateways use is exported as it was sent
RECENT = 12  # most operations are on this many links, so that they meet


class Clients:
    """A context manager: they are at work inside it. `allocators` gives the endpoints and the
    member id to lease IDs from; any of them is asked, as by a gateway with old news."""

    def __init__(self, gateways, key, seed, pause_s=0.05, allocators=None, secret=None):
        self.gateways, self.key, self.seed, self.pause_s = gateways, key, seed, pause_s
        self.history, self.codes = [], []
        self._allocators, self._secret, self._wires = allocators, secret, {}
        self._numbers = itertools.count()
        self._contested = 0
        self._jobs = [self.create, self.contest, self.contest, self.change, self.change, self.read,
                      self.visit, self.visit, self.click, self.add_tenant,
                      *([self.lease] if allocators else [])]

    def __enter__(self):
        self._done = threading.Event()
        self._pool = ThreadPoolExecutor(len(self._jobs))
        self._running = [self._pool.submit(self._work, job, f"{self.seed}/{next(self._numbers)}")
                         for job in self._jobs]
        return self

    def __exit__(self, *_):
        self._done.set()
        self._pool.shutdown()
        while self._wires:
            self._wires.popitem()[1].socket.close()
        for running in self._running:
            running.result()

    def _work(self, job, seed):
        dice = random.Random(seed)
        while not self._done.wait(dice.uniform(0, 2 * self.pause_s)):
            job(dice, dice.choice(self.gateways))

    def await_progress(self):
        """Until a write that begins now has been acknowledged in each role."""
        since, seen = time.monotonic(), len(self.history)
        wanted = {"claim", "write", "click", "tenant"} | ({"lease"} if self._allocators else set())

        def has_progressed():
            for running in self._running:
                if running.done():
                    raise RuntimeError("a client has failed") from running.exception()
            return wanted <= {each.kind for each in self.history[seen:]
                              if each.outcome == DONE and each.start > since}

        eventually(has_progressed, "writes to be acknowledged in every role", timeout=60)

    def _call(self, gateway, kind, key, value, method, path, body=None, refusals=()):
        """Records it, and returns the record, the reply and its body. Any surprise is a failure."""
        operation = Operation(kind, key, value, time.monotonic(), 0, UNKNOWN, gateway.name)
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        reply = content = None
        with contextlib.suppress(OSError, http.client.HTTPException), contextlib.closing(
                http.client.HTTPConnection(gateway.settings["listen"], timeout=TIMEOUT_S)) as line:
            line.request(method, path, body and json.dumps(body).encode(),
                         {} if kind == "visit" else headers)
            reply = line.getresponse()
            content = reply.read()
        operation.end = time.monotonic()
        if content is not None and reply.status != 503:
            assert reply.status < 400 or reply.status in refusals, (operation, content)
            operation.outcome = DONE if reply.status < 400 else REFUSED
        self.history.append(operation)
        return operation, reply, content

    def _new_url(self):
        return f"https://example.com/{next(self._numbers)}"

    def _some_code(self, dice):
        codes = self.codes if dice.random() < 0.2 else self.codes[-RECENT:]
        return dice.choice(codes or ["none"])

    def claim(self, gateway, alias):
        url = self._new_url()
        operation, _, content = self._call(
            gateway, "claim", alias, url, "POST", "/api/v1/shorten",
            {"long_url": url, "custom_alias": alias, "tags": ["struck"]}, [409] if alias else [])
        if operation.outcome == DONE:
            operation.key = json.loads(content)["short_code"]
            self.codes.append(operation.key)
        return operation

    def create(self, _, gateway):
        self.claim(gateway, None)

    def contest(self, dice, gateway):
        """Two clients want the same aliases, and now and then one that may have been retired."""
        number = self._contested
        if dice.random() < 0.3:
            self.claim(gateway, self._some_code(dice))
        elif self.claim(gateway, f"alias-{number}").outcome == REFUSED:
            self._contested = number + 1
            self.look_up(gateway, "read", f"alias-{number}")

    def change(self, dice, gateway):
        code, value = self._some_code(dice), GONE if dice.random() < 0.2 else self._new_url()
        method, body = ("DELETE", None) if value == GONE else ("PATCH", {"long_url": value})
        operation, reply, _ = self._call(gateway, "write", code, value, method,
                                         f"/api/v1/links/{code}", body, [404, 409, 410, 412])
        if operation.outcome == REFUSED and reply.status in (404, 410):
            self.history.append(Operation("read", code, GONE if reply.status == 410 else None,
                                          operation.start, operation.end, DONE, gateway.name))

    def look_up(self, gateway, kind, code):
        path = f"/{code}" if kind == "visit" else f"/api/v1/links/{code}"
        operation, reply, content = self._call(gateway, kind, code, None, "GET", path,
                                               refusals=[404, 410])
        if operation.outcome == DONE:
            operation.value = reply.headers["Location"] or json.loads(content)["long_url"]
        elif operation.outcome == REFUSED:
            operation.value, operation.outcome = GONE if reply.status == 410 else None, DONE
        return operation

    def read(self, dice, gateway):
        self.look_up(gateway, "read", self._some_code(dice))

    def visit(self, dice, gateway):
        self.look_up(gateway, "visit", self._some_code(dice))

    def click(self, dice, gateway):
        """Sent twice, by way of any two gateways."""
        click = {"event_id": f"{CLICK_SOURCE}-{next(self._numbers)}", "tenant_id": "default",
                 "code": self._some_code(dice), "traffic_class": "human",
                 "country": dice.choice(["DE", "JP"]),
                 "occurred_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())}
        for via in gateway, dice.choice(self.gateways):
            operation, _, content = self._call(via, "click", click["event_id"], None, "POST",
                                               "/api/v1/clicks", click)
            assert operation.outcome != DONE or not json.loads(content)["rejected"], content
        self._done.wait(self.pause_s)

    def add_tenant(self, _, gateway):
        name = f"tenant-{next(self._numbers)}"
        self._call(gateway, "tenant", name, None, "POST", "/api/v1/tenants", {"name": name})
        self._done.wait(2 * self.pause_s)

    def lease(self, dice, _):
        endpoints, member = self._allocators
        endpoint = dice.choice(endpoints)
        if endpoint not in self._wires:
            self._wires[endpoint] = Wire(endpoint, self._secret)
        wire, asked = self._wires[endpoint], request("RANGE_LEASE", member=member)
        operation = Operation("lease", None, None, time.monotonic(), 0, UNKNOWN, endpoint)
        wire.send_unless_refused(asked)
        reply = wire.receive(0.3)
        if not reply:
            # A partition can leave the connection waiting for a long time.
            self._wires.pop(endpoint).socket.close()
        elif reply["status"] == OK:
            leased = unpack(MESSAGES["RANGE_LEASE"][2], reply["body"])["range"]
            operation.value, operation.outcome = (leased["start_range"], leased["end_range"]), DONE
        operation.end = time.monotonic()
        self.history.append(operation)
