"""Generated codes, the ID ranges behind them, and their spread over shards."""
import collections

import pytest

from harness import Split, assert_leads, at_once, eventually
from harness.wire_records import RANGE_EXHAUSTED, ROLE_ALLOCATOR


def create_many(api, count):
    with api.kept_alive() as session:
        return [session.create() for _ in range(count)]


def test_codes_are_unlike_their_neighbours_and_name_region_zero(api):
    codes = [link["short_code"] for link in create_many(api, 50)]
    assert len(set(codes)) == 50
    assert all(sum(int(character, 36) for character in code) % 9 == 0 for code in codes)
    assert all(len({code[place] for code in codes}) > 10 for place in range(7))


def test_each_deployment_has_its_own_sequence(deploy):
    first, second = (deploy(shards=1).api.create()["short_code"] for _ in range(2))
    assert first != second


@pytest.mark.optimised
def test_two_gateways_get_through_many_small_ranges(deploy):
    deployment = deploy(shards=3, gateways=2, range_size=7)
    apis = [deployment.api_at(gateway) for gateway in deployment.gateways]
    links = sum(at_once(8, lambda number: create_many(apis[number % 2], 25)), [])
    assert len({link["short_code"] for link in links}) == 200
    for link in links[::10]:
        assert all(assert_leads(api, link) for api in apis)

    metrics = deployment.api.metrics()
    assert metrics.total("ranges_leased_total") >= 200 / 7
    held = metrics.values("links")
    assert len(held) == 3 and sum(held) == 200 and min(held) > 20

    with deployment.wire() as directory:
        cluster = directory.cluster()
    assert sorted(collections.Counter(cluster.slot_map).values()) == [341, 341, 342]
    [allocator] = cluster.members(ROLE_ALLOCATOR)
    with deployment.wire(allocator["endpoint"]) as wire:
        table = wire.call("RANGE_LIST", member=allocator["id"])
    ranges = table["ranges"]
    assert all(each["end_range"] - each["start_range"] + 1 == 7 for each in ranges)
    assert all(older["end_range"] < newer["start_range"]
               for newer, older in zip(ranges, ranges[1:]))
    in_use = collections.Counter(each["service_instance_id"] for each in ranges
                                 if each["status"] != RANGE_EXHAUSTED)
    assert len(in_use) == 2 and max(in_use.values()) <= 2


def test_no_range_is_leased_twice_across_crashes(sandbox):
    deployment = Split(sandbox, shards=1).start()
    allocator = deployment.allocator
    highest = -1
    for _ in range(5):
        with deployment.wire(allocator.endpoint) as wire:
            leased = wire.call("RANGE_LEASE", {"service_instance_id": 1}, member=allocator.member)
        allocator.kill()
        assert leased["range"]["start_range"] > highest
        highest = leased["range"]["end_range"]
        allocator.start()


def test_a_generated_code_steps_past_an_alias_that_holds_it(sandbox):
    """A copy of the deployment, run first, shows which codes are coming."""
    deployment = Split(sandbox, shards=1).start()
    deployment.stop()
    with deployment.rolled_back():
        coming = [link["short_code"] for link in create_many(deployment.start().api, 3)]
    api = deployment.start().api
    squatters = [api.create(custom_alias=coming[0]), api.create(custom_alias=coming[1].swapcase())]
    assert api.create()["short_code"] == coming[2]
    for link in squatters:
        eventually(lambda: assert_leads(api, link))
