"""Following and stopping imports. The directory's rules are tested in tests/unit/imports."""
from harness import Api, Serve, Split, assert_problem, eventually, unique
from harness.accounts import json_of, make_tenant
from harness.click_stream import following
from harness.proxies import default_nginx
from harness.raw import RawConnection, head
from harness.transfer import (counts, export, half_sent, import_file, job_of, numbered_rows,
                              send_file, stop_import)

ROWS = 12_000


def links_of(api):
    return len(export(api).splitlines())


def test_another_gateway_shows_an_import_and_stops_it(sandbox):
    deployment = Serve(sandbox, shards=1, gateways=2, http_timeout_ms=600_000).start()
    tenant, stranger = make_tenant(deployment.api), make_tenant(deployment.api).api
    other, content = Api(deployment.gateways[1].port, tenant.api.key), numbered_rows(ROWS)
    with half_sent(tenant.api, content, "first") as send_rest:
        job = eventually(lambda: job_of(other, "first", state="running", is_exact=False))
        assert 0 < job["rows_done"] <= ROWS / 2 and abs(job["rows_expected"] - ROWS) < ROWS / 10
        assert_problem(stranger.post("/api/v1/imports/first/stop"), 404)
        assert stop_import(stranger, "first", ahead="true")["created"] == 0
        assert job_of(other, "first", state="running")

        job = stop_import(other, "first")
        problem = assert_problem(send_rest(), 409, "import_stopped")
    assert (job["state"], job["is_exact"]) == ("stopped", True)
    assert job["created"] == links_of(other) and f". {job['created']} links" in problem["detail"]
    assert_problem(send_file(other, "https://example.com/", import_id="first"), 400,
                   field="import_id")

    report = import_file(other, content, name="links.csv")
    assert counts(report) == (ROWS - job["created"], job["created"], 0)
    assert [(each["import_id"], each["name"], each["state"], each["rows_done"])
            for each in json_of(tenant.api.get("/api/v1/imports"))["imports"]] \
        == [(report["import_id"], "links.csv", "done", ROWS),
            ("first", None, "stopped", job["created"])]
    assert deployment.api.metrics().total("imports_total", state="stopped") == 1


def test_a_stop_holds_for_a_file_that_a_proxy_has_yet_to_pass_on(sandbox):
    api = Serve(sandbox, shards=1).start().api
    proxied, content = Api(default_nginx(sandbox, api.port).port, api.key), numbered_rows(100)
    with RawConnection(proxied.port) as upload:
        upload.send(head("POST", "/api/v1/imports?import_id=held",
                         f"Authorization: Bearer {api.key}",
                         f"Content-Length: {len(content)}") + content[:-1])
        assert_problem(proxied.get("/api/v1/imports/held"), 404)
        job = stop_import(proxied, "held", ahead="true")
        upload.send(content[-1:])
        assert_problem(upload.reply(), 409, "import_stopped")
    assert (job["state"], job["created"], job["is_exact"], links_of(api)) == ("stopped", 0, True, 0)


def test_an_import_whose_upload_ends_early_says_why_and_what_it_made(api):
    tenant = make_tenant(api)
    with half_sent(tenant.api, numbered_rows(ROWS), "cut", domain=tenant.add_domain()):
        pass
    job = eventually(lambda: job_of(tenant.api, "cut", state="failed", is_exact=True))
    assert job["created"] == links_of(tenant.api) and "body" in job["problem"]["detail"]


def test_only_a_dry_run_with_an_id_is_recorded(api):
    own = make_tenant(api).api
    assert import_file(own, "https://example.com/", dry_run="true")["import_id"] is None
    import_file(own, "https://example.com/", dry_run="true", import_id="trial", name="é" * 200)
    job, = json_of(own.get("/api/v1/imports"))["imports"]
    assert (job["dry_run"], job["state"], job["name"]) == (True, "done", "é" * 98 + "…")
    assert_problem(send_file(own, "https://example.com/", import_id="a/b"), 400, field="import_id")


def test_an_import_needs_no_directory(sandbox):
    deployment = Split(sandbox, shards=1).start()
    deployment.directory.kill()
    assert counts(import_file(deployment.api, numbered_rows(3), import_id=unique())) == (3, 0, 0)


def test_click_streams_leave_room_for_imports_and_exports(sandbox):
    api = Serve(sandbox, shards=1, max_streams=1, http_timeout_ms=600_000).start().api
    with following(api) as stream:
        assert (stream.status, api.get("/api/v1/clicks").status) == (200, 503)
        with half_sent(api, numbered_rows(ROWS), "slow"):
            assert "--" not in assert_problem(api.get("/api/v1/exports"), 503, "busy")["detail"]
        assert eventually(lambda: links_of(api))
