"""Caddy and nginx in front: with their default settings, and with the files that are shipped."""
import contextlib
import http.client
import json
import ssl

import pytest

from harness import Api, Serve, assert_leads, eventually, proxies
from harness.click_stream import PATH
from harness.polling import WAIT_LIMIT_S
from harness.raw import RawConnection, head

CLIENTS, ROUNDS = 500, 3


@pytest.fixture
def gateway(sandbox):
    return Serve(sandbox, shards=1, trusted_proxy="127.0.0.1").start().api


def post(api, path, body):
    text = json.dumps(body).encode()
    return head("POST", path, f"Authorization: Bearer {api.key}",
                f"Content-Length: {len(text)}") + text


@pytest.mark.parametrize("start", [proxies.default_caddy, proxies.default_nginx])
def test_500_clients_post_through_a_default_proxy_and_none_fails(sandbox, gateway, start):
    port, link = start(sandbox, gateway.port).port, {"long_url": "https://example.com/"}
    # A single create is served on an event loop, and a bulk one by a worker.
    requests = [(post(gateway, "/api/v1/shorten", link), 201),
                (post(gateway, "/api/v1/shorten/bulk", {"links": [link]}), 200)]
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(RawConnection(port)) for _ in range(CLIENTS)]
        for request, status in requests * ROUNDS:
            for client in clients:
                client.send(request)
            assert {client.reply().status for client in clients} == {status}
    [shard] = gateway.get("/api/v1/cluster").json["shards"]
    assert shard["links"] == CLIENTS * ROUNDS * len(requests)


@pytest.mark.parametrize("start", [proxies.shipped_caddy, proxies.shipped_nginx])
def test_everything_works_over_https_through_the_shipped_file(sandbox, gateway, start):
    port = start(sandbox, gateway.port).port
    trusting = ssl.create_default_context(cafile=proxies.certificate(sandbox)[0])

    def connect():
        connection = http.client.HTTPSConnection("localhost", port, context=trusting,
                                                 timeout=WAIT_LIMIT_S,
                                                 source_address=("127.0.0.9", 0))
        sandbox.cleanups.callback(connection.close)
        return connection

    api, follower = Api(port, gateway.key, connect()), connect()
    link = api.create("https://example.com/" + "a" * 2000, custom_alias="Café/menu",
                      headers={"X-Forwarded-For": "198.51.100.7"})
    assert api.link("Café/menu").json["created_by_ip"] == "127.0.0.9"
    sign_in = api.post("/api/v1/sessions", json={"key": api.key}, keyed=False,
                       headers={"Origin": f"https://localhost:{port}"})
    assert "; Secure" in sign_in.headers["Set-Cookie"]

    follower.request("GET", PATH + "?follow=true", headers={"Authorization": f"Bearer {api.key}"})
    clicks = follower.getresponse()
    assert_leads(api, link)
    assert json.loads(eventually(lambda: clicks.readline().strip()))["code"] == "Café/menu"

    rows = "".join(f"n{number},https://example.com/{'b' * 1000}\n" for number in range(3000))
    report = api.post("/api/v1/imports", body=("short_code,long_url\n" + rows).encode())
    assert report.json["created"] == 3000
    assert api.get("/api/v1/exports").body.count(b"b" * 1000) == 3000


def test_nginx_sends_plain_http_on_to_https(sandbox, gateway):
    plain_port = sandbox.port()
    proxies.shipped_nginx(sandbox, gateway.port, plain_port)
    reply = Api(plain_port).get("/a?b=c", headers={"Host": "sho.example"})
    assert (reply.status, reply.location) == (308, "https://sho.example/a?b=c")
