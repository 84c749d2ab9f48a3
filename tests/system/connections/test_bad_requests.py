"""Bad bodies, unusual requests, and those whose framing is ambiguous."""
import json

import pytest

from harness import assert_leads, assert_problem, assert_redirect, unique
from harness.accounts import make_tenant
from harness.raw import RawConnection, exchange, head

pytestmark = pytest.mark.optimised

SHORTEN = "/api/v1/shorten"
BODY = b'{"long_url": "https://example.com/"}'
LENGTH = f"Content-Length: {len(BODY)}"
CHUNKED = "Transfer-Encoding: chunked"
MIB = 1 << 20


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


@pytest.mark.parametrize("body", [
    b"", b"{", b"long_url=https://example.com/", BODY + b"x", BODY + b"\0",
    b'{"long_url": "https://example.com/\xff"}', b'{"long_url": "https://example.com/\\ud800"}',
    b'{"long_url": "https://example.com/a", "long_url": "https://example.com/b"}',
    b'{"long_url": "https://example.com/", "expiry": 1e999}',
    pytest.param(b"[" * 500_000, id="deep_arrays"),
    pytest.param(b'{"a":' * 100_000, id="deep_objects"),
    pytest.param(b'{"long_url":' + b"[" * 2000 + b"]" * 2000 + b"}", id="deep_but_well_formed"),
])
def test_malformed_json_is_refused(api, body):
    assert_problem(api.post(SHORTEN, body=body), 400, "invalid_json")


@pytest.mark.parametrize("body", [b"[]", b'"https://example.com/"', b"null", b"7"])
def test_json_that_is_no_object_is_refused(api, body):
    assert_problem(api.post(SHORTEN, body=body), 400)


@pytest.mark.parametrize("field, value", [
    ("long_url", None), ("long_url", 7), ("long_url", ["https://example.com/"]),
    ("custom_alias", 7), ("custom_alias", {}), ("expiry", True), ("expiry", []),
    ("dedupe", "yes"), ("dedupe", 1),
], ids=repr)
def test_a_wrong_type_names_its_field(api, field, value):
    reply = api.post(SHORTEN, json={"long_url": "https://example.com/", field: value})
    assert_problem(reply, 400, field=field)


def test_a_missing_or_unknown_field_is_named(api):
    assert_problem(api.post(SHORTEN, json={}), 400, field="long_url")
    reply = api.shorten("https://example.com/", custom_alais="x")
    assert_problem(reply, 400, "unknown_field", "custom_alais")


@pytest.mark.parametrize("name", ["é" * 500, "a" + "語" * 500, '"\n\x1b%s%n'], ids=range(3))
def test_an_awkward_field_name_still_gives_valid_json(api, name):
    assert_problem(api.shorten("https://example.com/", **{name: 1}), 400, "unknown_field")


def test_the_content_type_does_not_matter(api):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    assert api.post(SHORTEN, body=BODY, headers=headers).status == 201


def test_unknown_routes_and_methods_are_refused(api):
    assert_problem(api.get("/api/v1/nothing"), 404, "not_found")
    reply = api.request("PUT", SHORTEN, body=BODY)
    assert_problem(reply, 405, "method_not_allowed")
    assert "POST" in reply.headers["Allow"]
    link = api.create()
    for method in "PUT", "DELETE", "PATCH":
        assert api.request(method, "/" + link["short_code"]).status == 405
    assert_leads(api, link)


class TestBodies:
    def test_a_body_may_have_one_mib(self, api):
        assert api.post(SHORTEN, body=BODY.ljust(MIB)).status == 201
        assert_problem(api.post(SHORTEN, body=BODY.ljust(MIB + 1)), 413, "too_large")

    @pytest.mark.parametrize("headers", [[], ["Expect: 100-continue"]], ids=str)
    def test_an_oversize_body_is_refused_unread(self, api, headers):
        with RawConnection(api.port) as client:
            client.send(head("POST", SHORTEN, f"Content-Length: {1 << 40}", *headers))
            assert_problem(client.reply(), 413, "too_large")
            assert client.rest() == b""

    def test_an_oversize_chunked_body_is_refused(self, api):
        with RawConnection(api.port) as client:
            client.send(head("POST", SHORTEN, CHUNKED) + chunk(BODY.ljust(MIB + 1)) + chunk(b""))
            assert_problem(client.reply(), 413, "too_large")

    def test_a_chunked_body_is_read(self, api):
        request = head("POST", SHORTEN, CHUNKED) + chunk(BODY[:9]) + chunk(BODY[9:]) + chunk(b"")
        assert exchange(api.port, request).status == 201

    @pytest.mark.parametrize("size", [b"zz", b"-1", b"%x;ext=1" % len(BODY)])
    def test_a_chunk_that_cannot_be_read_is_refused(self, api, size):
        request = head("POST", SHORTEN, CHUNKED) + size + b"\r\n" + BODY + b"\r\n" + chunk(b"")
        assert_problem(exchange(api.port, request), 400)

    def test_continue_is_sent_before_the_body_is_awaited(self, api):
        with RawConnection(api.port) as client:
            client.send(head("POST", SHORTEN, LENGTH, "Expect: 100-continue"))
            assert client.reply().status == 100
            assert client.send(BODY).reply().status == 201

    def test_a_truncated_body_is_not_acted_on(self, api):
        alias = unique()
        body = json.dumps({"long_url": "https://example.com/", "custom_alias": alias}).encode()
        with RawConnection(api.port) as client:
            client.send(head("POST", SHORTEN, f"Authorization: Bearer {api.key}",
                             f"Content-Length: {len(body) + 10}") + body).finish_sending()
            assert client.reply().status in (400, 408)
        assert api.visit(alias).status == 404

    @pytest.mark.parametrize("target, status", [(SHORTEN, 401), ("/api/v1/nothing", 404)])
    def test_an_early_refusal_does_not_wait_for_the_body(self, api, target, status):
        with RawConnection(api.port) as client:
            client.send(head("POST", target, "Authorization: Bearer x", "Content-Length: 1000"))
            reply = client.reply()
            assert (reply.status, reply.headers["Connection"]) == (status, "close")
            assert client.rest() == b""


class TestFraming:
    """Where a proxy and the gateway could disagree about the end of a request."""

    FOLLOWER = head("GET", "/healthz")

    @pytest.mark.parametrize("headers, body", [
        pytest.param([f"X-{n}: y" for n in range(70)] + [f"Content-Length: {len(FOLLOWER)}"], b"",
                     id="length_past_the_64th_header"),
        pytest.param([LENGTH, CHUNKED], chunk(BODY) + chunk(b""), id="length_and_chunked"),
        pytest.param([LENGTH, f"Content-Length: {len(BODY + FOLLOWER)}"], BODY, id="two_lengths"),
        pytest.param([LENGTH + "x"], BODY, id="length_with_a_tail"),
        pytest.param([f"Content-Length: +{len(BODY)}"], BODY, id="length_with_a_sign"),
        pytest.param([CHUNKED, "Transfer-Encoding: identity"], chunk(BODY) + chunk(b""),
                     id="two_encodings"),
        pytest.param([LENGTH.replace(":", " :")], BODY, id="space_before_the_colon"),
        pytest.param(["X-Note: a", " " + LENGTH], BODY, id="folded_header"),
        pytest.param(["X-Note: a\n" + LENGTH], BODY, id="bare_line_feed"),
        pytest.param(["X-Note: a\r" + LENGTH], BODY, id="bare_carriage_return"),
        pytest.param([CHUNKED], chunk(BODY)[:-2] + b"XX" + chunk(b""), id="no_end_of_chunk"),
        pytest.param([CHUNKED], chunk(BODY).replace(b"\r", b"") + chunk(b""), id="chunk_line_feed"),
        pytest.param([CHUNKED], b"1" + b"0" * 16 + b"\r\n\r\n", id="chunk_size_overflows"),
    ])
    def test_an_ambiguous_request_is_refused_and_the_connection_closed(self, api, headers, body):
        with RawConnection(api.port) as client:
            client.send(head("POST", SHORTEN, *headers) + body + self.FOLLOWER)
            assert client.reply().status in (400, 431)
            assert client.rest() == b""

    def test_a_visits_body_is_not_served_as_a_request(self, api):
        link = api.create()
        with RawConnection(api.port) as client:
            client.send(head("GET", "/" + link["short_code"],
                             f"Content-Length: {len(self.FOLLOWER)}") + self.FOLLOWER)
            client.finish_sending()
            assert client.reply().status in (302, 400)
            assert client.rest() == b""

    @pytest.mark.parametrize("hosts", [[], ["Host: localhost", "Host: sho.rt"]], ids=["0", "2"])
    def test_a_request_must_have_one_host_header(self, api, hosts):
        request = head("POST", SHORTEN, LENGTH, *hosts, host=None) + BODY
        assert exchange(api.port, request).status == 400

    @pytest.mark.parametrize("request_bytes", [
        b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03\r\n\r\n", b"GET\r\n\r\n",
        head("TRACE", "/"), head("OPTIONS", "*"), head("CONNECT", "sho.rt:443"),
        head("GET", "/", "X-Long: " + "a" * 20000),
    ], ids=["tls", "no_target", "trace", "options_star", "connect", "huge_header"])
    def test_what_is_not_http_for_us_gets_a_reply(self, api, request_bytes):
        with RawConnection(api.port) as client:
            answer = client.send(request_bytes).rest()
        assert answer.startswith(b"HTTP/1.1 4")
        assert api.get("/healthz").status == 200


class TestTargets:
    @pytest.mark.parametrize("form", ["/{}%00x", "//{}", "/x/../{}", "/./{}", "/\\{}", "/{}%",
                                      "/{}%zz", "/{}%ff", "/{}%3Fa=b", "/{}" + "a" * 5000],
                             ids=lambda form: form[:12])
    def test_a_path_is_not_tidied_into_somebodys_code(self, api, form):
        code = api.create()["short_code"]
        assert exchange(api.port, head("GET", form.format(code))).status == 404

    def test_raw_utf8_means_its_percent_encoding_and_a_tab_is_allowed(self, api):
        word = unique("caf") + "é"
        link = api.create("https://example.com/", custom_alias=word, forward_query=True)
        raw, tab = word.encode().decode("latin-1"), "X-Note: a\tb"
        reply = exchange(api.port, head("GET", f"/{raw}?q=\xc3\xa9", tab))
        assert_redirect(reply, "https://example.com/?q=%C3%A9")
        reply = exchange(api.port, head("GET", f"/api/v1/links?q={raw}", tab,
                                        f"Authorization: Bearer {api.key}"))
        assert [each["short_code"] for each in reply.json["links"]] == [link["short_code"]]

    def test_a_whole_url_as_the_target_names_the_host(self, api):
        tenant = make_tenant(api)
        domain = tenant.add_domain()
        link = tenant.api.create(domain=domain)
        reply = exchange(api.port, head("GET", f"http://{domain}:81/{link['short_code']}"))
        assert_redirect(reply, link["long_url"])
        assert exchange(api.port, head("GET", "HTTP://sho.rt:81/healthz")).status == 200

    def test_a_path_is_decoded_once(self, api):
        link = api.create(custom_alias=unique("a"))
        rest = link["short_code"][1:]
        assert_redirect(api.get("/%61" + rest), link["long_url"])
        assert api.get("/%2561" + rest).status == 404

    def test_a_nul_does_not_cut_an_api_path_short(self, api):
        link = api.create()
        assert api.delete(link["short_code"] + "\0x").status in (400, 404)
        assert_leads(api, link)

    def test_no_file_is_served_or_written(self, shared):
        key_path = shared.admin_key_file.relative_to(shared.sandbox.directory)
        assert shared.guest.get(f"/{key_path}").status == 404
        assert shared.guest.request("PUT", "/planted", body=b"x").status == 405
        assert not (shared.sandbox.directory / "planted").exists()

    def test_a_preflight_is_not_approved(self, shared):
        reply = shared.guest.request("OPTIONS", SHORTEN, headers={
            "Origin": "https://elsewhere.example", "Access-Control-Request-Method": "POST"})
        assert reply.status == 405
        assert reply.headers["Access-Control-Allow-Origin"] is None

    def test_an_upgrade_is_an_ordinary_visit(self, api):
        link = api.create()
        reply = api.visit(link["short_code"], headers={
            "Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13",
            "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA=="})
        assert_redirect(reply, link["long_url"])

    def test_a_multipart_body_is_just_bad_json(self, api):
        reply = api.post(SHORTEN, body=b"--b\r\n\0\r\n--b--\r\n",
                         headers={"Content-Type": "multipart/form-data; boundary=b"})
        assert_problem(reply, 400, "invalid_json")
