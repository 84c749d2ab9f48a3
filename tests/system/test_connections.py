"""Keep-alive, slow and idle clients, and draining. Each open connection holds a worker."""
import contextlib
import json
import signal
import threading

import pytest

from harness import Serve, assert_leads, assert_problem, assert_redirect, at_once, eventually
from harness.raw import RawConnection, head

pytestmark = pytest.mark.optimised

BODY = json.dumps({"long_url": "https://example.com/"}).encode()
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
    head("GET", "/healthz", "Connection: close"), head("GET", "/healthz", "Connection: TE"),
    b"GET /healthz HTTP/1.0\r\n\r\n",
], ids=["close", "other_option", "http_1_0"])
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


def test_silent_connections_hold_no_worker(few_workers):
    with contextlib.ExitStack() as stack:
        for _ in range(100):
            stack.enter_context(RawConnection(few_workers.port))
        assert_leads(few_workers, few_workers.create())


def test_idle_connections_give_way_to_new_ones(few_workers):
    with contextlib.ExitStack() as stack:
        for _ in range(12):
            client = stack.enter_context(RawConnection(few_workers.port))
            assert client.send(head("GET", "/healthz")).reply().status == 200


def test_busy_connections_give_way_to_new_ones(few_workers):
    served = set()
    everyone_served = threading.Event()

    def chatter(number):
        with few_workers.kept_alive() as api:
            while not everyone_served.wait(0.01):
                with contextlib.suppress(ConnectionError):
                    assert api.get("/healthz").status == 200
                    served.add(number)

    def supervise():
        try:
            eventually(lambda: len(served) == 8, "every client to get a turn")
        finally:
            everyone_served.set()

    at_once(9, lambda number: chatter(number) if number else supervise())


@pytest.mark.parametrize("opening", [
    b"GET /healthz HTTP/1.1\r\nX-Slow: ", head("POST", "/api/v1/shorten", "Content-Length: 100000"),
], ids=["headers", "body"])
def test_a_trickle_is_cut_off(sandbox, opening):
    api = Serve(sandbox, shards=1, http_timeout_ms=1000).start().api
    with RawConnection(api.port) as client:
        client.send(opening)
        eventually(lambda: client.has_input(0.1) or not client.send(b"a"), "the cut", interval=0)
        answer = client.rest()
    assert answer == b"" or answer.startswith(b"HTTP/1.1 4")
    assert api.get("/healthz").status == 200


def is_draining(api):
    try:
        return api.get("/readyz").status == 503
    except ConnectionError:
        return True


def test_sigterm_lets_a_request_in_flight_finish(deploy):
    deployment = deploy()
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


def test_a_client_that_never_finishes_does_not_prevent_the_exit(sandbox):
    serve = Serve(sandbox, shards=1, http_timeout_ms=1000).start().home
    with RawConnection(serve.port) as client:
        assert client.send(POST).reply().status == 100
        serve.stop()


def test_a_body_that_never_comes_gets_408(sandbox):
    api = Serve(sandbox, shards=1, http_timeout_ms=500).start().api
    with RawConnection(api.port) as client:
        assert client.send(POST).reply().status == 100
        assert_problem(client.reply(), 408, "request_timeout")


def test_sigint_drains_too(sandbox):
    serve = Serve(sandbox, shards=1).start().home
    serve.signal(signal.SIGINT)
    assert serve.wait() == 0
