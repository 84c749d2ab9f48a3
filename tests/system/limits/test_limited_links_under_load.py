"""max_clicks under parallel visitors on several gateways, also while parts of the service fail."""
import pytest

from harness import Sandbox, Split, assert_problem, eventually
from harness.accounts import audit_of
from harness.cli import Cli
from harness.limited import BROWSER, CUT_OFF, assert_exactly, clicks_left, crowd
from harness.links import create_all, follow, patch
from harness.moves import settled
from harness.replicas import Hosts

# On a busy machine, visitors would get 503 after the usual timeout.
PATIENT = {"shards": 1, "actor_timeout_ms": 20000}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("limited")) as sandbox:
        yield Split(sandbox, gateways=3, **PATIENT)


@pytest.fixture
def split(running):
    """Whatever an earlier test stopped runs again."""
    yield running.start()
    running.sandbox.check()


def take_lease(api, link):
    """Visits until the gateway holds a block of the link's clicks, and says how often that was."""
    with api.kept_alive() as client:
        for count in range(1, 500):
            claims = client.metrics().total("click_claims_total") if count > 30 else None
            assert follow(client, link, BROWSER).status == 302
            if claims and claims == client.metrics().total("click_claims_total"):
                return count
    raise AssertionError("every visit asked the shard")


@pytest.mark.optimised
def test_exactly_the_limit_gets_through_even_while_analytics_is_down(split):
    split.analytics.kill()
    for limit in 1, 7, 5000:
        link = split.api.create(max_clicks=limit)
        assert_exactly(limit, crowd(split.gateways, link))
        assert clicks_left(split.api, link) == 0
    assert_problem(patch(split.api, split.api.create(), {"max_clicks": 5}), 503, field="max_clicks")


@pytest.mark.parametrize("stops", [False, True], ids=["idle", "stopped"])
def test_a_gateway_gives_back_the_clicks_that_it_does_not_need(split, stops):
    link = split.api.create(max_clicks=1000)
    used = take_lease(split.api_at(split.gateways[2]), link)
    if stops:
        split.gateways[2].stop()
    assert_exactly(1000 - used, crowd(split.gateways[:2], link, visitors=20))


def test_without_its_shard_a_limited_link_answers_503_and_loses_no_click(split):
    api, shard = split.api, split.shards[0]
    link = api.create(max_clicks=3)
    assert follow(api, link, BROWSER).status == 302
    shard.kill()
    assert follow(api, link, BROWSER).status == 503
    split.start()
    assert_exactly(2, crowd(split.gateways, link, visitors=9))


def test_the_count_moves_with_its_slot(sandbox):
    split = Split(sandbox, gateways=2, **PATIENT).start()
    api = split.api
    links = create_all(api, [{"max_clicks": 5000}] * 12)
    used = dict.fromkeys(range(len(links)), 0)

    def visit_all():
        for at, link in enumerate(links):
            assert follow(split.api_at(split.gateways[at % 2]), link, BROWSER).status == 302
            used[at] += 1

    visit_all()
    shard = split.add("shard").start()
    eventually(lambda: visit_all() or [each["slots"] for each in api.get(
        "/api/v1/cluster").json["shards"]] == [512, 512], "the move", timeout=90, interval=0)
    settled(api, 2)
    eventually(lambda: [5000 - clicks_left(api, link) for link in links] == list(used.values()),
               "every click to be counted")
    split.stop()
    Cli(sandbox.directory).run("check", "--data", shard.data)


def test_a_visit_that_gets_503_from_a_slow_shard_does_not_use_the_link_up(sandbox):
    hosts = Hosts(sandbox, failover_ms=20000, **PATIENT).grow(2)
    api = hosts.api_at(hosts.add_gateway(actor_timeout_ms=2000))
    link = hosts.api.create(max_clicks=1)
    eventually(lambda: follow(api, link, method="HEAD").status == 200, "the link to be cached")
    [follower] = [host for host in hosts.hosts if host is not hosts.primary("shard", "main-1")]
    follower.pause()  # so that the primary begins the write, and cannot finish it
    assert follow(api, link, BROWSER).status == 503
    follower.resume()
    eventually(lambda: [entry["after"]["state"] for entry in audit_of(
        hosts.api, code=link["short_code"], actor="system")] == ["active", "expired"], "the refund")
    eventually(lambda: follow(hosts.api, link, BROWSER).status == 302, "the link to open")
    assert follow(hosts.api, link, BROWSER).status == 410
    hosts.kill()  # a clean stop would wait for --failover-ms


@pytest.mark.heavy
def test_killing_gateways_and_the_primary_never_adds_a_click(sandbox):
    hosts = Hosts(sandbox, **PATIENT).grow()
    gateways = [hosts.add_gateway() for _ in range(3)]
    primary = hosts.primary("shard", "main-1")
    api = hosts.api_at(gateways[0])
    link = api.create(max_clicks=5000)
    small = create_all(api, [{"max_clicks": 1}, {"max_clicks": 7}])
    assert [follow(api, each, BROWSER).status for each in small] == [302, 302]

    statuses = crowd(gateways, link, events={1000: gateways[2].kill, 2000: primary.kill,
                                             3000: gateways[1].kill})
    assert 3500 <= statuses[302] <= 5000 and statuses[CUT_OFF], statuses
    assert follow(api, small[0], BROWSER).status == 410
    assert_exactly(6, crowd(gateways[:1], small[1]))
