"""A link's page and its state."""
import time

import pytest

from harness import eventually, unique
from harness.accounts import json_of
from harness.cli import StandIn
from harness.dashboard import MARKUP
from harness.wire_records import CERT_ACTIVE, CERT_FAILED, CHECK_FAILED

pytestmark = pytest.mark.xdist_group("dashboard")


def test_a_one_time_link_is_one_choice_and_opens_once_by_its_button(app, tenant):
    destination = f"{app.base}/healthz"
    app.go("/new")
    app.enter("Destination", destination)
    app.enter("Alias", alias := unique())
    app.click("One-time link")
    app.click("Make the link")
    app.sees("1 click left", ".link-head")
    link = json_of(tenant.api.link(alias))
    assert (link["max_clicks"], link["confirm"]) == (1, True)

    app.driver.get(f"{app.base}/{alias}")
    app.driver.find_element("tag name", "button").click()
    eventually(lambda: app.driver.current_url == destination, "the button to lead on")
    app.open(f"{app.base}/-/app/#/links/{alias}")
    app.sees("Out of clicks", ".link-head")
    app.sees("Clicks left\n0", ".facts")


@pytest.mark.parametrize("fields", [{"confirm": True}, {"password": "sesame"}], ids=str)
def test_a_second_press_while_the_destination_loads_spends_no_click(app, tenant, fields):
    def answer_late(_):
        time.sleep(0.5)
        return 200, {"Content-Type": "text/html"}, b'<link rel="icon" href="data:,">Arrived'

    with StandIn(answer_late) as site:
        link = tenant.api.create(f"http://127.0.0.1:{site.server_port}/", max_clicks=1, **fields)
        app.driver.get(f"{app.base}/{link['short_code']}")
        app.run("""document.querySelector('[name=password]')?.setAttribute('value', 'sesame');
                   const press = () => document.querySelector('button').click();
                   press();
                   setTimeout(press, 250);""")
        eventually(lambda: app.driver.current_url == link["long_url"], "the destination")
    app.open(f"{app.base}/-/app/")


def test_broken_destinations_and_certificates_are_shown(app, tenant):
    link, _ = tenant.api.create(), tenant.api.create()
    code, good, bad = link["short_code"], tenant.add_domain(), tenant.add_domain()
    with app.deployment.wire() as wire:
        shard = wire.cluster().owner(code)
        wire.call("DOMAIN_CERTIFY", {"domain": good, "certificate": {
            "state": CERT_ACTIVE, "expires_at_ms": 4_102_444_800_000}})
        wire.call("DOMAIN_CERTIFY", {"domain": bad, "certificate": {
            "state": CERT_FAILED, "error": MARKUP}})
    with app.deployment.wire(shard["endpoint"]) as wire:
        wire.call("LINK_CHECKED", {"name": {"code": code}, "url": link["long_url"],
                                   "outcome": CHECK_FAILED, "finding": "HTTP 404",
                                   "failures_to_break": 1}, member=shard["id"])
    app.go("/overview")
    assert app.text(".broken") == link["long_url"].removeprefix("https://") + "\nHTTP 404"
    assert app.barriers() == []
    eventually(lambda: json_of(tenant.api.get(f"/api/v1/domains/{bad}"))["cert_error"])
    app.go("/domains")
    app.sees("Active until Jan 1, 2100")
    app.sees(MARKUP, ".facts")
    assert app.text(".badge").count("HTTPS does not work") == 1
