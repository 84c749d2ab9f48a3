"""Links as people paste and read them, and what the history and the audit log say."""
import pytest

from harness import eventually, unique
from harness.accounts import json_of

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
