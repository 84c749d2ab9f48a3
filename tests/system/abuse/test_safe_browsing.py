"""Safe Browsing, against a stand-in on loopback."""
import signal
import time

import pytest

from harness import Serve, assert_leads, eventually
from harness.abuse import await_decision, await_status, decisions_of, review, write_list
from harness.links import create_all, edit, new_url, rule
from harness.safe_browsing import KEY, MAX_URLS, SafeBrowsing


@pytest.fixture
def service(sandbox):
    with SafeBrowsing(sandbox) as service:
        yield service


def serve(sandbox, service, **settings):
    return Serve(sandbox, shards=1,
                 **service.settings | {"safe_browsing_rescan_h": 0} | settings).start()


def await_empty_queue(api):
    eventually(lambda: not api.metrics().total("safe_browsing_queue"), "the queue to empty")


def test_threats_become_decisions_and_only_public_web_urls_are_sent(sandbox, service):
    allowed = write_list(sandbox.directory / "allow.txt", "ours.example")
    deployment = serve(sandbox, service, allow_list=allowed)
    api, phishing, unwanted = deployment.api, new_url(), new_url()
    service.threats = {phishing: "SOCIAL_ENGINEERING", unwanted: "UNWANTED_SOFTWARE"}
    for kept in "https://ours.example/", "mailto:a@example.com", "http://wiki.internal/":
        api.create(kept)
    clean = api.create()
    eventually(lambda: service.batches, "a request, whose reply is empty")
    doubtful, direct = api.create(unwanted), api.create(phishing)
    edited = edit(api, api.create(unwanted + "/b"), rules=[rule("os", "ios", phishing)])
    for link in direct, edited:
        await_status(api, link, 410)
        assert await_decision(api, link).items() >= {
            "feed": "safe-browsing", "note": "SOCIAL_ENGINEERING", "url": phishing}.items()
    assert await_decision(api, doubtful)["verdict"] == "pending" and assert_leads(api, doubtful)
    assert assert_leads(api, clean) and not decisions_of(api, clean)
    assert set(service.urls) == {clean["long_url"], phishing, unwanted, unwanted + "/b"}
    assert not api.metrics().total("safe_browsing_requests_total", outcome="failed")

    assert review(api, await_decision(api, direct), "cleared").status == 200
    service.threats[clean["long_url"]] = "MALWARE"
    service.batches.clear()
    deployment.home.restart(safe_browsing_rescan_h=24)
    await_status(api, clean, 410)
    eventually(lambda: phishing in service.urls, "the cleared link to be sent again")
    await_empty_queue(api)
    assert_leads(api, direct)


def test_links_work_while_safe_browsing_hangs_and_are_then_sent_in_batches(sandbox, service):
    deployment = serve(sandbox, service)
    api = deployment.api
    service.is_answering.clear()
    links = [api.create()]
    eventually(lambda: service.requests, "a request to hang")
    links += create_all(api, [{}] * (MAX_URLS + 20))
    assert assert_leads(api, links[-1]) and not service.batches
    service.is_answering.set()
    await_empty_queue(api)
    assert [len(batch) for batch in service.batches] == [1, MAX_URLS, 20]
    assert sorted(service.urls) == sorted(link["long_url"] for link in links)

    service.is_answering.clear()
    api.create()
    eventually(lambda: len(service.requests) == 4, "a request to hang")
    deployment.home.signal(signal.SIGTERM)
    assert deployment.home.wait(timeout=15) == 0, "it must not wait out the request's 20 s"


def test_safe_browsing_failures_are_retried_after_a_growing_pause(sandbox, service):
    deployment = serve(sandbox, service)
    api, url = deployment.api, new_url()
    service.threats[url] = "MALWARE"
    service.faults = [(503, b""), (429, b'{"error": {"code": 429}}'), (200, b"<html>")]
    started = time.monotonic()
    await_status(api, api.create(url), 410)
    assert time.monotonic() - started >= 0.1 + 0.2 + 0.4 and len(service.requests) == 4
    assert api.metrics().total("safe_browsing_requests_total", outcome="failed") == 3
    assert "HTTP status 429" in deployment.home.log and KEY not in deployment.home.log

    service.faults = [(400, b"{}")]
    api.create()
    eventually(lambda: api.metrics().total("safe_browsing_dropped_total") == 1)


def test_links_work_while_safe_browsing_is_down(sandbox, service):
    api = serve(sandbox, service, safe_browsing_url=f"http://127.0.0.1:{sandbox.port()}/").api
    assert_leads(api, api.create())
    eventually(lambda: api.metrics().total("safe_browsing_requests_total", outcome="failed"))
    assert assert_leads(api, api.create()) and api.metrics().total("safe_browsing_queue") == 2


def test_a_missing_safe_browsing_key_is_named_at_the_start(sandbox, service):
    service.settings["safe_browsing_key_file"].unlink()
    refusal = Serve(sandbox, shards=1, **service.settings).home.refusal(status=2)
    assert "--safe-browsing-key-file" in refusal
