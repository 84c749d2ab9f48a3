"""The list of links."""
from urllib.parse import quote

import pytest
from selenium.webdriver.common.keys import Keys

from harness import eventually, unique
from harness.accounts import json_of, list_all
from harness.clicks import add_clicks

pytestmark = pytest.mark.xdist_group("dashboard")


@pytest.mark.both_browsers
def test_a_link_is_made_copied_disabled_and_deleted_by_keyboard(app, tenant):
    assert app.focused == "Long URL"
    app.press("example.com/typed", Keys.ENTER)
    app.find(".link-row")
    [link] = list_all(tenant.api, "links")
    code = link["short_code"]
    assert app.focused == "Copy"
    app.press(Keys.ENTER)
    app.sees("Copied")
    app.field("Long URL").send_keys(Keys.CONTROL, "v")
    assert app.field("Long URL").get_property("value") == link["short_url"]

    def choose(name):
        for _ in range(20):
            if app.focused == name:
                return app.press(Keys.ENTER)
            app.press(Keys.TAB)
        pytest.fail(f"Tab does not reach {name!r}")

    choose(f"QR code of sho.rt/{code}")
    choose("Download PNG")
    assert app.downloaded(f"{code}.png").startswith(b"\x89PNG")
    app.press(Keys.ESCAPE)
    choose(f"More for sho.rt/{code}")
    choose("Disable")
    app.sees("Disabled", ".link-row")
    assert tenant.api.visit(code).status == 410
    assert app.focused == f"More for sho.rt/{code}"
    app.press(Keys.ENTER)
    choose("Delete")
    app.sees("its code is gone for good", "dialog")
    choose("Delete for good")
    app.sees("No links yet")
    assert tenant.api.link(code).status == 410


@pytest.mark.both_browsers
def test_the_list_is_searched_filtered_and_paged(app, tenant):
    needle = tenant.api.create(title="Café & more", tags=["a+b"], custom_alias=unique("é") + "/x")
    bulk = [{"long_url": f"https://example.com/{number}"} for number in range(52)]
    json_of(tenant.api.post("/api/v1/shorten/bulk", json={"links": bulk}))
    add_clicks(tenant, needle["short_code"], 2)

    def shows(count):
        eventually(lambda: len(app.text(".link-name").split()) == count, f"{count} links")

    app.go("/links")
    shows(50)
    app.click("Show more")
    shows(53)
    app.enter("Search links", "CAFÉ &")
    shows(1)
    assert app.text(".link-clicks strong") == "2"
    app.enter("State", "Disabled")
    app.click("Clear the filters")
    shows(50)
    app.go(f"/links?tag={quote('a+b')}")
    shows(1)
    app.enter("And tag", "other")
    app.sees("No links match")
    assert app.run("return location.hash") == "#/links?tag=a%2Bb&tag=other"
    app.go(f"/links?tag={quote('a+b')}")
    shows(1)
    app.find(".link-name").click()
    app.sees(needle["long_url"], ".link-head")
