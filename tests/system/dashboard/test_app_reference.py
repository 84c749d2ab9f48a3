"""The API reference."""
import pytest

from harness import eventually
from harness.accounts import json_of

pytestmark = pytest.mark.xdist_group("dashboard")


def test_the_reference_shows_every_route_of_the_description(app, tenant):
    paths = json_of(tenant.api.get("/api/v1/openapi.json"))["paths"]
    count = sum(map(len, paths.values()))
    app.go("/reference")
    app.run("document.querySelectorAll('.operation').forEach((each) => each.open = true)")
    eventually(lambda: app.text(".operation .copyable").count("curl ") == count, "every route")
    app.enter("Search routes", "issue a key")
    app.sees("Needs a key with keys:write")
    assert app.text(".operation > summary code") == "/api/v1/keys"
