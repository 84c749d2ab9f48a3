"""Custom domains: claims, proof through DNS, namespaces, and changing hands."""
from urllib.parse import quote

import pytest

from harness import Serve, assert_problem, assert_redirect, eventually, unique
from harness.accounts import audit_of, json_of, list_all, make_tenant, unique_domain, visit_at
from harness.dns import Resolver

BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"


@pytest.fixture
def resolver(sandbox):
    with Resolver(sandbox) as resolver:
        yield resolver


@pytest.fixture
def proving(deploy, resolver):
    """A deployment that asks the test's resolver."""
    return deploy(dns_resolver=resolver.address)


def path_of(name):
    return f"/api/v1/domains/{quote(name)}"


def claim(api, name, **fields):
    return json_of(api.post("/api/v1/domains", json={"domain": name, **fields}), 201)


def verify(api, name, **options):
    return api.post(path_of(name) + "/verify", **options)


def edit(api, name, **fields):
    return api.request("PATCH", path_of(name), json=fields)


def delete(api, name, **query):
    assert api.request("DELETE", path_of(name), query=query).status == 204


def prove(tenant, name, resolver):
    resolver.publish(claim(tenant.api, name)["verification"])
    assert json_of(verify(tenant.api, name))["verified"]


def click(api, host, code):
    assert api.visit(code, headers={"Host": host, "User-Agent": BROWSER}).status == 302


def test_a_claim_serves_nothing_until_its_record_is_published(proving, resolver):
    tenant, name = make_tenant(proving.api), "go.example"
    default = tenant.api.create(custom_alias="sale")
    domain = claim(tenant.api, name, root_url="https://example.com/home",
                   not_found_url="https://example.com/lost")
    assert (domain["verified"], domain["verified_at"]) == (False, None)
    assert_problem(tenant.api.shorten("https://example.com/", domain=name), 400,
                   "domain_unverified", "domain")
    assert_redirect(visit_at(tenant.api, name, "sale"), default["long_url"])
    assert visit_at(tenant.api, name).location is None
    assert visit_at(tenant.api, name, "nothing").status == 404

    record = domain["verification"]
    for wrong in ([], [record | {"value": record["value"] + "x"}], [record | {"name": name}]):
        resolver.publish(*wrong)
        detail = assert_problem(verify(tenant.api, name), 409, "verification_failed")["detail"]
        assert record["name"] in detail and record["value"] in detail

    resolver.publish(record | {"value": "another=1"}, record, record | {"value": "another=2"})
    verified = json_of(verify(tenant.api, name))
    assert verified["verified"] and verified["verified_at"]
    assert list_all(tenant.api, "domains") == [verified]
    assert_redirect(visit_at(tenant.api, name, "sale"), "https://example.com/lost")
    link = tenant.api.create(domain=name, custom_alias="sale")
    assert link["short_url"] == f"http://go.example:{tenant.api.port}/sale"
    assert_redirect(visit_at(tenant.api, name, "sale"), link["long_url"])
    assert [entry["action"] for entry in audit_of(tenant.api, domain=name)] == [
        "link.create", "domain.verify", "domain.create"]


def test_a_claim_cannot_block_the_true_owner_or_use_their_record(proving, resolver):
    squatter, owner, name = make_tenant(proving.api), make_tenant(proving.api), "go.example"
    claimed = claim(squatter.api, name)
    prove(owner, name, resolver)
    assert_problem(verify(squatter.api, name), 409, "verification_failed")
    assert json_of(squatter.api.get(path_of(name))) == claimed
    assert_problem(squatter.api.shorten("https://example.com/", domain=name), 400)
    link = owner.api.create(domain=name)
    delete(squatter.api, name)
    assert_redirect(visit_at(owner.api, name, link["short_code"]), link["long_url"])


def test_whoever_proves_a_domain_takes_it_and_sees_nothing_of_its_past(proving, resolver):
    old, new, name = make_tenant(proving.api), make_tenant(proving.api), "go.example"
    prove(old, name, resolver)
    first_proof = json_of(edit(old.api, name, root_url="https://example.com/old"))["verification"]
    for code in ("live", "gone"):
        old.api.create(domain=name, custom_alias=code)
        click(old.api, name, code)
    assert old.api.delete("gone", domain=name).status == 204

    prove(new, name, resolver)
    assert visit_at(new.api, name).status == 404
    refusals = set()
    for code in ("live", "gone"):
        assert visit_at(new.api, name, code).status == 410
        for reply in (new.api.link(code, domain=name), new.api.stats(code, domain=name),
                      new.api.delete(code, domain=name)):
            assert_problem(reply, 404)
        assert audit_of(new.api, domain=name, code=code) == []
        reply = new.api.shorten("https://example.com/", domain=name, custom_alias=code.upper())
        refusals.add(assert_problem(reply, 409, "alias_retired")["detail"][len('"live"'):])
    assert len(refusals) == 1
    assert list_all(new.api, "links", domain=name) == []
    assert [entry["action"] for entry in audit_of(new.api, domain=name)] == [
        "domain.verify", "domain.create"]
    link = new.api.create(domain=name, custom_alias="fresh")
    assert_redirect(visit_at(new.api, name, "fresh"), link["long_url"])

    assert list_all(old.api, "domains") == []
    assert_problem(old.api.shorten("https://example.com/", domain=name), 404, field="domain")
    assert_problem(old.api.link("fresh", domain=name), 404)
    eventually(lambda: json_of(old.api.stats("live", domain=name))["human_clicks"] == 1)
    lost = audit_of(old.api)[0]
    assert (lost["action"], lost["actor"], lost["after"]) == ("domain.lose", "system", None)
    assert new.id not in str(lost)

    # A record that was left behind proves no later claim.
    resolver.publish(first_proof)
    claim(old.api, name)
    assert_problem(verify(old.api, name), 409, "verification_failed")


def test_a_resolver_that_is_down_is_not_a_failed_proof(proving, resolver):
    tenant = make_tenant(proving.api)
    domain = claim(tenant.api, "go.example")
    assert "--dns-resolver" in assert_problem(verify(tenant.api, "go.example"), 503)["detail"]
    assert list_all(tenant.api, "domains") == [domain]
    resolver.publish(domain["verification"])
    assert json_of(verify(tenant.api, "go.example"))["verified"]


def test_an_international_domain_is_verified_and_served_as_punycode(proving, resolver):
    tenant = make_tenant(proving.api)
    prove(tenant, "Bücher.example", resolver)
    link = tenant.api.create(domain="BÜCHER.example.")
    assert link["domain"] == "xn--bcher-kva.example"
    assert_redirect(visit_at(tenant.api, link["domain"], link["short_code"]), link["long_url"])
    assert json_of(tenant.api.link(link["short_code"], domain="bücher.example")) == link
    assert_problem(tenant.api.post("/api/v1/domains", json={"domain": link["domain"]}), 409)


def test_two_tenants_have_the_same_alias_on_their_own_domains(api):
    tenants = [make_tenant(api), make_tenant(api)]
    (a, b), (at_a, at_b) = [each.api for each in tenants], [each.add_domain() for each in tenants]
    a.create("https://example.com/a", domain=at_a, custom_alias="sale")
    b.create("https://example.com/b", domain=at_b, custom_alias="sale")
    for host in (at_a, at_a, at_a, at_b):
        click(api, host, "sale")
    eventually(lambda: [json_of(each.stats("sale", domain=host))["human_clicks"]
                        for each, host in ((a, at_a), (b, at_b))] == [3, 1])

    json_of(a.request("PATCH", a.link_path("sale"), query={"domain": at_a},
                      json={"long_url": "https://example.com/a2"}))
    assert_redirect(visit_at(api, at_a, "sale"), "https://example.com/a2")
    assert_redirect(visit_at(api, at_b, "sale"), "https://example.com/b")
    assert a.delete("sale", domain=at_a).status == 204
    assert visit_at(api, at_a, "sale").status == 410
    assert_redirect(visit_at(api, at_b, "sale"), "https://example.com/b")


def test_a_host_in_another_spelling_is_the_same_domain(api):
    tenant = make_tenant(api)
    name = tenant.add_domain()
    link = tenant.api.create(domain=name.upper())
    for host in (name.title(), f"{name.upper()}:8080", f"{name}.", f"{name}.:443",
                 f"www.{name}", f"WWW.{name.title()}.:8080"):
        assert_redirect(visit_at(api, host, link["short_code"]), link["long_url"])
    for host in (f"www.www.{name}", f"www{name}", f"m.{name}", "sho.rt"):
        assert visit_at(api, host, link["short_code"]).status == 404


def test_a_www_name_stands_for_its_domain_until_it_is_verified_itself(api):
    tenant, other, code = make_tenant(api), make_tenant(api), unique()
    name = tenant.add_domain()
    www = other.add_domain(f"www.{name}", verified=False)
    api.create(custom_alias=code)
    assert visit_at(api, www, code).status == 404
    # The www name may be the owner's real site, so a link that leads there is no loop.
    link = tenant.api.create(f"https://{www}/{code}", domain=name, custom_alias=code)
    assert_redirect(visit_at(api, www, code), link["long_url"])
    assert api.post("/api/v1/reports", json={"short_url": f"https://{www}/{code}"}).status == 201
    assert len(list_all(api, "decisions", "abuse-decisions", domain=name, code=code)) == 1
    query = {"action": "expand", "format": "simple", "shorturl": code}
    assert tenant.api.get("/yourls-api.php", query=query,
                          headers={"Host": www}).text == link["long_url"]
    assert [api.get("/-/tls/ask", query={"domain": host}).status for host in (
        www, "www.sho.rt", f"www.{www}", f"www.{unique_domain()}", "")] == [200, 200, 404, 404, 404]

    json_of(edit(tenant.api, name, root_url=f"https://{www}/"))
    assert [visit_at(api, host).status for host in (name, www)] == [302, 404]

    json_of(api.request("PATCH", path_of(www), json={"verified": True},
                        query={"tenant_id": other.id}))
    own = other.api.create(domain=www, custom_alias=code)
    assert_redirect(visit_at(api, www, code), own["long_url"])
    assert other.api.request("DELETE", path_of(www)).status == 204
    assert visit_at(api, www, code).status == 410


def test_no_tenant_takes_over_a_default_domain_that_is_a_www_name(sandbox):
    api = Serve(sandbox, shards=1, base_url="https://www.sho.example").start().api
    make_tenant(api).add_domain("sho.example")
    link = api.create()
    assert_redirect(visit_at(api, "www.sho.example", link["short_code"]), link["long_url"])


def test_a_domain_redirects_its_root_and_its_unknown_codes(api):
    tenant = make_tenant(api)
    name, other = tenant.add_domain(), tenant.add_domain()
    shown = json_of(edit(tenant.api, name, root_url="example.com/home",
                         not_found_url="https://example.com/not found"))
    assert_redirect(visit_at(api, name), "https://example.com/home")
    reply = visit_at(api, name, "nothing")
    assert_redirect(reply, "https://example.com/not%20found")
    assert reply.headers["Cache-Control"] == "no-store"
    assert [visit_at(api, other, code).status for code in ("", "nothing")] == [404, 404]

    json_of(tenant.api.request("PATCH", path_of(name), json=shown | {"not_found_url": None}))
    assert [visit_at(api, name, code).status for code in ("", "nothing")] == [302, 404]
    for field, url, code in [("root_url", f"https://{name}", "redirect_loop"),
                             ("not_found_url", f"https://{name}/404", "redirect_loop"),
                             ("root_url", "javascript:alert(1)", "invalid_url"),
                             ("domain", unique_domain(), "invalid_field"),
                             ("verified", False, "invalid_field")]:
        assert_problem(edit(tenant.api, name, **{field: url}), 400, code, field)


def test_a_deleted_domain_never_falls_back(deploy):
    deployment = deploy()
    tenant, heir = make_tenant(deployment.api), make_tenant(deployment.api)
    name = tenant.add_domain(root_url="https://example.com/", not_found_url="https://example.com/")
    tenant.api.create(custom_alias="default-only")
    tenant.api.create(domain=name, custom_alias="own")
    click(tenant.api, name, "own")

    def statuses():
        return [visit_at(tenant.api, name, code).status for code in ("own", "default-only", "")]

    delete(tenant.api, name)
    assert statuses() == [410, 404, 404]
    claim(heir.api, name)
    delete(heir.api, name)
    deployment.restart()
    assert statuses() == [410, 404, 404]
    assert_problem(tenant.api.get(path_of(name)), 404)
    heir.add_domain(name)
    assert statuses() == [410, 404, 404]


def test_only_the_operator_vouches_and_never_against_an_owner(api):
    owner, other = make_tenant(api), make_tenant(api)
    name = unique_domain()
    assert_problem(owner.api.post("/api/v1/domains", json={"domain": name, "verified": True}), 403)
    for tenant in (owner, other):
        claim(tenant.api, name)
    assert_problem(edit(owner.api, name, verified=True), 403, "operator_only", "verified")
    assert_problem(edit(api, name, verified=True), 400, field="tenant_id")
    assert json_of(edit(api, name, verified=True, tenant_id=owner.id))["tenant_id"] == owner.id
    assert_problem(edit(api, name, verified=True, tenant_id=other.id), 409, "domain_taken")
    assert json_of(api.get(path_of(name)))["tenant_id"] == owner.id


def test_the_operators_own_claim_comes_before_anothers_domain(api):
    owner = make_tenant(api)
    name = owner.add_domain()
    assert claim(api, name) == json_of(api.get(path_of(name)))
    delete(api, name)
    assert json_of(owner.api.get(path_of(name)))["verified"]


@pytest.mark.parametrize("name", [
    "", "example", "https://go.example", "go.example/x", "go.example:8080", "*.go.example",
    "a b.example", "a..example", "192.0.2.1", "[2001:db8::1]", "a" * 64 + ".example", 7])
def test_what_is_no_domain_is_refused(api, name):
    assert_problem(api.post("/api/v1/domains", json={"domain": name}), 400, field="domain")


@pytest.mark.parametrize("name", ["sho.rt", "SHO.RT.", " sho.rt ", "ｓho.rt"])
def test_the_default_domain_in_any_spelling_is_no_custom_one(api, name):
    assert_problem(api.post("/api/v1/domains", json={"domain": name}), 409, "domain_taken")
    assert api.create(domain=name, custom_alias=unique())["domain"] is None


def test_domains_and_claims_are_listed_together_newest_first(api):
    tenant = make_tenant(api)
    names = [tenant.add_domain(verified=number % 2 == 0) for number in range(7)]
    assert [each["domain"] for each in list_all(tenant.api, "domains", limit=2)] == names[::-1]
