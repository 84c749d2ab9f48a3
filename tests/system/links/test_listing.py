"""GET /links: filters, search, and cursors across shards."""
import random

import pytest

from harness import Split, assert_problem, at_once, create_expiring, eventually
from harness.accounts import json_of, list_all, make_key, make_tenant
from harness.cli import Cli
from harness.links import codes_of, create_all, edit, rule
from harness.transfer import exported_links


@pytest.fixture
def owner(api):
    return make_tenant(api)


def page_of(api, **query):
    return api.get("/api/v1/links", query=query)


def listed(api, **query):
    return codes_of(list_all(api, "links", **query))


def test_a_tenant_without_links_has_an_empty_list(owner):
    assert json_of(page_of(owner.api)) == {"links": [], "next_cursor": None}


def test_links_come_whole_and_newest_first(owner):
    links = [owner.api.create(title=f"No. {number}", tags=["a"]) for number in range(8)]
    shown = list_all(owner.api, "links")
    assert codes_of(shown) == codes_of(reversed(links))
    assert links[-1].items() <= shown[0].items()


def test_pages_are_full_and_the_last_has_no_cursor(owner):
    newest_first = codes_of(create_all(owner.api, [{}] * 60))[::-1]
    assert codes_of(json_of(page_of(owner.api))["links"]) == newest_first[:50]
    first = json_of(page_of(owner.api, limit=30))
    second = json_of(page_of(owner.api, limit=30, cursor=first["next_cursor"]))
    assert codes_of(first["links"]) == newest_first[:30]
    assert (codes_of(second["links"]), second["next_cursor"]) == (newest_first[30:], None)
    for limit in (1, 7, 59, 60, 1000):
        assert listed(owner.api, limit=limit) == newest_first


def test_the_largest_page_size_is_served(api, owner):
    links = create_all(owner.api, [{}] * 5)
    links += create_all(api, [{}] * 1000, tenant_id=owner.id)
    assert len(json_of(page_of(owner.api, limit=1000))["links"]) == 1000
    assert listed(api, limit=1000, tenant_id=owner.id) == codes_of(links)[::-1]


def test_a_page_of_huge_links_is_cut_short_and_the_rest_follows(owner):
    rules = [rule("query", f"k{n}", "https://example.com/".ljust(2048, "x")) for n in range(32)]
    links = sum((create_all(owner.api, [{"rules": rules}] * 50) for _ in range(3)), [])
    first = json_of(page_of(owner.api, limit=1000))
    assert 0 < len(first["links"]) < 150
    assert listed(owner.api, cursor=first["next_cursor"], limit=1000) == (
        codes_of(links)[::-1][len(first["links"]):])


def test_links_are_listed_by_tag(owner):
    both, sale, _, _ = create_all(owner.api, [
        {"tags": ["sale", "東京 2031"]}, {"tags": ["sale"]}, {"tags": ["sales", "Sale"]}, {}])
    assert listed(owner.api, tag="sale", limit=1) == codes_of([sale, both])
    assert listed(owner.api, tag="東京 2031") == codes_of([both])
    assert listed(owner.api, tag="sal") == []
    edit(owner.api, both, tags=["new"])
    assert owner.api.delete(sale["short_code"]).status == 204
    assert [listed(owner.api, tag=tag) for tag in ("sale", "new")] == [[], codes_of([both])]


def test_repeated_tags_must_all_match_in_lists_exports_and_commands(owner):
    tags = ["a", "Berlin, DE"]
    both, _, _, more = create_all(owner.api, [
        {"tags": tags}, {"tags": ["a", "Berlin"]}, {"tags": tags[1:]}, {"tags": ["c", *tags]}])
    for asked in tags, tags[::-1], ["", *tags, "a"]:
        assert listed(owner.api, tag=asked, limit=1) == codes_of([more, both])
    assert exported_links(owner.api, tag=tags).keys() == {both["short_code"], more["short_code"]}
    cli, flags = Cli.with_key(None, owner.api), ["--tag", tags[0], "--tag", tags[1]]
    assert cli.json("links", *flags)["links"] == list_all(owner.api, "links", tag=tags)
    assert len(cli.run("export", "--format", "ndjson", *flags).stdout.splitlines()) == 2
    for path in "links", "exports":
        for asked in ["a"] * 21, ["a", "x" * 65]:
            assert_problem(owner.api.get(f"/api/v1/{path}", query={"tag": asked}), 400, field="tag")


def test_links_are_listed_by_state(owner):
    api = owner.api
    expired, _ = create_expiring(api, 1, tags=["t"])
    active, disabled, deleted = create_all(api, [{"tags": ["t"]}] * 3)
    edit(api, disabled, state="disabled")
    assert api.delete(deleted["short_code"]).status == 204
    eventually(lambda: listed(api, state="expired") == codes_of([expired]), "the expiry")
    for tag in ("", "t"):
        assert listed(api, tag=tag) == codes_of([disabled, active, expired])
        for state, links in dict(active=[active], disabled=[disabled], expired=[expired],
                                 revoked=[]).items():
            assert listed(api, state=state, tag=tag) == codes_of(links)


def test_links_are_listed_by_domain(owner):
    domain = owner.add_domain()
    default, custom = create_all(owner.api, [{}, {"domain": domain}])
    assert listed(owner.api) == codes_of([custom, default])
    assert listed(owner.api, domain=domain.upper()) == codes_of([custom])
    assert listed(owner.api, domain="sho.rt") == codes_of([default])
    assert listed(owner.api, domain="other.example") == []


def test_links_are_listed_by_creator_whoever_edited_them_since(api, owner):
    key = make_key(owner.api)
    theirs, ours = api.with_key(key["key"]).create(), owner.api.create()
    operators = api.create(tenant_id=owner.id)
    edit(owner.api, theirs, title="Edited")
    for link in (theirs, ours, operators):
        assert listed(owner.api, created_by=link["created_by"]["key_id"]) == codes_of([link])
    assert theirs["created_by"] == {"key_id": key["key_id"], "name": key["name"]}


def test_the_lists_filters_combine(owner):
    domain = owner.add_domain()
    wanted = {"domain": domain, "tags": ["t"], "title": "Needle"}
    match, disabled, *_ = create_all(owner.api, [
        wanted, wanted, wanted | {"domain": None}, wanted | {"tags": []}, wanted | {"title": "x"}])
    edit(owner.api, disabled, state="disabled")
    assert listed(owner.api, domain=domain, tag="t", q="needle", state="active",
                  created_by=owner.key["key_id"]) == codes_of([match])


def test_search_finds_text_in_codes_destinations_and_titles(owner):
    domain = owner.add_domain()
    drafts = {
        "SpringSale": {"long_url": "https://example.com/1"},
        "title": {"long_url": "https://example.com/2", "title": "Große ÜBERSICHT, 100% neu"},
        "path": {"long_url": "https://example.com/Café/東京?q=a+b&c=d"},
        "space": {"long_url": "https://example.com/q3%20plan"},
        "host": {"long_url": "https://bücher.example/neu/é"},
        "latin1": {"long_url": "https://example.com/%E9t%E9%00/end"},
        "🎉": {"long_url": "https://example.com/3", "tags": ["hidden"]},
    }
    create_all(owner.api, [draft | {"custom_alias": alias, "domain": domain}
                           for alias, draft in drafts.items()])
    searches = {
        "ngsal": ["SpringSale"], " SPRINGSALE ": ["SpringSale"], "🎉": ["🎉"],
        "übersicht": ["title"], "U\u0308BERSICHT": ["title"], "GROSSE": ["title"],
        "100%": ["title"], "CAFÉ/東": ["path"], "caf%c3%a9": ["path"], "a+b&c": ["path"],
        "q3 plan": ["space"], "q3%20plan": ["space"], "%e9%00/END": ["latin1"],
        "https://Bücher.example/neu/é": ["host"], "xn--bcher": ["host"], "neu": ["host", "title"],
        "hidden": [], ".*": [], "SpringSalehttps": [], "": list(drafts)[::-1],
    }
    assert {text: listed(owner.api, q=text) for text in searches} == searches


def test_search_follows_an_edit(owner):
    link = owner.api.create("https://example.com/before", title="Winter")
    edit(owner.api, link, long_url="https://example.com/after", title="Summer")
    assert [listed(owner.api, q=text) for text in ("before", "winter", "after", "summer")] == [
        [], [], codes_of([link]), codes_of([link])]


def test_a_cursor_outlives_its_link(owner):
    oldest, middle, _ = create_all(owner.api, [{}] * 3)
    cursor = json_of(page_of(owner.api, limit=2))["next_cursor"]
    assert owner.api.delete(middle["short_code"]).status == 204
    owner.api.create()
    assert listed(owner.api, cursor=cursor) == codes_of([oldest])


def test_concurrent_writes_make_no_link_be_skipped_or_repeated(owner):
    api = owner.api
    links = create_all(api, [{"tags": ["t"]}] * 160)
    lasting, doomed = links[::2], random.sample(links[1::2], 80)
    jobs = [lambda: listed(api, limit=3), lambda: listed(api, limit=2, tag="t"),
            lambda: [api.create(tags=["t"]) for _ in range(60)],
            lambda: [api.delete(code) for code in codes_of(doomed)],
            lambda: [edit(api, link, title="Edited") for link in lasting]]
    for walk in at_once(len(jobs), lambda number: jobs[number]())[:2]:
        assert len(walk) == len(set(walk))
        assert [code for code in walk if code in codes_of(lasting)] == codes_of(lasting)[::-1]


def test_bad_parameters_are_named(api):
    for field, values in {"limit": ["0", "1001", "-1", "ten", "1.5", "9" * 30],
                          "state": ["deleted", "active disabled"], "tag": ["x" * 65, "a\0b"],
                          "q": ["x" * 2049, "a\nb"], "domain": ["a b"]}.items():
        for value in values:
            assert_problem(page_of(api, **{field: value}), 400, field=field)
    assert_problem(page_of(api, tags="a"), 400, "unknown_field", "tags")


def test_a_damaged_cursor_is_refused(owner):
    create_all(owner.api, [{}] * 2)
    cursor = json_of(page_of(owner.api, limit=1))["next_cursor"]
    mistyped = cursor[:5] + ("A" if cursor[5] != "A" else "B") + cursor[6:]
    for damaged in (cursor[:-4], cursor + "AAAA", mistyped, "null", "2", "é", "A" * 2000):
        assert_problem(page_of(owner.api, cursor=damaged), 400, "invalid_field", "cursor")


def test_another_tenants_cursor_shows_nothing_of_theirs(api, owner):
    own = owner.api.create()
    other = make_tenant(api)
    create_all(other.api, [{}] * 3)
    cursor = json_of(page_of(other.api, limit=1))["next_cursor"]
    assert listed(owner.api, cursor=cursor) == codes_of([own])


def test_without_a_shard_there_is_no_list_rather_than_half_of_one(sandbox):
    deployment = Split(sandbox, shards=3).start()
    api = deployment.api
    newest_first = codes_of(create_all(api, [{}] * 30))[::-1]
    cursor = json_of(page_of(api, limit=10))["next_cursor"]
    deployment.shards[1].kill()
    assert_problem(page_of(api, cursor=cursor), 503)
    deployment.start()
    assert listed(api, cursor=cursor, limit=4) == newest_first[10:]
