"""/yourls-api.php, as the clients of YOURLS use it."""
import json
import re
import subprocess
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest

from harness import ROOT, Serve, assert_redirect, unique
from harness.accounts import (SCOPES, json_of, list_all, make_key, make_tenant, revoke_key,
                              unique_domain)
from harness.clicks import add_clicks
from harness.polling import WAIT_LIMIT_S

PATH = "/yourls-api.php"
URL = "https://example.com/a?b=1&c=%26"


@pytest.fixture
def tenant(api):
    return make_tenant(api)


def ask(api, action, method="GET", headers=None, **parameters):
    query = {"signature": api.key, "format": "json", "action": action} | parameters
    return api.request(method, PATH, query=query, headers=headers, keyed=False)


def assert_failure(reply, status, code):
    body = json_of(reply, status)
    assert (body["status"], body["code"]) == ("fail", f"error:{code}")
    assert body["errorCode"] == body["statusCode"] == str(status)
    return body["message"]


def codes_in(api, **parameters):
    links = json_of(ask(api, "stats", **parameters))["links"]
    assert list(links) == [f"link_{number + 1}" for number in range(len(links))]
    return [link["shorturl"].rpartition("/")[2] for link in links.values()]


def output_of(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True,
                          timeout=WAIT_LIMIT_S).stdout


def test_the_yourls_client_from_npm_works(tenant):
    def client(*words, key=tenant.api.key):
        return json.loads(output_of("node", ROOT / "tests/system/integrations/clients/yourls.js",
                                    tenant.api.port, key, *words))

    made, alias = client("shorten", URL), unique()
    assert_redirect(tenant.api.visit(made["url"]["keyword"], method="HEAD"), URL)
    assert client("vanity", URL, alias)["shorturl"] == f"https://sho.rt/{alias}"
    assert client("expand", made["shorturl"])["longurl"] == URL
    add_clicks(tenant, alias, 2)
    assert client("urlstats", alias)["link"]["clicks"] == 2
    assert client("dbstats")["db-stats"] == {"total_links": 2, "total_clicks": 2}
    assert client("expand", alias, key="wrong")["errorCode"] == "403"


def test_a_repeated_request_has_the_fingerprint_that_release_0_1_0_stored(tenant):
    """That release stored the fingerprint of the API's request with these four fields."""
    once = {"Idempotency-Key": unique()}
    fields = {"long_url": URL, "custom_alias": "", "title": "Once", "domain": ""}
    first = json_of(tenant.api.request("POST", "/api/v1/shorten", json=fields, headers=once), 201)
    repeat = json_of(ask(tenant.api, "shorturl", headers=once, url=URL, title="Once"))
    assert repeat["shorturl"] == first["short_url"]
    other = ask(tenant.api, "shorturl", headers=once, url=URL, title="Twice")
    assert_failure(other, 422, "idempotency_key_reused")


def test_a_multipart_form_as_sharex_sends_it_is_accepted(tenant):
    fields = {"signature": tenant.api.key, "action": "shorturl", "format": "simple", "url": URL}
    words = [word for item in fields.items() for word in ("--form-string", "=".join(item))]
    short_url = output_of("curl", "-sS", "--noproxy", "*", *words,
                          f"http://127.0.0.1:{tenant.api.port}{PATH}")
    [link] = list_all(tenant.api, "links")
    assert (link["short_url"], link["long_url"]) == (short_url, URL)
    assert link["created_by"]["key_id"] == tenant.key["key_id"]


def test_a_urlencoded_form_with_a_password_gets_xml(tenant):
    alias, title = unique(), "<b>Tom & Jerry</b> ]]> caf\xe9 "
    form = {"username": "anyone", "password": tenant.api.key, "action": "shorturl", "url": URL,
            "keyword": alias, "title": title + "\uffff"}
    reply = tenant.api.post(PATH, body=urlencode(form), keyed=False)
    assert (reply.status, reply.headers.get_content_type()) == (200, "application/xml")
    root = ElementTree.fromstring(reply.body)
    assert [root.findtext(name) for name in ("status", "statusCode", "shorturl", "url/url")] == [
        "success", "200", f"https://sho.rt/{alias}", URL]
    assert root.findtext("title") == title + "\ufffd"
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", root.findtext("url/date"))


def test_expand_takes_a_code_or_a_short_url_of_ones_own(api, tenant):
    link = tenant.api.create(URL, custom_alias=unique("東京/x"), title="Tokyo")
    for name in (link["short_code"], link["short_url"]):
        found = json_of(ask(tenant.api, "expand", shorturl=name))
        assert (found["keyword"], found["longurl"], found["title"]) == (link["short_code"], URL,
                                                                        "Tokyo")
    assert ask(tenant.api, "expand", shorturl=name, format="simple").text == URL
    assert_failure(ask(make_tenant(api).api, "expand", shorturl=name), 404, "not_found")
    for other in ("", unique(), name.replace("sho.rt", "other.example")):
        assert_failure(ask(tenant.api, "url-stats", shorturl=other), 404, "not_found")
    tenant.api.delete(link["short_code"])
    assert_failure(ask(tenant.api, "expand", shorturl=name), 404, "link_deleted")


def test_only_the_operator_sees_an_address(api, tenant):
    code = json_of(ask(tenant.api, "shorturl", url=URL))["url"]["keyword"]
    assert [json_of(ask(each, "url-stats", shorturl=code))["link"]["ip"]
            for each in (tenant.api, api)] == ["", "127.0.0.1"]


def test_the_host_picks_the_domain(api, tenant):
    host = {"Host": tenant.add_domain()}
    made = json_of(ask(tenant.api, "shorturl", headers=host, url=URL, keyword="sale"))
    assert made["shorturl"] == f"https://{host['Host']}/sale"
    assert json_of(ask(tenant.api, "expand", headers=host, shorturl="sale"))["longurl"] == URL
    assert json_of(ask(tenant.api, "expand", shorturl=made["shorturl"]))["longurl"] == URL
    assert_failure(ask(make_tenant(api).api, "shorturl", headers=host, url=URL), 404, "not_found")


def test_yourls_stats_come_in_each_order(tenant):
    assert codes_in(tenant.api, limit=5) == []
    few, many, none = (tenant.api.create()["short_code"] for _ in range(3))
    add_clicks(tenant, few, 1)
    add_clicks(tenant, many, 3)
    assert codes_in(tenant.api, limit=5000) == [many, few, none]
    assert codes_in(tenant.api, limit=2, filter="bottom") == [none, few]
    assert codes_in(tenant.api, limit=1, start=1, filter="last") == [many]
    assert sorted(codes_in(tenant.api, limit=3, filter="rand")) == sorted([many, few, none])
    assert json_of(ask(tenant.api, "stats"))["stats"] == {"total_links": 3, "total_clicks": 4}


def test_the_top_reaches_beyond_the_newest_thousand(api, tenant):
    old, deleted = (tenant.api.create()["short_code"] for _ in range(2))
    add_clicks(tenant, old, 1)
    add_clicks(tenant, deleted, 2)
    tenant.api.delete(deleted)
    json_of(api.post("/api/v1/shorten/bulk",
                     json={"tenant_id": tenant.id, "links": [{"long_url": URL}] * 1000}))
    assert codes_in(tenant.api, limit=1) == [old]
    assert "1000" in assert_failure(ask(tenant.api, "stats", start=1000, limit=1), 400,
                                    "invalid_field")


def test_refusals_have_the_codes_of_yourls_and_make_nothing(api, tenant):
    taken, alias = api.create()["short_code"], unique()
    for parameters, status, code, cause in [
        ({"url": ""}, 400, "nourl", "url is required"),
        ({"url": "javascript:alert(1)"}, 400, "nourl", "javascript"),
        ({"url": f"https://sho.rt/{alias}", "keyword": alias}, 400, "noloop", "loop"),
        ({"keyword": taken}, 400, "keyword", ""), ({"keyword": "api"}, 400, "keyword", "reserved"),
        ({"title": "a\0b"}, 400, "invalid_field", "title"),
        ({"title": b"\xff"}, 400, "bad_request", "UTF-8"),
        ({"format": "jsonp", "callback": "f"}, 400, "invalid_field", "JSONP"),
        ({"timestamp": 1}, 403, "invalid_key", "signature=KEY"),
        ({"signature": ""}, 403, "key_required", "signature"),
        ({"tenant_id": "default"}, 404, "not_found", "tenant"),
    ]:
        reply = ask(tenant.api, "shorturl", **{"url": URL} | parameters)
        assert cause in assert_failure(reply, status, code)
    assert_failure(ask(tenant.api, "delete"), 400, "invalid_field")
    assert ask(tenant.api, "shorturl", method="HEAD", url=URL).status == 400
    assert_failure(tenant.api.post(PATH + "?format=json", body=b"x" * 70000), 413, "too_large")
    assert not list_all(tenant.api, "links")


@pytest.mark.parametrize("action, scopes", {
    "shorturl": ["links:write"], "expand": ["links:read"], "db-stats": ["stats:read"],
    "url-stats": ["links:read", "stats:read"], "stats": ["links:read", "stats:read"],
    "version": []}.items())
def test_an_action_needs_its_scopes_and_a_live_key(tenant, action, scopes):
    parameters = {"url": URL, "shorturl": tenant.api.create()["short_code"], "limit": 1}
    for scope in scopes:
        reply = ask(tenant.api_with(*set(SCOPES) - {scope}), action, **parameters)
        assert scope in assert_failure(reply, 403, "missing_scope")
    key = make_key(tenant.api, scopes or ["audit:read"])
    client = tenant.api.with_key(key["key"])
    assert json_of(ask(client, action, **parameters))["statusCode"] == "200"
    revoke_key(tenant.api, key["key_id"])
    assert_failure(ask(client, action, **parameters), 403, "invalid_key")


def test_takedowns_apply_to_yourls_requests(api, tenant):
    host, code = unique_domain(), tenant.api.create(URL)["short_code"]
    json_of(api.post("/api/v1/revocations", json={"host": host, "reason": "malware"}), 201)
    assert_failure(ask(tenant.api, "shorturl", url=f"https://{host}/"), 400, "nourl")
    tenant.edit(suspended=True)
    assert_failure(ask(tenant.api, "shorturl", url=URL), 403, "tenant_suspended")
    assert_failure(ask(tenant.api, "shorturl"), 403, "tenant_suspended")
    assert json_of(ask(tenant.api, "expand", "POST", shorturl=code))["longurl"] == URL


def test_limits_apply_and_no_key_reaches_the_log(sandbox):
    server = Serve(sandbox, shards=1, log_level="debug", limit_key_creates=2,
                   limit_failed_auth=1).start()
    api = make_tenant(server.api, link_quota=1).api
    json_of(ask(api, "shorturl", url=URL))
    assert_failure(ask(api, "shorturl", url=URL), 403, "quota_exceeded")
    reply = ask(api, "shorturl", url=URL)
    assert_failure(reply, 429, "rate_limited")
    assert int(reply.headers["Retry-After"]) > 0
    mistyped = api.with_key(api.key + "x")
    replies = [ask(mistyped, "version"), ask(mistyped, "version"), ask(api, "version", "PUT"),
               ask(api, "version", "TRACE"), ask(api, "version", title="x" * 20000)]
    assert [reply.status for reply in replies] == [403, 429, 405, 405, 400]
    server.stop()
    [log] = [log for _, log in sandbox.logs()]
    assert log and not [text for text in [log, *(each.text for each in replies)]
                        if api.key[-20:] in text]
