"""An acknowledged write is on disk, and no code is given out twice."""
import itertools
import signal
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from harness import assert_leads, assert_problem, eventually, throughout, unique
from harness.syncs import failing_syncs, held_syncs

ROUNDS = 20
WRITERS = 6
LINKS_BEFORE_EACH_KILL = 30
URL = "https://example.com/page"


def keep_creating(api, with_aliases, links, stop):
    while not stop.is_set():
        url = f"https://example.com/{unique()}"
        try:
            reply = api.shorten(url, custom_alias=unique() if with_aliases else None)
        except ConnectionError:
            continue
        assert reply.status in (201, 503), reply
        if reply.status == 201:
            assert reply.json["long_url"] == url
            links.append(reply.json)


def crash_amid_creates(deployment, victims, links):
    stop = threading.Event()
    apis = itertools.cycle(map(deployment.api_at, deployment.gateways))
    target = len(links) + LINKS_BEFORE_EACH_KILL
    with ThreadPoolExecutor(WRITERS) as pool:
        writers = [pool.submit(keep_creating, next(apis), number == 0, links, stop)
                   for number in range(WRITERS)]
        try:
            eventually(lambda: len(links) >= target, "creates to succeed", interval=0.002)
            for victim in victims:
                victim.signal(signal.SIGKILL)
        finally:
            stop.set()
        for victim in victims:
            victim.wait()
        deployment.start()
    for writer in writers:
        writer.result()


@pytest.mark.parametrize("gateways", [1, pytest.param(2, marks=pytest.mark.heavy)])
@pytest.mark.optimised
def test_sigkill_amid_creates_loses_no_link_and_repeats_no_code(deploy, gateways):
    deployment = deploy(gateways=gateways, range_size=10)
    links = []
    # By turns everything dies, and one process dies while the others carry on and retry.
    singly = itertools.cycle(deployment.processes)
    for number in range(ROUNDS):
        victims = [next(singly)] if number % 2 else deployment.processes
        crash_amid_creates(deployment, victims, links)

    assert len({link["short_code"] for link in links}) == len(links)
    for gateway in deployment.gateways:
        with deployment.api_at(gateway).kept_alive() as api:
            for link in links:
                assert_leads(api, link)


def test_nothing_is_acknowledged_or_shown_before_its_sync_and_reads_do_not_wait(deploy):
    deployment = deploy(shards=1, cache_mb=0, actor_timeout_ms=60000)
    api = deployment.api
    older = api.create()
    with ThreadPoolExecutor() as pool:
        with held_syncs(deployment.shard_holder()) as wait_for_sync:
            first = pool.submit(api.shorten, URL, custom_alias="held")
            wait_for_sync()
            rival = pool.submit(api.shorten, URL, custom_alias="held")
            throughout(1, lambda: assert_leads(api, older) and api.visit("held").status == 404)
            assert not first.done() and not rival.done()
        assert sorted([first.result().status, rival.result().status]) == [201, 409]
    assert api.visit("held").status == 302


def test_writes_that_wait_together_share_a_sync(deploy):
    deployment = deploy(shards=1, actor_timeout_ms=60000)
    api = deployment.api
    syncs = api.metrics().total("store_commit_seconds_count", role="shard")
    with ThreadPoolExecutor(24) as pool:
        with held_syncs(deployment.shard_holder()) as wait_for_sync:
            creates = [pool.submit(api.create, custom_alias=unique()) for _ in range(24)]
            wait_for_sync()
            assert not wait(creates, timeout=2).done
        for create in creates:
            assert_leads(api, create.result())
    assert api.metrics().total("store_commit_seconds_count", role="shard") - syncs < 12


def test_a_failed_sync_is_not_acknowledged_and_writes_resume_afterwards(deploy):
    deployment = deploy(shards=1, cache_mb=0)
    api = deployment.api
    older = api.create()
    with failing_syncs(deployment.shard_holder()):
        assert_problem(api.shorten(URL, custom_alias=unique()), 503, "storage_error")
        assert_leads(api, older)
    newer = eventually(lambda: api.create(custom_alias=unique()), "writes to resume")
    assert api.metrics().total("store_commit_failures_total") > 0
    deployment.kill()
    deployment.start()
    assert_leads(api, older)
    assert_leads(api, newer)
