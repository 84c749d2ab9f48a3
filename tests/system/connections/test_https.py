"""The shipped Caddyfile with real Caddy, and pebble as the authority, all on loopback."""
import datetime
import json
import re
import socket
import ssl
import subprocess
import urllib.request

import pytest

from harness import ROOT, Serve, eventually
from harness.accounts import json_of, make_tenant
from harness.daemons import run_daemon
from harness.dns import Resolver
from harness.polling import WAIT_LIMIT_S
from harness.process import clean_environment


def start_pebble(sandbox, resolver, ports):
    """Returns the file with the root of the certificates that it issues."""
    directory, management = sandbox.directory, sandbox.port()
    subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 "
                   "-subj /CN=pebble -addext subjectAltName=IP:127.0.0.1 -keyout pebble.key "
                   "-out pebble.crt".split(), cwd=directory, check=True, capture_output=True)
    (directory / "pebble.json").write_text(json.dumps({"pebble": {
        "listenAddress": f"127.0.0.1:{ports['acme']}", "httpPort": ports["http"],
        "managementListenAddress": f"127.0.0.1:{management}", "tlsPort": ports["https"],
        "certificate": "pebble.crt", "privateKey": "pebble.key"}}))
    run_daemon(sandbox, ["pebble", "-config", "pebble.json", "-dnsserver", resolver.address],
               management, PEBBLE_VA_NOSLEEP="1", PEBBLE_WFE_NONCEREJECT="0")
    trusting = urllib.request.HTTPSHandler(
        context=ssl.create_default_context(cafile=directory / "pebble.crt"))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), trusting)
    root = directory / "root.crt"
    root.write_bytes(opener.open(f"https://127.0.0.1:{management}/roots/0").read())
    return root


def start_caddy(sandbox, ports, gateway_port):
    authority = f"https://127.0.0.1:{ports['acme']}/dir"
    options = f"""{{
        admin off
        default_bind 127.0.0.1
        http_port {ports["http"]}
        https_port {ports["https"]}
        cert_issuer acme {{
            dir {authority}
            test_dir {authority}
            trusted_roots pebble.crt
        }}
    """
    shipped = (ROOT / "deploy/caddy/Caddyfile").read_text()
    (sandbox.directory / "Caddyfile").write_text(shipped.replace("\n{\n", f"\n{options}\n", 1))
    environment = {"SHORTWIRE_GATEWAY": f"127.0.0.1:{gateway_port}", "HOME": str(sandbox.directory),
                   "XDG_DATA_HOME": "caddy-data", "XDG_CONFIG_HOME": "caddy-config"}
    adapted = subprocess.run(["caddy", "adapt"], cwd=sandbox.directory, check=True, text=True,
                             capture_output=True, env=clean_environment() | environment).stdout
    # A policy without an issuer of its own would turn to a public authority.
    policies = json.loads(adapted)["apps"]["tls"]["automation"]["policies"]
    assert all([each["ca"] for each in policy["issuers"]] == [authority] for policy in policies)
    run_daemon(sandbox, ["caddy", "run"], ports["https"], **environment)


def curl(ports, root, url, *flags):
    return subprocess.run(
        ["curl", "--silent", "--include", "--cacert", root, "--max-time", str(WAIT_LIMIT_S), *flags,
         "--connect-to", f":443:127.0.0.1:{ports['https']}",
         "--connect-to", f":80:127.0.0.1:{ports['http']}", url],
        env=clean_environment(), text=True, capture_output=True).stdout


def offered_expiry(ports, root, name):
    context = ssl.create_default_context(cafile=root)
    with socket.create_connection(("127.0.0.1", ports["https"]), WAIT_LIMIT_S) as plain:
        with context.wrap_socket(plain, server_hostname=name) as tls:
            return ssl.cert_time_to_seconds(tls.getpeercert()["notAfter"])


def test_only_verified_domains_get_certificates(sandbox):
    ports = {name: sandbox.port() for name in ("acme", "http", "https")}
    resolver = sandbox.cleanups.enter_context(Resolver(sandbox))
    names = ["sho.example", "go.example", "claimed.example"]
    resolver.publish(hosts=names)
    root = start_pebble(sandbox, resolver, ports)
    deployment = Serve(sandbox, shards=1, base_url="https://sho.example", tls_ca_file=root,
                       dns_resolver=resolver.address, trusted_proxy="127.0.0.1",
                       tls_proxy=f"127.0.0.1:{ports['https']}").start()
    start_caddy(sandbox, ports, deployment.gateway.port)
    operator = deployment.api
    api = make_tenant(operator).api

    def domain(name):
        return json_of(operator.get(f"/api/v1/domains/{name}"))

    claims = [json_of(api.post("/api/v1/domains", json={"domain": name}), 201)
              for name in names[1:]]
    resolver.publish(claims[0]["verification"], hosts=names)
    json_of(api.post("/api/v1/domains/go.example/verify"))
    eventually(lambda: domain("go.example")["cert_state"] == "active", "a certificate")
    expiry = datetime.datetime.fromisoformat(domain("go.example")["cert_expires_at"])
    assert expiry.timestamp() == offered_expiry(ports, root, "go.example")

    for link in api.create(), api.create(domain="go.example"):
        reply = curl(ports, root, link["short_url"])
        assert reply.startswith("HTTP/2 302") and f"location: {link['long_url']}\n" in reply
    plain = curl(ports, root, link["short_url"].replace("https:", "http:"))
    assert re.search(r"^Location: https://go\.example", plain, re.MULTILINE)
    guest = curl(ports, root, "https://sho.example/api/v1/shorten", "--data", "{}")
    assert guest.startswith("HTTP/2 401")
    assert curl(ports, root, "https://claimed.example/") == ""
    assert domain("claimed.example")["cert_state"] == "unknown"
    assert "claimed.example" not in (sandbox.directory / "pebble.log").read_text()

    etag = api.get("/api/v1/domains/go.example").headers["ETag"]
    deployment.home.restart(tls_ca_file=sandbox.directory / "pebble.crt")
    eventually(lambda: domain("go.example")["cert_state"] == "failed", "the distrust to show")
    assert "not trusted" in domain("go.example")["cert_error"]
    eventually(lambda: operator.metrics().total("certificates_failed") == 1, "the metric")
    # What the proxy offers is nobody's edit, and so no conflict.
    deletion = api.request("DELETE", "/api/v1/domains/go.example", headers={"If-Match": etag})
    assert deletion.status == 204
    assert operator.get("/-/tls/ask", query={"domain": "go.example"}).status == 404


@pytest.mark.parametrize("flag, value", [("tls_proxy", "caddy"), ("tls_ca_file", "missing.crt")])
def test_a_bad_certificate_setting_is_named(sandbox, flag, value):
    assert flag.replace("_", "-") in sandbox.process("serve", **{flag: value}).refusal(status=2)
