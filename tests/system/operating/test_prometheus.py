"""The shipped alert rules and dashboard, against a real Prometheus that scrapes the service."""
import contextlib
import http.client
import json
import re
import shutil
import subprocess
from urllib.parse import urlencode

from harness import ROOT, Reply, Serve, eventually
from harness.daemons import run_daemon
from harness.regions import joiner

FOLDER = ROOT / "deploy" / "prometheus"


def test_promtool_accepts_the_configuration_and_its_rules():
    subprocess.run(["promtool", "check", "config", FOLDER / "prometheus.yml"], check=True)


def test_every_panel_has_data_and_an_outage_raises_an_alert(sandbox):
    metrics, port = f"127.0.0.1:{sandbox.port()}", sandbox.port()
    deployment = Serve(sandbox, shards=1, exposed=True, metrics_listen=metrics).start()
    shard = deployment.add("shard", scrub_every_s=1).start()
    joiner(sandbox, deployment, shards=1).start()
    configuration = (FOLDER / "prometheus.yml").read_text().replace("127.0.0.1:9108", metrics)
    (sandbox.directory / "prometheus.yml").write_text(
        configuration.replace("15s", "250ms\n  evaluation_interval: 250ms"))
    shutil.copy(FOLDER / "alerts.yml", sandbox.directory)
    run_daemon(sandbox, ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb",
                         f"--web.listen-address=127.0.0.1:{port}"], port)

    def ask(path, **query):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", f"/api/v1/{path}?{urlencode(query)}")
            reply = Reply.read(connection.getresponse())
        assert reply.status == 200, reply
        return reply.json["data"]

    def has_numbers(expression):
        deployment.api.visit(code), deployment.api.visit(deployment.api.create()["short_code"])
        results = ask("query", query=expression.replace("$__rate_interval", "1m"))["result"]
        return any(each["value"][1] != "NaN" for each in results)

    code = deployment.api.create()["short_code"]
    dashboard = json.loads((ROOT / "deploy/grafana/shortwire.json").read_text())
    expressions = [target["expr"] for panel in dashboard["panels"]
                   for target in panel.get("targets", [])]
    assert len(expressions) > 15
    for expression in expressions:
        eventually(lambda: has_numbers(expression), expression, interval=0.2)

    rules = ask("rules")["groups"][0]["rules"]
    for rule in rules:
        for selector in re.findall(r"\b(?:shortwire_\w+|up)(?:{.*?})?", rule["query"]):
            assert ask("query", query=selector)["result"], f"{rule['name']} needs {selector}"

    def await_alert(name, role):
        eventually(lambda: [alert["labels"]["role"] for alert in ask("alerts")["alerts"]
                            if alert["labels"]["alertname"] == name] == [role], name, interval=0.2)

    (shard.data / "db" / "CURRENT").write_text("rot")
    await_alert("ShortwireStoreDamaged", "shard")
    shard.kill()
    await_alert("ShortwireMemberDown", "shard")


def test_a_log_line_has_its_requests_id_and_no_secret(sandbox):
    deployment = Serve(sandbox, shards=1, api_log="on", log_level="debug").start()
    api = deployment.api
    reply = api.get(f"/api/v1/links/{api.key}", headers={"X-Forwarded-For": "198.51.100.7"})
    request_id = reply.headers["X-Request-Id"]
    line = f'request_id={request_id} msg="GET /api/v1/links/{{code}} 404 not_found'
    eventually(lambda: line in deployment.home.log, "the line")
    assert api.key not in deployment.home.log and "198.51.100.7" not in deployment.home.log
