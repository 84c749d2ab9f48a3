"""Custom aliases, and the spellings that reach them."""
from urllib.parse import unquote

import pytest

from harness import assert_leads, assert_problem, assert_redirect, at_once, unique

URL = "https://example.com/page"


def test_an_alias_is_shown_as_typed_and_holds_every_case(api):
    alias = unique("SpringSale")
    link = api.create(custom_alias=alias)
    assert (link["short_code"], link["is_alias"]) == (alias, True)
    assert link["short_url"] == f"https://sho.rt/{alias}"
    for spelling in alias, alias.lower(), alias.upper():
        assert_redirect(api.visit(spelling), link["long_url"])
        assert_problem(api.shorten(URL, custom_alias=spelling), 409, "alias_taken", "custom_alias")
    assert api.link(alias).json == link


def test_deleting_an_alias_ends_every_spelling(api):
    alias = unique("Menu")
    link = api.create(custom_alias=alias)
    spellings = [alias, alias.lower(), alias.upper()]
    for spelling in spellings:
        assert_redirect(api.visit(spelling), link["long_url"])
    assert api.delete(alias).status == 204
    assert [api.visit(spelling).status for spelling in spellings] == [410] * 3


def test_a_generated_code_matches_only_its_own_case(api):
    link = next(link for link in iter(api.create, None) if not link["short_code"].isdigit())
    code = link["short_code"]
    assert_leads(api, link)
    assert api.visit(code.swapcase()).status == 404
    assert_leads(api, link)
    assert_problem(api.shorten(URL, custom_alias=code), 409, "alias_taken")


@pytest.mark.parametrize("alias", ["東京", "🎉", "2030/report", "v1.2", "a_b~c-d", "x", "apiary",
                                   "report/stats", "y" * 64, "語" * 64])
def test_whatever_is_saved_can_be_reached_read_and_deleted(api, alias):
    link = api.create(custom_alias=alias)
    assert unquote(link["short_url"]) == f"https://sho.rt/{alias}"
    assert_leads(api, link)
    assert api.link(alias).json == link
    assert api.delete(alias).status == 204
    assert api.visit(alias).status == 410


def test_an_alias_is_stored_and_looked_up_in_nfc(api):
    stem = unique()
    composed, decomposed = stem + "caf\u00e9", stem + "cafe\u0301"
    link = api.create(custom_alias=decomposed)
    assert link["short_code"] == composed
    for spelling in composed, decomposed:
        assert_redirect(api.visit(spelling), link["long_url"])
    assert_problem(api.shorten(URL, custom_alias=composed), 409, "alias_taken")


@pytest.mark.parametrize("alias", ["q?y=1", "q y", "q#y", "..", "q.", "q//y", "/q", "q/../y", "q\0",
                                   "q%20y", "q" * 65])
def test_an_unreachable_alias_is_refused(api, alias):
    assert_problem(api.shorten(URL, custom_alias=alias), 400, "invalid_alias", "custom_alias")
    assert api.visit("q").status == 404


@pytest.mark.parametrize("alias", ["api", "API/x", "-/x", "robots.txt", "healthz", "readyz",
                                   "metrics", "favicon.ico", "yourls-api.php", ".well-known/x"])
def test_the_services_own_paths_are_reserved(api, alias):
    assert_problem(api.shorten(URL, custom_alias=alias), 400, "alias_reserved", "custom_alias")


@pytest.mark.parametrize("alias", [None, ""])
def test_a_null_or_empty_alias_means_none(api, alias):
    link = api.create(custom_alias=alias)
    assert (len(link["short_code"]), link["is_alias"]) == (7, False)


def test_trailing_punctuation_is_dropped_in_one_hop(api):
    link = api.create(custom_alias=unique())
    for tail in "/", ".", "),", ";", ":", "!", "]", "...", "%29":
        assert_redirect(api.get(f"/{link['short_code']}{tail}"), link["long_url"])


def test_one_of_twenty_simultaneous_claims_wins(api):
    alias = unique()
    replies = at_once(20, lambda number: api.shorten(
        f"{URL}/{number}", custom_alias=alias.upper() if number % 2 else alias))
    assert sorted(reply.status for reply in replies) == [201] + [409] * 19
    assert_leads(api, next(reply.json for reply in replies if reply.status == 201))
