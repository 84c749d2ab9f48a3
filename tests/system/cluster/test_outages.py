"""What goes on, and what answers 503, while one role is dead or stalled."""
import contextlib
import itertools
from functools import partial

import pytest

from harness import Process, Split, aliases, assert_leads, assert_problem, at_once
from harness import create_expiring, eventually, throughout, unique, warm

URL = "https://example.com/page"


@pytest.fixture(params=["killed", "stalled"])
def outage(request):
    """`with outage(process)`: it is away for the block, and is started or resumed after it."""
    begin, end = {"killed": (Process.kill, Process.start),
                  "stalled": (Process.pause, Process.resume)}[request.param]

    @contextlib.contextmanager
    def during(process):
        begin(process)
        yield
        end(process)

    return during


def assert_works(api):
    link = api.create()
    assert_leads(api, link)
    assert_leads(api, api.create(custom_alias=unique()))
    assert api.delete(link["short_code"]).status == 204
    assert api.visit(link["short_code"]).status == 410
    assert [api.get(path).status for path in ("/healthz", "/readyz")] == [200, 200]
    return True


def wait_until_noticed(api, role):
    eventually(lambda: 0 in api.metrics().values("member_up", role=role), f"the {role} to be down")


@pytest.mark.parametrize("role", ["analytics", "directory"])
def test_links_work_while_an_actor_other_than_their_shard_is_down(sandbox, outage, role):
    deployment = Split(sandbox).start()
    api = deployment.api
    cached, uncached = warm(api, api.create()), api.create()
    with outage(getattr(deployment, role)):
        # Long enough for the gateway to give a stalled actor up.
        throughout(4, lambda: assert_leads(api, cached) and assert_works(api), interval=0.2)
        wait_until_noticed(api, role)
        assert_leads(api, uncached)
    assert_works(deployment.wait_ready().api)


def test_without_the_allocator_creates_go_on_until_the_ranges_run_out(sandbox, outage):
    deployment = Split(sandbox, range_size=10).start()
    api = deployment.api
    with outage(deployment.allocator):
        replies = (api.shorten(URL) for _ in range(21))
        links = [each.json for each in itertools.takewhile(lambda it: it.status == 201, replies)]
        assert 10 <= len(links) <= 20
        assert "allocator" in assert_problem(api.shorten(URL), 503)["detail"]
        for link in [*links, api.create(custom_alias=unique()), api.create(dedupe=True)]:
            assert_leads(api, link)
        assert api.get("/readyz").status == 200
    eventually(lambda: assert_works(api))


def test_without_a_shard_its_cached_links_go_on_and_the_rest_answer_503(sandbox, outage):
    deployment = Split(sandbox).start()
    api = deployment.api
    lost, alive = (deployment.codes_on(shard, aliases()) for shard in deployment.shards)
    uncached, elsewhere = api.create(custom_alias=next(lost)), api.create(custom_alias=next(alive))
    cached = warm(api, api.create(custom_alias=next(lost)))

    with outage(deployment.shards[0]):
        assert_leads(api, cached)
        page = api.visit(uncached["short_code"])
        assert (page.status, page.headers.get_content_type()) == (503, "text/html")
        assert "no-store" in page.headers["Cache-Control"] and page.headers["Retry-After"]
        assert api.visit(next(lost)).status == 503, "404 would be a guess"
        assert_problem(api.link(uncached["short_code"]), 503)
        assert_problem(api.shorten(URL, custom_alias=next(lost)), 503)
        wait_until_noticed(api, "shard")

        assert_leads(api, cached)
        assert_leads(api, elsewhere)
        assert api.visit(next(alive)).status == 404
        assert api.get("/readyz").status == 200
        generated = [api.create()["short_code"] for _ in range(20)]
        assert list(deployment.codes_on(deployment.shards[1], generated)) == generated

    eventually(lambda: assert_leads(api, uncached))
    assert_works(deployment.wait_ready().api)


def test_dedupe_never_skips_a_shard_that_is_down(sandbox):
    deployment = Split(sandbox).start()
    api = deployment.api
    links = {link["short_code"]: link for link in (api.create(dedupe=True) for _ in range(30))}
    link = links[next(deployment.codes_on(deployment.shards[0], links))]
    deployment.shards[0].kill()
    wait_until_noticed(api, "shard")
    assert_problem(api.shorten(link["long_url"], dedupe=True), 503)
    again = deployment.start().api.shorten(link["long_url"], dedupe=True)
    assert (again.status, again.json) == (200, link)


def test_a_cached_link_expires_even_while_its_shard_is_down(sandbox):
    deployment = Split(sandbox, shards=1).start()
    api = deployment.api
    link = warm(api, create_expiring(api, 4)[0])
    deployment.shards[0].kill()
    eventually(lambda: api.visit(link["short_code"]).status == 410, "the expiry")


def test_a_write_refused_for_a_dead_shard_is_not_made_when_it_returns(sandbox):
    deployment = Split(sandbox, shards=1).start()
    api = deployment.api
    deployment.shards[0].kill()
    assert_problem(api.shorten(URL, custom_alias="late"), 503)
    assert_problem(api.shorten(URL), 503)
    deployment.start()
    throughout(1, lambda: api.metrics().total("links") == 0)


def answers_after_a_pause(deployment, questions, queued, meanwhile=lambda: None):
    """Asks all at once while the shard is paused, and resumes it once that many are queued."""
    api, [shard] = deployment.api, deployment.shards

    def resume():
        try:
            eventually(lambda: api.metrics().total("http_queued_requests") == queued,
                       f"{queued} requests to queue")
            meanwhile()
        finally:
            shard.resume()

    shard.pause()
    steps = [resume, *questions]
    return [reply.status for reply in at_once(len(steps), lambda number: steps[number]())[1:]]


def test_fetches_beyond_the_cap_queue(sandbox):
    deployment = Split(sandbox, shards=1, cache_mb=0, max_fetches=2, actor_timeout_ms=30000).start()
    api = deployment.api
    visits = [partial(api.visit, api.create()["short_code"]) for _ in range(8)]
    assert answers_after_a_pause(deployment, visits, queued=6) == [302] * 8


@pytest.mark.optimised
@pytest.mark.parametrize("kind, queued, status", [("visit", 0, 302), ("link", 6, 200)])
def test_requests_that_wait_for_a_shard_delay_no_cached_link(sandbox, kind, queued, status):
    deployment = Split(sandbox, shards=1, workers=8, actor_timeout_ms=30000).start()
    api = deployment.api
    cold, cached = api.create()["short_code"], warm(api, api.create())
    assert answers_after_a_pause(deployment, [partial(getattr(api, kind), cold)] * 12, queued,
                                 lambda: assert_leads(api, cached)) == [status] * 12


def test_a_nearly_full_disk_stops_writes_but_not_reads(deploy):
    deployment = deploy(shards=1)
    api = deployment.api
    link = api.create()
    holder = deployment.shard_holder()
    holder.restart(min_free_mb=1 << 30)
    eventually(lambda: assert_leads(api, link))
    edit = api.request("PATCH", api.link_path(link["short_code"]), json={"title": "No room"})
    for reply in api.shorten(URL, custom_alias="no-room"), edit:
        assert "--min-free-mb" in assert_problem(reply, 503, "storage_error")["detail"]
    assert_leads(api, link)
    assert api.visit("no-room").status == 404

    holder.restart(min_free_mb=None)
    assert_leads(api, deployment.wait_ready().api.create(custom_alias="no-room"))
