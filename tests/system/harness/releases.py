"""What a release left behind: its data, and requests with the replies that it gave on that data."""
import csv
import json
import tarfile

from .api import Api
from .deployment import Serve
from .process import ROOT

FOLDER = ROOT / "tests" / "releases"
# Release 0.1.0 was recorded with guests admitted, which was its default.
SETTINGS = {"base_url": "https://sho.rt", "trusted_proxy": "127.0.0.1", "limit_reports": 0,
            "country_header": "X-Country", "guests": "on"}
HEADERS = ("Content-Type", "Location", "ETag", "Cache-Control", "Retry-After")
# Stands for any value of that type.
ANY = "$any"


def unpack(release, sandbox):
    """Into the sandbox: `serve`, `backups` and `gateway`, which has a click in its spool."""
    with tarfile.open(release / "data.tar.xz") as archive:
        archive.extractall(sandbox.directory)


def serve_on(sandbox, data):
    return Serve(sandbox, exposed=True, data=sandbox.directory / data, **SETTINGS)


def exchanges_of(release):
    return [json.loads(line) for line in (release / "exchanges.ndjson").read_text().splitlines()]


def body_of(reply):
    kind = reply.headers.get_content_type()
    if not reply.body or kind in ("text/html", "image/png", "image/svg+xml"):
        return None
    if kind.endswith("ndjson"):
        return [json.loads(line) for line in reply.body.splitlines()]
    if kind == "text/csv":
        return list(csv.DictReader(reply.body.decode("utf-8-sig").splitlines()))
    return reply.json if kind.endswith("json") else reply.text


def send(deployment, request):
    """The reply as plain data. The request's `key` is "admin", a key, or absent."""
    key = deployment.admin_key if request.get("key") == "admin" else request.get("key")
    body = request.get("body")
    reply = Api(deployment.gateway.port, key).request(
        request["method"], request["path"], headers=request.get("headers"),
        query=request.get("query"), **{"body" if isinstance(body, str) else "json": body})
    headers = {name: reply.headers[name] for name in HEADERS if name in reply.headers}
    return {"status": reply.status, "headers": headers, "body": body_of(reply)}


def any_like(value):
    return {ANY: type(value).__name__}


def differences(recorded, given, path=""):
    """Where a reply does not honour the recorded one. It may have more fields."""
    if isinstance(recorded, dict) and ANY in recorded:
        if recorded != any_like(given):
            yield f"{path} was a {recorded[ANY]}, and is {given!r}"
    elif isinstance(recorded, dict) and isinstance(given, dict):
        for name, value in recorded.items():
            if name in given:
                yield from differences(value, given[name], f"{path}/{name}")
            else:
                yield f"{path}/{name} is gone"
    elif isinstance(recorded, list) and isinstance(given, list) and len(recorded) == len(given):
        for index, pair in enumerate(zip(recorded, given)):
            yield from differences(*pair, f"{path}/{index}")
    elif (type(recorded), recorded) != (type(given), given):
        yield f"{path} was {recorded!r}, and is {given!r}"
