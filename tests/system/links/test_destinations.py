"""Destinations from request to Location header. The unit tests have the rarer forms."""
import pytest

from harness import assert_leads, assert_problem, unique

LONGEST = "https://example.com/".ljust(2048, "a")


@pytest.mark.parametrize("url", [
    "https://example.com/q3%20plan?ref=a%3D1%26b%3D2",
    "https://example.com/c%2B%2B.png?q=red+fox&t=a%2Bb",
    "https://example.com/play#code/Ab+c=",
    "https://example.com/list?f[size]=9&ids[]=2&c=red|blue",
    "https://example.com:8443/x",
    "https://example.com/%0D%0ASet-Cookie:%20a=b?%25s%25n",
    "mailto:team@example.com?body=a%0D%0Ab",
    "tel:+15555550100",
    pytest.param(LONGEST, id="longest"),
])
def test_a_clean_url_is_kept_byte_for_byte(api, url):
    link = api.create(url)
    assert link["long_url"] == url
    assert_leads(api, link)


@pytest.mark.parametrize("typed, stored", [
    ("  https://example.com/my file.pdf \n", "https://example.com/my%20file.pdf"),
    ("https://example.com/café/東京?q=é",
     "https://example.com/caf%C3%A9/%E6%9D%B1%E4%BA%AC?q=%C3%A9"),
    ("https://bücher.example/neu", "https://xn--bcher-kva.example/neu"),
    ('https://example.com/?n="><b>hi</b>', "https://example.com/?n=%22%3E%3Cb%3Ehi%3C/b%3E"),
    ("example.com/page", "https://example.com/page"),
])
def test_a_typed_url_is_normalised(api, typed, stored):
    link = api.create(typed)
    assert link["long_url"] == stored
    assert_leads(api, link)


@pytest.mark.parametrize("url, cause", [
    ("", "empty"),
    ("javascript:alert(1)", "scheme"),
    ("data:text/html,hi", "scheme"),
    ("file:///etc/hosts", "scheme"),
    ("myapp://open", "scheme"),
    ("https://bank.example@evil.example/", "user name"),
    ("https://example.com/a\r\nSet-Cookie: a=b", "control character"),
    ("https://example.com/a\0b", "control character"),
    pytest.param(LONGEST + "a", "2048", id="one_too_long"),
    pytest.param(LONGEST[:-2] + "é", "2048", id="too_long_once_encoded"),
])
def test_a_refusal_names_its_cause_and_stores_nothing(api, url, cause):
    alias = unique()
    problem = assert_problem(api.shorten(url, custom_alias=alias), 400, "invalid_url", "long_url")
    assert cause in problem["detail"]
    api.create(custom_alias=alias)


@pytest.mark.parametrize("url", ["http://wiki.internal/x", "http://192.168.1.5/"])
def test_a_private_host_needs_a_key(shared, url):
    assert_problem(shared.guest.shorten(url), 400, "invalid_url", "long_url")
    assert shared.api.create(url)["long_url"] == url


def test_the_operator_can_allow_app_schemes(deploy):
    api = deploy(shards=1, app_schemes="myapp,other").api
    assert_leads(api, api.create("myapp://open?id=1"))
    assert_problem(api.shorten("third://open"), 400, "invalid_url")


@pytest.mark.parametrize("length", [1, 2, 8])
def test_the_link_that_closes_a_loop_is_refused(api, length):
    chain = [unique() for _ in range(length)]
    for alias, following in zip(chain, chain[1:]):
        api.create(f"https://sho.rt/{following}", custom_alias=alias)
    reply = api.shorten(f"https://sho.rt/{chain[0]}", custom_alias=chain[-1])
    assert_problem(reply, 400, "redirect_loop", "long_url")
    assert api.visit(chain[-1]).status == 404


@pytest.mark.parametrize("form", ["https://SHO.RT/{}", "https://sho.rt:443/{}?a=b#c", "sho.rt/{}/",
                                  "http://sho.rt/{}", "https://sho.rt/x/../{}"])
def test_a_loop_is_seen_in_any_spelling(api, form):
    alias = unique()
    assert_problem(api.shorten(form.format(alias.upper()), custom_alias=alias), 400,
                   "redirect_loop")


def test_a_chain_that_ends_is_no_loop(api):
    assert_leads(api, api.create(api.create()["short_url"]))
    alias = unique()
    assert_leads(api, api.create(f"https://elsewhere.example/{alias}", custom_alias=alias))
