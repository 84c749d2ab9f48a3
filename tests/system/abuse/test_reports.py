"""The preview page, visitors' reports, and what a reviewer makes of them."""
from urllib.parse import quote, urlencode

from harness import Serve, assert_leads, assert_problem, unique
from harness.abuse import await_decision, decisions_of, report, review, revoke, status_of
from harness.accounts import audit_of, json_of, make_tenant
from harness.links import IPHONE, edit, follow, new_url, rule, stats_with


def preview(api, link, method="GET", **options):
    return api.request(method, f"/{quote(link['short_code'])}+", keyed=False, **options)


def send_form(api, link, reason, **options):
    return preview(api, link, "POST", body=urlencode({"reason": reason}), **options)


def test_the_preview_shows_every_destination_as_text_and_is_no_click(api):
    elsewhere = new_url()
    link = api.create("https://bücher.example/?a=1&lt;b='", custom_alias=unique("é/x"),
                      rules=[rule("os", "android", elsewhere)])
    page = preview(api, link, headers={"User-Agent": IPHONE})
    assert page.status == 200 and page.headers["Cache-Control"] == "no-store"
    assert "<strong>xn--bcher-kva.example</strong>" in page.text and elsewhere in page.text
    assert "a=1&#38;lt;b=" in page.text and "<form" in page.text
    assert f'href="/{quote(link["short_code"])}"' in page.text
    follow(api, link, {"User-Agent": IPHONE})
    stats_with(api, link, 1)
    assert preview(api, link, "DELETE").status == 405


def test_the_preview_keeps_what_a_visitor_may_not_know(api):
    locked = api.create(password="sesame", rules=[rule("os", "ios", new_url())])
    page = preview(api, locked)
    assert page.status == 200 and "example.com" not in page.text and "<form" in page.text
    assert preview(api, api.create(not_before="2099-01-01")).status == 404
    assert preview(api, edit(api, api.create(), state="disabled")).status == 410
    assert preview(api, {"short_code": unique()}).status == 404


def test_a_link_that_is_not_active_yet_gets_every_answer_of_an_unknown_code(api):
    def answers(link):
        replies = [report(api, link), send_form(api, link, "spam"), preview(api, link),
                   api.post("/api/v1/reports", json={"short_url": link["short_url"]}),
                   api.get("/" + link["short_code"]), api.visit(link["short_code"], "HEAD"),
                   api.post("/" + link["short_code"], body="password=sesame")]
        return [(reply.status, reply.body, {name: value for name, value in reply.headers.items()
                                            if name not in ("Date", "X-Request-Id")})
                for reply in replies]

    code = unique()
    unknown = answers({"short_code": code, "short_url": f"https://sho.rt/{code}"})
    assert {status for status, _, _ in unknown} == {404}
    plain, locked, disabled, revoked = (api.create(not_before="2099-01-01", **fields)
                                        for fields in ({}, {"password": "sesame"}, {}, {}))
    edit(api, disabled, state="disabled"), revoke(api, revoked)
    for link in plain, locked, disabled, revoked:
        assert answers(link) == unknown
        assert not decisions_of(api, link)


def test_reports_wait_for_a_reviewer_whose_verdict_stands(api):
    tenant = make_tenant(api)
    link = tenant.api.create()
    assert report(api, link).status == 201
    assert api.post("/api/v1/reports", json={"short_url": link["short_url"]},
                    keyed=False).status == 201
    assert "Thank you" in send_form(api, link, "A secret\r\nof mine").text
    decision = await_decision(api, link)
    assert decision.items() >= {"feed": "report", "verdict": "pending", "reports": 3,
                                "note": "A secret of mine", "reviewer": None}.items()
    assert_leads(api, link)

    assert json_of(review(api, decision, "revoked"))["reviewer"] == "admin"
    assert status_of(api, link) == 410
    assert json_of(review(api, decision, "cleared"))["decided_at"] and assert_leads(api, link)
    assert report(api, link).status == 201
    assert not decisions_of(api, link, verdict="pending")
    assert await_decision(api, link, verdict="cleared")["reports"] == 4

    entries = audit_of(tenant.api, code=link["short_code"])
    assert [(each["action"], each["after"]["verdict"]) for each in entries
            if each["action"].startswith("abuse")] == [
        ("abuse.review", "cleared"), ("abuse.review", "revoked"), ("abuse.flag", "pending")]
    assert "secret" not in str(entries)


def test_a_link_on_a_custom_domain_can_be_reported(api):
    tenant = make_tenant(api)
    domain = tenant.add_domain()
    link = tenant.api.create(domain=domain)
    assert send_form(api, link, "spam", headers={"Host": domain}).status == 200
    for name in {"short_url": link["short_url"]}, {"domain": domain, "code": link["short_code"]}:
        assert api.post("/api/v1/reports", json=name, keyed=False).status == 201
    assert await_decision(api, link, domain=domain)["reports"] == 3


def test_clearing_a_report_leaves_a_revocation_for_another_cause(api):
    link, deleted = api.create(), api.create()
    report(api, link), report(api, deleted), revoke(api, link, "legal")
    assert api.delete(deleted["short_code"]).status == 204
    for verdict in "revoked", "cleared":
        for each in link, deleted:
            assert json_of(review(api, await_decision(api, each), verdict))["verdict"] == verdict
        assert status_of(api, link) == 451


def test_a_reason_may_be_as_long_as_the_form_allows_in_any_script(api):
    link = api.create()
    assert 'maxlength="500"' in preview(api, link).text
    # A browser counts a line break as one character, and sends it as two.
    assert send_form(api, link, "語語語語\r\n" * 99 + "語" * 5).status == 200
    assert report(api, link, "ж" * 500).status == 201
    assert await_decision(api, link)["note"] == "ж" * 500
    assert "501 characters" in assert_problem(report(api, link, "ж" * 501), 400)["detail"]


def test_bad_reports_and_verdicts_are_refused(api):
    link = api.create()
    assert_problem(report(api, {"short_code": unique()}), 404, "not_found")
    assert_problem(report(api, link, "x" * 501), 400, "invalid_field", "reason")
    assert_problem(report(api, link, "\x1b[2J"), 400, "invalid_field", "reason")
    assert_problem(api.post("/api/v1/reports", json={}), 400, "invalid_field", "code")
    assert_problem(api.post("/api/v1/reports", json={"short_url": new_url()}), 404,
                   field="short_url")
    assert send_form(api, link, b"\xff\x00").status == 400
    assert not decisions_of(api, link)
    report(api, link)
    assert_problem(review(api, await_decision(api, link), "blocked"), 400, field="verdict")
    for made_up in "x", "gA", await_decision(api, link)["decision_id"][:-2]:
        assert_problem(review(api, {"decision_id": made_up}, "cleared"), 404)
    assert_problem(api.get("/api/v1/abuse-decisions?verdict=guilty"), 400, field="verdict")


def test_an_address_may_send_only_so_many_reports(sandbox):
    api = Serve(sandbox, shards=1, limit_reports=2, guests="local").start().api
    link = api.create()
    assert report(api, link).status == 201 and send_form(api, link, "spam").status == 200
    assert_problem(report(api, link), 429, "rate_limited")
    refused = send_form(api, link, "spam")
    assert refused.status == 429 and int(refused.headers["Retry-After"]) > 0
    metrics = api.metrics()
    assert metrics.total("abuse_reports_total") == 2 and assert_leads(api, link)
    assert metrics.total("rate_limited_total", limit="reports") == 2

    assert api.request("PATCH", "/api/v1/tenants/guest", json={"suspended": True}).status == 200
    assert_problem(api.with_key(None).shorten(new_url()), 403, "tenant_suspended")
