"""Importing and exporting in the web app."""
import pytest

from harness import eventually, unique
from harness.accounts import list_all

pytestmark = pytest.mark.xdist_group("dashboard")


@pytest.mark.both_browsers
def test_a_dropped_file_is_previewed_imported_and_exported(app, tenant):
    code = unique()
    app.go("/transfer")
    app.drop(f"short_code,long_url\n{code},https://example.com/1\nx,data:,1\n")
    app.sees("Nothing has changed yet")
    app.sees(f"sho.rt/{code}", "table")
    app.sees("Rejected\n1")
    assert tenant.api.link(code).status == 404
    app.click("Import 1 link")
    app.sees("old.csv is imported")
    assert tenant.api.visit(code).location == "https://example.com/1"
    app.click("Download CSV")
    assert code.encode() in app.downloaded("links.csv")


def test_a_file_s_encoding_is_picked_from_a_menu_and_not_kept_for_the_next(app, tenant):
    app.refusals.add(400)
    app.go("/transfer")
    app.drop("alias,url\nřeč,https://example.com/\n", "windows-1250")
    app.sees("2 is not valid UTF-8")
    app.run("arguments[0].value = 'windows-1250';"
            "arguments[0].dispatchEvent(new Event('change', {bubbles: true}))",
            app.field("Encoding"))
    app.sees("generic, csv, windows-1250")
    app.drop("alias,url,title\nřeč,https://example.com/,Příliš\n")
    app.sees("Příliš", "table")


def test_an_import_outlasts_its_page_and_can_be_stopped(app, tenant):
    text = "short_code,long_url\n" + "".join(
        f"{unique()},https://example.com/{'long' * 400}\n" for _ in range(200))
    app.go("/transfer")
    app.drop(text)
    app.sees("Nothing has changed yet")
    with app.uploading_slowly(bytes_a_second=len(text) // 120):
        app.click("Import 200 links")
        app.go("/keys")
        app.go("/transfer")
        app.sees("Importing old.csv")
        eventually(lambda: app.find("progress").get_property("value") > 0, "progress")
        app.click("Stop")
        app.sees("The links made so far stay")
    app.drop(text)
    app.sees("Nothing has changed yet")
    app.find(".form-actions .primary").click()
    app.sees("old.csv is imported")
    assert len(list_all(tenant.api, "links")) == 200
