"""Keep-alive, slow and idle clients, and draining."""
import contextlib
import json
import signal
import socket
import threading
import time

import pytest

from harness import Serve, Split, assert_leads, assert_problem, assert_redirect, at_once, eventually
from harness.cli import Cli
from harness.polling import WAIT_LIMIT_S
from harness.raw import RawConnection, head

pytestmark = pytest.mark.optimised

BODY = json.dumps({"long_url": "https://example.com/"}).encode()
HEALTH = head("GET", "/healthz")
POST = head("POST", "/api/v1/shorten", f"Content-Length: {len(BODY)}", "Expect: 100-continue")


def test_one_connection_serves_many_requests_and_head_has_no_body(api):
    link = api.create()
    with RawConnection(api.port) as client:
        for target, status in [("/" + link["short_code"], 302), ("/missing", 404),
                               ("/healthz", 200), ("/api/v1/links/missing", 401)]:
            assert client.send(head("HEAD", target)).reply(with_body=False).status == status
            reply = client.send(head("GET", target)).reply()
            assert reply.status == status and reply.headers["Content-Length"] is not None


def test_pipelined_requests_are_answered_in_order(api):
    links = [api.create() for _ in range(5)]
    with RawConnection(api.port) as client:
        client.send(b"".join(head("GET", "/" + link["short_code"]) for link in links))
        for link in links:
            assert_redirect(client.reply(), link["long_url"])


@pytest.mark.parametrize("request_bytes", [
    head("GET", "/healthz", "Connection: close"), head("GET", "/healthz", "Connection: TE, Close"),
    b"GET /healthz HTTP/1.0\r\n\r\n",
], ids=["close", "among_options", "http_1_0"])
def test_a_reply_says_when_the_connection_will_close(api, request_bytes):
    with RawConnection(api.port) as client:
        reply = client.send(request_bytes).reply()
        assert (reply.status, reply.headers["Connection"]) == (200, "close")
        assert client.rest() == b""


def test_headers_and_body_leave_in_one_write(api):
    """Two would cost a delayed acknowledgement, 40 ms, on every request."""
    with RawConnection(api.port) as client:
        for _ in range(20):
            received = client.send(head("GET", "/missing")).socket.recv(1 << 16)
            assert received.rstrip().endswith(b"</html>")


def test_clients_that_leave_early_do_no_harm(api):
    link = api.create()
    for request in [head("GET", "/" + link["short_code"]) * 20, POST, POST + BODY, POST[:20]] * 5:
        with RawConnection(api.port) as client:
            client.send(request)
    assert_leads(api, link)


@pytest.fixture
def few_workers(sandbox):
    """The timeout outlasts a test's patience, so it cannot be what frees a worker."""
    return Serve(sandbox, shards=1, workers=4, http_timeout_ms=600000).start().api


@contextlib.contextmanager
def connections(port, count):
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(RawConnection(port)) for _ in range(count)]


def test_silent_idle_and_half_sent_connections_hold_no_worker(few_workers):
    with connections(few_workers.port, 400) as clients:
        for client in clients[:100]:
            assert client.send(HEALTH).reply().headers["Connection"] == "keep-alive"
        for client in clients[100:200]:
            client.send(head("POST", "/a+", "Content-Length: 500") + b"x")
        for client in clients[200:300]:
            client.send(HEALTH[:-5])
        assert_leads(few_workers, few_workers.create())
        assert few_workers.get("/api/v1/links").status == 200
        eventually(lambda: few_workers.metrics().total("http_connections") > 400,
                   "the silent connections to be accepted")
        assert all(client.send(HEALTH).reply().status == 200 for client in clients[:100])
        assert all(client.send(HEALTH[-5:]).reply().status == 200 for client in clients[200:300])


def test_many_more_requests_than_workers_queue_and_none_is_dropped(few_workers):
    request = head("GET", "/api/v1/links", f"Authorization: Bearer {few_workers.key}")
    with connections(few_workers.port, 300) as clients:
        for _ in range(2):
            for client in clients:
                client.send(request)
            assert {client.reply().status for client in clients} == {200}


def test_a_request_whose_turn_does_not_come_gets_503_and_keeps_its_connection(sandbox):
    deployment = Split(sandbox, shards=1, workers=4, http_timeout_ms=300,
                       actor_timeout_ms=30000).start()
    api, [shard] = deployment.api, deployment.shards
    request = head("GET", "/api/v1/links", f"Authorization: Bearer {api.key}")
    with connections(api.port, 4) as [*holders, late]:
        shard.pause()
        for holder in holders:
            holder.send(request)
        assert not holders[-1].has_input(0.3)
        reply = late.send(request).reply()
        assert_problem(reply, 503, "busy")
        assert reply.headers["Retry-After"] == "1"
        assert late.send(HEALTH).reply().status == 200
        shard.resume()
    assert api.metrics().total("http_shed_total") >= 1


def test_at_the_limit_the_longest_idle_connection_makes_room(sandbox):
    api = Serve(sandbox, shards=1, max_connections=20).start().api
    with contextlib.ExitStack() as stack:
        clients = []
        for _ in range(23):
            clients.append(stack.enter_context(RawConnection(api.port)))
            assert clients[-1].send(HEALTH).reply().status == 200
            # Times are in milliseconds.
            assert not clients[-1].has_input(0.01)
        assert [client.rest() for client in clients[:3]] == [b""] * 3
        assert all(client.send(HEALTH).reply().status == 200 for client in clients[3:])


def test_at_the_limit_a_slow_request_is_told_to_come_again(sandbox):
    api = Serve(sandbox, shards=1, guests="local", max_connections=5,
                http_timeout_ms=600000).start().api
    with connections(api.port, 5) as clients:
        for client in clients:
            assert client.send(POST).reply().status == 100
        assert api.get("/healthz").status == 200
        [evicted] = [client for client in clients if client.has_input(0.05)]
        assert_problem(evicted.reply(), 503, "busy")


def test_at_the_limit_busy_connections_take_turns(sandbox):
    api = Serve(sandbox, shards=1, max_connections=4).start().api
    served, everyone_served = set(), threading.Event()

    def chatter(number):
        with api.kept_alive() as client:
            while not everyone_served.is_set():
                # A client that a busy machine pauses has an idle connection, which may be closed.
                with contextlib.suppress(ConnectionError):
                    assert client.get("/healthz").status == 200
                    served.add(number)

    def supervise():
        try:
            eventually(lambda: len(served) == 8, "every client to get a turn")
        finally:
            everyone_served.set()

    at_once(9, lambda number: chatter(number) if number else supervise())


def test_an_idle_connection_outlasts_the_time_for_a_request_but_not_its_own(sandbox):
    api = Serve(sandbox, shards=1, http_timeout_ms=100, idle_timeout_ms=3000).start().api
    with RawConnection(api.port) as client:
        assert client.send(HEALTH).reply().status == 200
        assert not client.has_input(0.4)
        assert client.send(HEALTH).reply().status == 200
        assert client.rest() == b""


def test_a_client_that_does_not_read_a_large_reply_holds_no_worker(few_workers):
    request = head("GET", "/-/app/vendor/chart.js")
    with connections(few_workers.port, 4) as clients:
        for client in clients:
            client.send(request * 100)
        assert all(client.has_input(WAIT_LIMIT_S) for client in clients)
        assert few_workers.get("/healthz").status == 200
        assert len({client.reply().body for client in clients for _ in range(2)}) == 1


def test_a_client_that_reads_slowly_but_steadily_gets_its_whole_reply(sandbox):
    api = Serve(sandbox, shards=1, http_timeout_ms=500).start().api
    request = head("GET", "/-/app/vendor/chart.js")
    with RawConnection(api.port) as client:
        client.send(request * 60)
        for _ in range(12):
            assert client.reply().status == 200
            time.sleep(0.15)  # its pace
        assert {client.reply().status for _ in range(48)} == {200}


def test_bodies_without_a_key_leave_room_for_those_with_one(few_workers):
    half = head("GET", "/healthz", "Content-Length: 1000000") + bytes(530_000)
    body = json.dumps({"links": [{"long_url": "https://example.com/" + "x" * 2000}] * 20}).encode()
    with connections(few_workers.port, 81) as [owner, *strangers]:
        for stranger in strangers:
            with contextlib.suppress(ConnectionError):
                stranger.send(half)

        def refused():
            return [stranger for stranger in strangers if stranger.has_input(0)]

        # There is room for about 30. Which they are depends on the order in which they are read.
        eventually(lambda: len(refused()) > len(strangers) / 2, "most strangers to be refused")
        for stranger in refused():
            assert_problem(stranger.reply(), 503, "busy")
        owner.send(head("POST", "/api/v1/shorten/bulk", f"Content-Length: {len(body)}",
                        f"Authorization: Bearer {few_workers.key}") + body[:-1])
        assert not owner.has_input(0.1)
        assert owner.send(body[-1:]).reply().status == 200


def test_a_follower_that_leaves_after_more_bytes_frees_its_worker(few_workers):
    def await_busy(count):
        eventually(lambda: few_workers.metrics().total("http_busy_workers") == count + 1,
                   f"{count} followers")

    with RawConnection(few_workers.port) as client:
        client.send(head("GET", "/api/v1/clicks?follow=true",
                         f"Authorization: Bearer {few_workers.key}") + b"\r\n")
        assert client.reply(with_body=False).status == 200
        await_busy(1)
    await_busy(0)


def test_a_client_that_closes_its_side_gets_its_whole_export(few_workers):
    code = few_workers.create()["short_code"]
    with RawConnection(few_workers.port) as client:
        client.send(f"GET /api/v1/exports HTTP/1.0\r\nAuthorization: Bearer {few_workers.key}"
                    "\r\n\r\n".encode()).finish_sending()
        assert code.encode() in client.reply().body


def test_a_gateway_listens_on_several_addresses_and_knows_an_ipv6_client(sandbox):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    deployment = Serve(sandbox, shards=1, guests="local")
    first, second = deployment.gateway.port, sandbox.port()
    deployment.home.start(listen=f"[::1]:{second},127.0.0.1:{first}")
    api = deployment.wait_ready().api
    with RawConnection(second, "::1") as client:
        request = head("POST", "/api/v1/shorten", f"Content-Length: {len(BODY)}", host="[::1]")
        link = client.send(request + BODY).reply().json
    assert api.link(link["short_code"]).json["created_by_ip"] == "::1"
    assert Cli.of(deployment).run("links", "show", link["short_code"])


def test_the_workers_port_serves_nobody_else_and_its_header_cannot_be_forged(sandbox):
    deployment = Serve(sandbox, shards=1).start()
    api, rows = deployment.api, deployment.home.tcp_sockets

    def address_of(text):
        host, port = text.split(":")
        return socket.inet_ntoa(bytes.fromhex(host)[::-1]), int(port, 16)

    [inner] = [address_of(row[1]) for row in rows
               if row[3] == "0A" and address_of(row[1])[1] != api.port]
    source = next(address_of(row[1])[0] for row in rows if address_of(row[2]) == inner)
    forged = "Shortwire-Relay: " + "0" * 32 + " 0 1 198.51.100.7 localhost"
    with RawConnection(inner[1], inner[0]) as stranger:
        assert stranger.rest() == b""
    with socket.create_connection(inner, WAIT_LIMIT_S, (source, 0)) as stranger:
        stranger.sendall(head("GET", "/healthz", forged))
        assert stranger.recv(100).startswith(b"HTTP/1.1 403")
    link = api.create(password="a password", headers=dict([forged.split(": ")]))
    assert api.link(link["short_code"]).json["created_by_ip"] == "127.0.0.1"


@pytest.mark.parametrize("opening", [
    b"GET /healthz HTTP/1.1\r\nX-Slow: ", head("POST", "/api/v1/shorten", "Content-Length: 100000"),
], ids=["headers", "body"])
def test_a_request_that_trickles_in_is_cut_off(sandbox, opening):
    api = Serve(sandbox, shards=1, guests="local", http_timeout_ms=1000).start().api
    with RawConnection(api.port) as client:
        client.send(opening)
        eventually(lambda: client.has_input(0.1) or not client.send(b"a"), "the cut", interval=0)
        answer = client.rest()
    assert answer.startswith(b"HTTP/1.1 408")
    assert api.get("/healthz").status == 200


def is_draining(api):
    try:
        return api.get("/readyz").status == 503
    except ConnectionError:
        return True


def test_sigterm_lets_a_request_in_flight_finish(deploy):
    deployment = deploy(guests="local")
    api, gateway = deployment.api, deployment.gateway
    with RawConnection(api.port) as client, RawConnection(api.port) as idler:
        assert idler.send(head("GET", "/healthz")).reply().status == 200
        assert client.send(POST).reply().status == 100
        gateway.signal(signal.SIGTERM)
        eventually(lambda: is_draining(api), "/readyz to fail")
        reply = client.send(BODY).reply()
        assert (reply.status, reply.headers["Connection"]) == (201, "close")
        assert gateway.wait() == 0
    assert_leads(deployment.start().api, reply.json)


def test_sigterm_lets_a_half_sent_head_and_an_import_finish(sandbox):
    deployment = Serve(sandbox, shards=1).start()
    api, rows = deployment.api, b"short_code,long_url\nlate,https://example.com/late\n"
    with connections(api.port, 2) as [visitor, importer]:
        visitor.send(HEALTH[:10])
        importer.send(head("POST", "/api/v1/imports", f"Authorization: Bearer {api.key}",
                           f"Content-Length: {len(rows)}", "Expect: 100-continue"))
        assert importer.reply().status == 100
        deployment.home.signal(signal.SIGTERM)
        eventually(lambda: is_draining(api), "/readyz to fail")
        assert not visitor.has_input(0.5)
        assert visitor.send(HEALTH[10:]).reply().status == 200
        assert importer.send(rows).reply().json["created"] == 1
    assert deployment.home.wait() == 0


def test_sigterm_lets_pipelined_requests_finish(sandbox):
    deployment = Serve(sandbox, shards=1, guests="local").start()
    visit = head("GET", "/" + deployment.api.create()["short_code"])
    with RawConnection(deployment.api.port) as client:
        assert client.send(POST).reply().status == 100
        deployment.home.signal(signal.SIGTERM)
        eventually(lambda: is_draining(deployment.api), "/readyz to fail")
        client.send(BODY + visit + HEALTH + visit + b"\r\n\r\n")
        assert [client.reply().status for _ in range(4)] == [201, 302, 200, 302]
        assert client.rest() == b""
    assert deployment.home.wait() == 0


def test_the_drain_ends_in_its_time_whatever_a_client_does(sandbox):
    deployment = Serve(sandbox, shards=1, guests="local", http_timeout_ms=600000,
                       drain_ms=300).start()
    with connections(deployment.api.port, 2) as [poster, importer]:
        assert poster.send(POST).reply().status == 100
        importer.send(head("POST", "/api/v1/imports", f"Authorization: Bearer {deployment.api.key}",
                           "Transfer-Encoding: chunked", "Expect: 100-continue"))
        assert importer.reply().status == 100
        deployment.stop()
        for client in poster, importer:
            assert client.reply().headers["Retry-After"] == "1"


def test_a_client_that_never_finishes_does_not_prevent_the_exit(sandbox):
    serve = Serve(sandbox, shards=1, guests="local", http_timeout_ms=1000).start().home
    with RawConnection(serve.port) as client:
        assert client.send(POST).reply().status == 100
        serve.stop()


def test_a_body_that_never_comes_gets_408(sandbox):
    api = Serve(sandbox, shards=1, guests="local", http_timeout_ms=500).start().api
    with RawConnection(api.port) as client:
        assert client.send(POST).reply().status == 100
        assert_problem(client.reply(), 408, "request_timeout")


def test_sigint_drains_too(sandbox):
    serve = Serve(sandbox, shards=1).start().home
    serve.signal(signal.SIGINT)
    assert serve.wait() == 0
