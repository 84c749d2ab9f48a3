"""Charts, rankings and live clicks."""
import re
from datetime import datetime, timedelta, timezone

import pytest

from harness import eventually
from harness.clicks import add_clicks
from harness.dashboard import PHONE

pytestmark = pytest.mark.xdist_group("dashboard")


def test_a_visit_shows_live_and_in_the_chart_by_utc_day_and_local_hour(app, tenant):
    code = tenant.api.create()["short_code"]
    day = datetime.now(timezone.utc) - timedelta(days=3)
    add_clicks(tenant, code, 2, occurred_at=f"{day:%Y-%m-%d}T02:10:00Z", country="DE")
    app.travel_to("Pacific/Honolulu")
    app.go(f"/links/{code}")
    app.sees("Days in UTC")
    app.sees("Germany\n2\n100%")
    assert app.clicks_in_chart() == {f"{day:%b %-d}": 2}
    app.click("7 days")
    app.click("Hours")
    app.sees("Hours in your time zone, Pacific/Honolulu")
    [hour] = app.clicks_in_chart()
    assert re.fullmatch(rf"{day - timedelta(days=1):%b %-d}, 4:00\sPM", hour)

    app.find(".pulse.on")
    tenant.api.visit(code, headers={"User-Agent": PHONE, "Referer": "https://news.example/a"})
    app.sees("Mobile · from news.example", ".live")
    eventually(lambda: sum(app.clicks_in_chart().values()) == 3, "the click to be in the chart")
    app.go("/overview")
    app.sees(f"sho.rt/{code}\n3")


def test_links_are_managed_while_analytics_is_down_and_stats_return(app, tenant):
    app.refusals = {503}
    code = tenant.api.create()["short_code"]
    add_clicks(tenant, code, 1)
    app.deployment.analytics.stop()
    try:
        app.go("/links")
        app.sees("Click counts are unavailable")
        app.click(f"sho.rt/{code}")
        app.sees("Stats are unavailable right now")
        app.sees("Link made", ".timeline")
    finally:
        app.deployment.start()
    app.sees("Human clicks\n1")
