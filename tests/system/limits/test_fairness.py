"""One tenant cannot take what all of them share."""
import contextlib
import json
import socket

from harness import Serve, Split, at_once, eventually
from harness.accounts import SCOPES, make_tenant
from harness.click_stream import following
from harness.links import unlock
from harness.raw import RawConnection, head


@contextlib.contextmanager
def sent(port, requests):
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(RawConnection(port)).send(request) for request in requests]


def await_queued(api, least):
    eventually(lambda: api.metrics().total("http_queued_requests") >= least, "requests to queue")


def test_a_tenant_leaves_workers_and_creates_for_another_at_its_address(sandbox):
    deployment = Split(sandbox, shards=1, workers=16, actor_timeout_ms=30000,
                       http_timeout_ms=30000).start()
    api, [shard] = deployment.api, deployment.shards
    busy, other = make_tenant(api), make_tenant(api).api
    keys = [busy.api.key, busy.api_with(*SCOPES).key]
    lists = [head("GET", "/api/v1/links", f"Authorization: Bearer {key}") for key in keys]
    lists.append(head("GET", f"/yourls-api.php?action=stats&limit=1&signature={keys[0]}"))
    body = b'{"long_url": "https://example.com/"}'
    create = head("POST", "/api/v1/shorten", f"Authorization: Bearer {keys[0]}",
                  f"Content-Length: {len(body)}") + body
    requests = lists * 6 + [create] * 400
    with sent(api.port, [b""] * len(requests)) as clients:
        # A shard that is silent for 3 s counts as down, so the connections are made beforehand.
        eventually(lambda: api.metrics().total("http_connections") > len(clients), "connections")
        shard.pause()
        try:
            for client, request in zip(clients, requests):
                client.send(request)
            # 11 of 14 workers, and at most 337 of 384 creates.
            await_queued(api, 7 + 63)
            assert other.get("/api/v1/domains").status == 200
            assert other.get(f"/yourls-api.php?action=version&signature={other.key}").status == 200
            assert other.shorten("no URL at all").status == 400
            assert not any(client.has_input(0) for client in clients[:18])
        finally:
            shard.resume()
        assert [client.reply().status for client in clients] == [200] * 18 + [201] * 400


def test_two_tenants_leave_a_stream_for_a_third(sandbox):
    api = Serve(sandbox, shards=1, max_streams=8).start().api
    first, second, third = (make_tenant(api).api for _ in range(3))
    with contextlib.ExitStack() as stack:
        statuses = [stack.enter_context(following(each)).status
                    for each in [first] * 5 + [second] * 4 + [third]]
    assert statuses == [200] * 4 + [503] + [200] * 3 + [503] + [200]


def test_a_tenant_leaves_memory_for_the_large_request_of_another(sandbox):
    api = Serve(sandbox, shards=1, http_timeout_ms=600000).start().api
    greedy, other = (make_tenant(api).api for _ in range(2))
    body = json.dumps({"links": [{"long_url": "https://example.com/" + "x" * 2000}] * 500}).encode()

    def unfinished(client):
        return head("POST", "/api/v1/shorten/bulk", f"Content-Length: {len(body)}",
                    f"Authorization: Bearer {client.key}") + body[:-1]

    with contextlib.ExitStack() as stack:
        owner, *holders = [stack.enter_context(RawConnection(api.port)) for _ in range(91)]
        for holder in holders:
            with contextlib.suppress(ConnectionError):
                holder.send(unfinished(greedy))
        # The whole room would hold about 64 of them.
        eventually(lambda: sum(each.has_input(0) for each in holders) > 40, "some to be refused")
        assert not owner.send(unfinished(other)).has_input(0.1)
        assert owner.send(body[-1:]).reply().status == 200


def test_full_memory_for_waiting_requests_refuses_no_right_password(sandbox):
    api = Serve(sandbox, shards=1, memory_mb=200, http_timeout_ms=600000).start().api
    link, key = api.create(password="right"), make_tenant(api).api.key
    unfinished = head("POST", "/api/v1/shorten/bulk", "Content-Length: 4000000",
                      f"Authorization: Bearer {key}") + b" " * 3900000
    long_head = head("GET", "/", "Cookie: " + "x" * 8000)[:-1]

    def is_full():
        with RawConnection(api.port) as stranger:
            return stranger.send(long_head).has_input(0.1)

    with sent(api.port, [unfinished] * 2):
        eventually(is_full, "the bodies to be held")
        assert {reply.status for reply in at_once(8, lambda _: unlock(api, link, "right"))} == {303}


def test_slow_readers_leave_another_tenant_room_for_a_large_page(sandbox):
    api = Serve(sandbox, shards=1, memory_mb=200, actor_timeout_ms=30000,
                http_timeout_ms=600000).start().api
    slow, other = (make_tenant(api).api for _ in range(2))
    links = [{"long_url": "https://example.com/" + "x" * 2000, "title": "t" * 500,
              "tags": [f"{number:064}" for number in range(20)]}] * 1000
    assert slow.post("/api/v1/shorten/bulk", json={"links": links}).status == 200
    with contextlib.ExitStack() as stack:
        for _ in range(10):
            reader = stack.enter_context(socket.socket())
            # With loopback's large segments, the kernel would take the whole page.
            reader.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1000)
            reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            reader.connect(("127.0.0.1", api.port))
            reader.sendall(head("GET", "/api/v1/links?limit=1000",
                                f"Authorization: Bearer {slow.key}"))
        # Tenants take turns, so each of these lets one more reader begin, if any can.
        for _ in range(12):
            assert other.get("/api/v1/links", query={"limit": 1000}).status == 200
