"""The times that are accepted, and what happens when one comes."""
import time

import pytest

from harness import assert_leads, assert_problem, assert_redirect, create_expiring, eventually
from harness import warm
from harness.polling import before_a_moment
from harness.links import effective

TEN_O_CLOCK = 5091069600  # 2131-05-01T10:00:00Z


@pytest.mark.parametrize("expiry", [
    "2131-05-01T10:00:00Z", "2131-05-01T12:00:00+02:00", "2131-05-01T12:00:00+0200",
    "2131-05-01T10:00:00.750Z", "2131-05-01 10:00:00Z", "2131-05-01T10:00:00",
    TEN_O_CLOCK, TEN_O_CLOCK * 1000, str(TEN_O_CLOCK), TEN_O_CLOCK + 0.5,
], ids=repr)
def test_every_form_of_an_expiry_gives_the_same_moment(api, expiry):
    link = api.create(expiry=expiry)
    assert link["expiry"] == "2131-05-01T10:00:00Z"
    assert api.link(link["short_code"]).json == link


def test_a_bare_date_means_through_that_day(api):
    assert api.create(expiry="2131-05-01")["expiry"] == "2131-05-02T00:00:00Z"


def test_a_null_expiry_means_never(api):
    assert api.create(expiry=None)["expiry"] is None


@pytest.mark.parametrize("expiry, cause", [
    ("2131-02-30T00:00:00Z", "does not exist"), ("soon", "not a time"), ("05/06/2131", "ambiguous"),
    ("2001-01-01T00:00:00Z", "pas"), (0, ""), (-1, "1970"), (1e300, "9999"),
])
def test_a_bad_time_is_refused_with_its_cause(api, expiry, cause):
    reply = api.shorten("https://example.com/", expiry=expiry)
    assert cause in assert_problem(reply, 400, "invalid_time", "expiry")["detail"]


@pytest.mark.parametrize("zone", ["EAST-13", "right/UTC"])
def test_the_servers_zone_does_not_matter(shape, sandbox, zone):
    deployment = shape(sandbox, shards=1)
    for process in deployment.processes:
        process.environment["TZ"] = zone
    link = deployment.start().api.create(expiry="2131-05-01T10:00:00")
    assert link["expiry"] == "2131-05-01T10:00:00Z"
    assert deployment.api.create(expiry=TEN_O_CLOCK)["expiry"] == "2131-05-01T10:00:00Z"
    assert_leads(deployment.api, link)


def test_a_cached_link_ends_at_its_expiry(api):
    expiry, link = before_a_moment(lambda expiry: warm(api, api.create(expiry=expiry)))
    while True:
        asked_at = time.time()
        reply = api.visit(link["short_code"])
        if reply.status == 410:
            assert time.time() >= expiry
            break
        assert asked_at < expiry
        assert_redirect(reply, link["long_url"])
        time.sleep(0.02)
    assert api.link(link["short_code"]).json == (
        link | {"state": "expired"} | effective("expired", 410))


def test_an_expired_link_can_be_deleted(api):
    code = create_expiring(api, 1)[0]["short_code"]
    eventually(lambda: api.visit(code).status == 410)
    assert api.delete(code).status == 204
    assert_problem(api.link(code), 410, "link_deleted")
