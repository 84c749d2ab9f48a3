"""Links as people paste and read them, and what the history and the audit log say."""
import pytest

from harness import eventually, unique
from harness.abuse import await_settled
from harness.accounts import audit_of, json_of, make_key, revoke_key

pytestmark = pytest.mark.xdist_group("dashboard")


def test_a_pasted_short_url_finds_its_link_and_an_alias_shows_as_typed(app, tenant):
    domain, url = tenant.add_domain(), "https://example.com/caf%C3%A9/%E2%80%AEa%2Fb"
    link = tenant.api.create(url, custom_alias="café", domain=domain)
    tenant.api.create(title="Another")
    app.go("/links")
    app.sees("Another", ".link-list")
    app.enter("Search links", link["short_url"] + "?utm_source=mail")
    eventually(lambda: "Another" not in app.text(".link-list"), "the search")
    app.sees("example.com/café/%E2%80%AEa%2Fb", ".link-list")
    app.click(f"{domain}/café")
    app.sees(f"{domain}/café", "h1")


def test_a_link_is_revoked_by_its_short_url(app, tenant):
    domain, code = tenant.add_domain(), unique("café")
    link = tenant.api.create(custom_alias=code, domain=domain)
    app.sign_in(app.operator)
    app.go("/revocations")
    app.click("Revoke a link")
    app.enter("Link", link["short_url"])
    app.enter("Reason", "spam")
    app.click("Revoke")
    app.sees(f"{domain}/{code}", "table")
    eventually(lambda: json_of(tenant.api.link(code, domain=domain))["state"] == "revoked")
    app.click("Lift")
    app.click("Lift it")
    app.sees("Nothing is revoked")


def edit(api, link, **fields):
    return json_of(api.request("PATCH", api.link_path(link["short_url"]), json=fields))


def test_the_history_and_the_audit_log_say_what_happened(app, tenant):
    own, domain = tenant.api, tenant.add_domain()
    link = own.create(custom_alias="café", domain=domain, expiry="2091-01-01T12:00:00Z")
    for fields in ({"password": "one"}, {"password": "two"}, {"password": None, "title": "Open"},
                   {"state": "disabled"}):
        edit(own, link, **fields)
    json_of(app.operator.post("/api/v1/revocations", json={
        "short_url": link["short_url"], "reason": "spam"}), 201)
    await_settled(app.operator, link)
    assert app.operator.request("DELETE", "/api/v1/revocations/caf%C3%A9",
                                query={"domain": domain}).status == 204
    eventually(lambda: len(audit_of(own, action="revocation.apply")) == 2)
    revoke_key(own, make_key(own, ["stats:read"], name="Printer")["key_id"])

    app.go(f"/links/café?domain={domain}")
    assert app.text(".timeline strong").splitlines() == [
        "Revocation lifted", "Link revoked", "Link disabled", "Link edited", "Password changed",
        "Password set", "Link made"]
    app.sees("Title: none → Open\nPassword: removed", ".timeline")
    app.sees("Expires: Jan 1, 2091, 12:00", ".timeline")

    app.go("/audit")
    app.sees("Key revoked\nPrinter", "tbody")
    app.sees("Scopes: See clicks", "tbody")
    app.enter("Link", link["short_url"])
    app.enter("Kind of change", "Revocation lifted")
    eventually(lambda: app.text("tbody .strong") == "Revocation lifted", "the filters")
    assert "action=revocation.lift" in app.driver.current_url
    app.go("/audit?code=café&action=revocation.lift")
    app.sees(f"Revocation lifted\n{domain}/café", "tbody")


def test_restoring_from_a_stale_page_does_not_overwrite_a_newer_destination(app, tenant):
    link = tenant.api.create()
    edit(tenant.api, link, long_url="https://example.com/second")
    app.go(f"/links/{link['short_code']}")
    newest = edit(tenant.api, link, long_url="https://example.com/third")["long_url"]
    app.click("Restore the earlier destination")
    app.click("Change the destination")
    app.sees(newest, ".conflict")
    app.click("Keep theirs",
              app.driver.find_element("css selector", "dialog:has(.conflict)"))
    app.sees(newest, ".link-head")
    assert json_of(tenant.api.link(link["short_code"]))["long_url"] == newest
