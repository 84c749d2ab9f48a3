"""Jobs run in one gateway at a time, and move when that gateway or the directory fails."""
import socketserver
import threading

import pytest

from harness import BINARY, Serve, assert_leads, eventually, throughout
from harness.abuse import await_status, write_list
from harness.accounts import make_tenant
from harness.links import create_all
from harness.replicas import Hosts
from harness.safe_browsing import SafeBrowsing
from harness.upgrades import await_version, on_previous, restart_on

EVIL = "https://evil.example/login"


def running(deployment, job, gateways):
    return [each for each in gateways
            if deployment.api_at(each).metrics().total("job_running", name=job)]


def await_holder(deployment, job, gateways):
    def find():
        found = running(deployment, job, gateways)
        return len(found) == 1 and found[0]

    return eventually(find, f"one gateway to run {job}", interval=0.1)


def test_a_safe_browsing_rescan_runs_once_and_outlives_a_killed_and_a_frozen_gateway(sandbox):
    deployment = Serve(sandbox, shards=1, exposed=True).start()
    links = create_all(deployment.api, [{}] * 20)
    with SafeBrowsing(sandbox) as service:
        service.is_answering.clear()
        gateways = [deployment.add_gateway(**service.settings) for _ in range(3)]
        eventually(lambda: service.requests, "the rescan's first request to hang")
        killed = await_holder(deployment, "safe-browsing", gateways)
        assert len(service.requests) == 1
        killed.kill()
        gateways.remove(killed)
        service.is_answering.set()
        unheard = eventually(lambda: len(service.urls), "the answer to the killed gateway")
        assert_leads(deployment.api_at(gateways[0]), links[0])

        frozen = await_holder(deployment, "safe-browsing", gateways)
        [last] = set(gateways) - {frozen}
        note = last.data / "rescanned-safe-browsing"
        eventually(note.exists, "the other gateway to hear that the pass has finished")
        frozen.pause()
        await_holder(deployment, "safe-browsing", [last])
        frozen.resume()
        assert await_holder(deployment, "safe-browsing", gateways) is last
        killed.start()
        deployment.wait_ready(killed)
        last.stop()
        await_holder(deployment, "safe-browsing", [killed, frozen])
        throughout(0.5, lambda: sorted(service.urls[unheard:])
                   == sorted(link["long_url"] for link in links), "each URL being sent once")


def test_one_of_three_gateways_checks_certificates_and_hands_over_when_it_stops(sandbox):
    handshakes = []
    with socketserver.TCPServer(("127.0.0.1", 0), lambda *_: handshakes.append(1)) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{proxy.server_address[1]}"
        deployment = Serve(sandbox, shards=1, exposed=True).start()
        gateways = [deployment.add_gateway(tls_proxy=address) for _ in range(3)]
        holder = await_holder(deployment, "certificates", gateways)
        make_tenant(deployment.api).add_domain()
        eventually(lambda: handshakes, "the first check")
        throughout(1, lambda: len(handshakes) == 1, "one check")
        holder.stop()
        eventually(lambda: len(handshakes) == 2, "the next gateway's check")
        proxy.shutdown()


def test_a_list_that_only_one_gateway_has_or_gets_late_is_applied_to_all_links(sandbox):
    feeds = [sandbox.directory / folder / "feed.txt" for folder in ("early", "late")]
    for feed in feeds:
        feed.parent.mkdir()
        write_list(feed, "other.example")
    deployment = Serve(sandbox, shards=1, exposed=True).start()
    _, late = (deployment.api_at(deployment.add_gateway(feed=feed)) for feed in feeds)
    old = deployment.api.create(EVIL)
    write_list(feeds[0], "evil.example")
    await_status(deployment.api, old, 410)
    eventually(lambda: int((deployment.gateways[1].data / "rescanned-lists").read_text()) > 1,
               "the first pass to finish")
    slipped_in = late.create(EVIL)
    write_list(feeds[1], "evil.example")
    await_status(deployment.api, slipped_in, 410)


@pytest.mark.heavy
def test_jobs_go_on_after_the_directorys_primary_is_killed(sandbox):
    feed = write_list(sandbox.directory / "feed.txt", "other.example")
    hosts = Hosts(sandbox, shards=1, feed=feed, actor_timeout_ms=20000).grow()
    link = hosts.api.create(EVIL)
    primary = hosts.primary("directory")
    survivors = [each for each in hosts.hosts if each is not primary]
    assert await_holder(hosts, "revocations", hosts.hosts)
    primary.kill()
    write_list(feed, "evil.example")
    await_status(hosts.api_at(survivors[0]), link, 410)
    await_holder(hosts, "list-rescan", survivors)
    holder = await_holder(hosts, "revocations", survivors)
    throughout(1.5, lambda: running(hosts, "revocations", survivors) == [holder], "one holder")


def test_every_gateway_runs_its_jobs_until_the_directory_is_upgraded(sandbox):
    feed = write_list(sandbox.directory / "feed.txt", "other.example")
    deployment = Serve(sandbox, shards=1, exposed=True)
    on_previous(deployment.home)
    link = deployment.start().api.create(EVIL)
    gateways = [deployment.add_gateway(feed=feed) for _ in range(2)]
    eventually(lambda: running(deployment, "revocations", gateways) == gateways, "both to run it")
    write_list(feed, "evil.example")
    await_status(deployment.api, link, 410)
    restart_on(BINARY, deployment.home)
    await_version(deployment.api)
    await_holder(deployment, "revocations", deployment.gateways)
