"""A link as people have it in hand, in every field and filter that takes one; and its short URL."""
from urllib.parse import quote, urlsplit

import pytest

from harness import Serve, assert_problem, eventually, unique
from harness.abuse import await_settled
from harness.accounts import audit_of, json_of, list_all, make_tenant, visit_at
from harness.cli import Cli
from harness.clicks import add_clicks


def urls_of(links):
    return [link["short_url"] for link in links]


def revoke(api, **name):
    return json_of(api.post("/api/v1/revocations", json=name | {"reason": "spam"}), 201)


def test_every_spelling_finds_the_link(api):
    tenant, host = make_tenant(api), f"{unique('bücher')}.example"
    own, domain, code = tenant.api, tenant.add_domain(host), unique("v1.2/café")
    plain, custom = (own.create(custom_alias=code, domain=each) for each in (None, domain))
    spellings = [(plain, text) for text in (
        plain["short_url"], f" <HTTP://WWW.Sho.rt:8080/{code}/?utm_source=a#b> ", f"sho.rt/{code}+",
        f"127.0.0.1:{api.port}/{code}")] + [(custom, text) for text in (
            custom["short_url"], f"{host}/{code}", f"www.{domain.upper()}./{quote(code)}?a=b")]
    for link, text in spellings:
        assert json_of(own.link(text)) == link, text
        assert urls_of(list_all(own, "links", q=text)) == [link["short_url"]], text
        assert [each["domain"] for each in audit_of(own, code=text)] == [link["domain"]], text
        expanded = own.get("/yourls-api.php", query={
            "action": "expand", "shorturl": text, "format": "json", "signature": own.key})
        assert json_of(expanded)["shorturl"] == link["short_url"], text
    assert json_of(own.link(f"/{quote(code)}+")) == plain
    assert urls_of(list_all(own, "links", q=quote(code))) == urls_of([custom, plain])

    for text in f"https://other.example/{code}", f"other.example/{code}", "https://sho.rt/":
        assert_problem(own.link(text), 404, "not_found")
        assert list_all(own, "links", q=text) == audit_of(own, code=text) == []
    assert_problem(own.link(custom["short_url"], domain="sho.rt"), 400, "invalid_field", "domain")
    stranger = make_tenant(api).api
    assert_problem(stranger.link(custom["short_url"]), 404, "not_found")
    assert list_all(stranger, "links", q=plain["short_url"]) == []
    assert audit_of(stranger, code=plain["short_url"]) == audit_of(stranger, code=code) == []


def test_a_search_for_a_short_url_keeps_its_text_and_the_other_filters(api):
    own = make_tenant(api).api
    link = own.create(tags=["print"])
    url = link["short_url"]
    onward = own.create(url)
    own.create(custom_alias=link["short_code"] + "x")
    assert urls_of(list_all(own, "links", q=url, limit=1)) == urls_of([onward, link])
    assert urls_of(list_all(own, "links", q=url, tag="print")) == [url]
    assert list_all(own, "links", q=url, state="disabled") == []
    assert list_all(own, "links", q=f"sho.rt/{link['short_code'].swapcase()}+") == []


def test_clicks_reports_and_revocations_take_a_short_url(api):
    tenant = make_tenant(api)
    domain, code = tenant.add_domain(), unique("Café")
    link = tenant.api.create(custom_alias=code, domain=domain)
    text = f"{domain}/{code.lower()}"
    add_clicks(tenant, code, 1, domain=domain)
    assert json_of(tenant.api.stats(text))["human_clicks"] == 1
    assert json_of(tenant.api.get("/api/v1/clicks", query={"code": text}))["code"] == code
    for name in {"short_url": text}, {"code": link["short_url"] + "+"}:
        assert api.post("/api/v1/reports", json=name, keyed=False).status == 201
    [decision] = list_all(api, "decisions", "abuse-decisions", code=text)
    assert decision["reports"] == 2
    assert revoke(api, code=link["short_url"])["domain"] == domain
    assert visit_at(api, domain, code).status == 410
    assert api.request("DELETE", f"/api/v1/revocations/{quote(text, safe='')}").status == 204
    assert visit_at(api, domain, code).status == 302


def test_an_alias_that_looks_like_a_short_url_stays_itself_and_shields_nothing(api):
    tenant = make_tenant(api)
    own, domain = tenant.api, tenant.add_domain()
    text = f"{domain}/sale"
    link, decoy = own.create(custom_alias="sale", domain=domain), own.create(custom_alias=text)
    assert json_of(own.link(text)) == json_of(own.link(f"sho.rt/{text}")) == decoy
    assert json_of(own.link(f"https://{text}")) == link
    revoked = revoke(api, short_url=text)
    assert (revoked["domain"], revoked["code"]) == (domain, "sale")
    assert [own.delete(text).status for _ in range(2)] == [204, 410]
    assert json_of(own.link("sale", domain=domain))["state"] == "revoked"


def test_the_audits_code_filter_finds_custom_domains_and_lifts(api):
    tenant = make_tenant(api)
    own, domain, code = tenant.api, tenant.add_domain(), unique()
    link = own.create(custom_alias=code, domain=domain)
    for rounds, title in enumerate("ab", 1):
        revoke(api, code=code, domain=domain)
        await_settled(api, link)
        json_of(own.request("PATCH", own.link_path(link["short_url"]), json={"title": title}))
        assert api.request("DELETE", f"/api/v1/revocations/{code}?domain={domain}").status == 204
        eventually(lambda: len(audit_of(own, action="revocation.apply")) == 2 * rounds)
    own.create(custom_alias=code + "x", domain=domain)
    entries = [each for each in audit_of(own) if each["subject_code"] == code]
    lifts = [each for each in entries if each["action"] == "revocation.lift"]
    assert len(lifts) == 2
    for text in code, link["short_url"]:
        for limit in 1, 3, 50:
            assert audit_of(own, code=text, limit=limit) == entries
        assert audit_of(own, code=text, action="revocation.lift") == lifts
    own.create(custom_alias=code)
    assert [each["domain"] for each in audit_of(own, code=code)] == [None]
    assert audit_of(own, code=code, domain="*")[1:] == entries


def test_commands_take_any_spelling_and_show_an_alias_as_typed(shared, tmp_path):
    tenant = make_tenant(shared.api)
    cli, domain = Cli.with_key(tmp_path, tenant.api), tenant.add_domain()
    made = cli.run("shorten", "https://example.com/", "--alias", "café", "--domain", domain)
    assert made.stdout == f"https://{domain}/caf%C3%A9\n"
    text, shown = f"www.{domain}/café+", f"https://{domain}/café"
    assert [row["SHORT URL"] for row in cli.table("links", "--search", text)] == [shown]
    for words in "links show", "links edit --title a", "qr":
        assert f"{shown}\n" in cli.run(*words.split(), text).stdout
    assert cli.json("links", "show", text)["short_url"] == made.stdout.strip()
    cli.run("stats", text)
    Cli.of(shared).run("revoke", "link", text, "--reason", "spam")
    await_settled(shared.api, {"domain": domain, "short_code": "café"})
    Cli.of(shared).run("revoke", "lift", text)
    assert "lifted: spam" in [row["CHANGE"] for row in cli.table("audit", "--code", text)]


@pytest.mark.parametrize("settings, origin", [
    ({}, "http://go.example:{port}"),
    ({"trusted_proxy": "127.0.0.1"}, "http://go.example"),
    ({"trusted_proxy": "127.0.0.1", "base_url": "https://sho.rt:8443"}, "https://go.example:8443")])
def test_a_custom_domain_has_the_port_that_visitors_use(sandbox, settings, origin):
    api = Serve(sandbox, **settings).start().api
    tenant = make_tenant(api)
    link = tenant.api.create(custom_alias="sale", domain=tenant.add_domain("go.example"))
    assert link["short_url"] == origin.format(port=api.port) + "/sale"
    assert visit_at(api, urlsplit(link["short_url"]).netloc, "sale").location == link["long_url"]
    rows = f"short_url,long_url\n{link['short_url']}2,https://example.com/\n"
    json_of(tenant.api.post("/api/v1/imports", body=rows))
    assert tenant.api.link("sale2", domain="go.example").status == 200
