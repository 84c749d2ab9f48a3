"""Health checks, metrics and logs."""
import collections
import re

from harness import Api, Serve, assert_leads, eventually
from harness.metrics import Metrics

LOGFMT_LINE = re.compile(r'(\w+=("([^"\\]|\\.)*"|[^\s"]*)( |$))+')


def test_health_checks_need_no_key(shared):
    for path in "/healthz", "/readyz":
        assert shared.guest.get(path).status == 200


def test_metrics_count_what_happened(deploy):
    api = deploy().api
    link = api.create(dedupe=True)
    api.shorten(link["long_url"], dedupe=True)
    api.shorten("javascript:alert(1)")
    gone = api.create()["short_code"]
    api.delete(gone)
    for code in [link["short_code"]] * 3 + [gone] * 2 + ["missing"]:
        api.visit(code)

    def are_counted():
        metrics = api.metrics()
        for name, expected in {
            "creates_total": {"created": 2, "existing": 1, "refused": 1, "failed": 0},
            "redirects_total": {"redirected": 3, "gone": 2, "not_found": 1, "unavailable": 0},
        }.items():
            counts = {labels["outcome"]: value for labels, value in metrics.series(name)}
            assert counts == dict.fromkeys(counts, 0) | expected
        assert metrics.total("http_responses_total", **{"class": "3xx"}) == 3
        assert metrics.total("redirect_duration_seconds_count") == 6
        assert metrics.total("links") == 1
        return True

    eventually(are_counted)  # a request may be counted just after its reply


def test_metrics_cover_every_actor_and_are_well_formed(api):
    assert_leads(api, api.create())
    metrics = api.metrics()
    members = [labels for labels, _ in metrics.series("member_up")]
    assert collections.Counter(each["role"] for each in members) == {
        "directory": 1, "allocator": 1, "analytics": 1, "shard": 2}
    for member in members:
        assert metrics.total("actor_requests_total", **member) > 0

    series = [(name, tuple(sorted(labels.items()))) for name, labels, _ in metrics.samples]
    assert len(set(series)) == len(series)
    families = re.findall(r"^# TYPE shortwire_(\w+) ", metrics.text, re.MULTILINE)
    assert len(set(families)) == len(families)
    for name, _ in series:
        assert name in families or re.sub("_(bucket|sum|count)$", "", name) in families
    buckets = metrics.values("api_duration_seconds_bucket")
    assert buckets == sorted(buckets)
    assert buckets[-1] == metrics.total("api_duration_seconds_count") > 0


def test_the_metrics_listener_needs_no_key_and_serves_nothing_else(sandbox):
    port = sandbox.port()
    deployment = Serve(sandbox, shards=1, metrics_listen=f"127.0.0.1:{port}").start()
    link, listener = deployment.api.create(), Api(port)
    assert Metrics(listener.get("/metrics").text).total("links") == 1
    assert listener.visit(link["short_code"]).status == 404
    assert listener.shorten("https://example.com/").status == 404
    assert deployment.guest.get("/metrics").status == 401


def test_logs_are_logfmt_whatever_clients_send(deploy):
    deployment = deploy(shards=1, log_level="debug")
    forged = '\nlevel=error msg="forged"\x1b[2J'
    deployment.api.visit(forged)
    deployment.api.shorten(forged, **{forged: 1})
    deployment.stop()
    for process in deployment.processes:
        lines = process.log.splitlines()
        assert lines
        for line in lines:
            assert LOGFMT_LINE.fullmatch(line) and line.isprintable(), line
            assert not line.startswith('level=error msg="forged"')
