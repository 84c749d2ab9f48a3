"""Coming back to a list, and rows that stay where they are."""
import pytest
from selenium.webdriver.common.keys import Keys

from harness import eventually
from harness.links import create_all

pytestmark = pytest.mark.xdist_group("dashboard")

TOP_OF = """return [...document.querySelectorAll('.link-name')]
    .find((each) => each.textContent === arguments[0])?.getBoundingClientRect().top"""


def names(app):
    return app.text(".link-name").split()


def scroll_to(app, name):
    """Returns how far from the window's top the link then is."""
    app.run("arguments[0].scrollIntoView({block: 'center'})", app.find("a", name))
    return app.run(TOP_OF, name)


def is_at(app, name, top):
    def arrived():
        assert app.run(TOP_OF, name) == pytest.approx(top, abs=1)
        return True
    return eventually(arrived, f"{name} to be where it was", interval=0.05)


@pytest.mark.both_browsers
def test_every_way_back_leads_to_the_same_filter_rows_and_position(app, tenant):
    app.refusals = {410}  # A link's page can refresh just as the link is deleted.
    create_all(tenant.api, [{"tags": ["a", "b"]}] * 110 + [{"tags": ["a"]}])
    app.go("/links?tag=a&tag=b")
    app.click("Show more")
    eventually(lambda: len(names(app)) == 100, "the second page")
    rows, name = names(app), names(app)[70]
    top = scroll_to(app, name)

    def open_link(which):
        app.click(which)
        app.find(".link-head")
        app.settle()

    def is_back():
        is_at(app, name, top)
        assert app.run("return location.hash") == "#/links?tag=a&tag=b&pages=2"

    open_link(name)
    app.driver.back()
    is_back()
    assert names(app) == rows
    app.driver.refresh()
    is_back()

    open_link(name)
    app.driver.refresh()
    app.click("Edit")
    app.enter("Title", "Edited")
    app.press(Keys.ENTER)
    app.sees("Edited", ".link-head")
    tenant.api.create(tags=["a", "b"])
    app.find(".back").click()
    is_back()

    open_link(rows[72])
    app.click("More")
    app.click("Delete")
    app.click("Delete for good")
    is_back()
    assert rows[72] not in names(app)

    app.enter("Search links", "example")
    eventually(lambda: len(names(app)) == 50, "a new filter to start at the first page")
    assert "pages" not in app.driver.current_url


def test_rows_stay_when_one_is_deleted_or_made(app, tenant):
    create_all(tenant.api, [{}] * 100)
    app.go("/links?pages=2")
    rows = names(app)
    top = scroll_to(app, rows[61])
    app.click(f"More for {rows[60]}")
    app.click("Delete")
    app.click("Delete for good")
    assert app.find("[data-gone=Deleted] .link-name").text == rows[60]
    assert app.run(TOP_OF, rows[61]) == top
    assert app.focused == rows[61]

    # The reload that follows a new link, as if it came late.
    create_all(tenant.api, [{}] * 2)
    app.run("document.querySelector('.link-list').closest('.remote').reload()")
    eventually(lambda: names(app)[2:] == rows, "the new links above all the others")
    is_at(app, rows[61], top)


def test_a_click_aimed_before_a_row_came_is_ignored_and_a_deleted_link_is_not_offered(app, tenant):
    app.enter("Long URL", "example.com/first")
    app.press(Keys.ENTER)
    name = app.find(".link-name").text
    tenant.api.create()
    was_followed = app.driver.execute_async_script("""
        document.querySelector('.link-list').closest('.remote').reload().then(() => arguments[0](
            document.querySelector('.link-name').dispatchEvent(
                new MouseEvent('click', {detail: 1, bubbles: true, cancelable: true}))));""")
    assert not was_followed
    app.click(f"More for {name}")
    app.click("Delete")
    app.click("Delete for good")
    app.find("[data-gone]")
    assert app.text(".made") == ""
    assert app.barriers() == []
