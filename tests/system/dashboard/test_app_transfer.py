"""Importing and exporting in the web app."""
import os

import pytest

from harness import Split, eventually, unique
from harness.dashboard import App
from harness.transfer import (export, exports_breaking_midway, half_sent, import_file,
                              numbered_rows, rows_of)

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
    app.sees("old.csv gave 1 new link, and 1 row was rejected")
    assert tenant.api.visit(code).location == "https://example.com/1"
    app.click("Download CSV")
    assert app.downloaded("links.csv") == export(tenant.api, "csv")


def test_a_file_s_encoding_is_picked_from_a_menu_and_not_kept_for_the_next(app, tenant):
    app.refusals.add(400)
    app.go("/transfer")
    app.drop("alias,url\nřeč,https://example.com/\n", "windows-1250")
    app.sees("2 is not valid UTF-8")
    assert "--" not in app.text("[role=alert]")
    app.run("arguments[0].value = 'windows-1250';"
            "arguments[0].dispatchEvent(new Event('change', {bubbles: true}))",
            app.field("Encoding"))
    app.sees("generic, csv, windows-1250")
    app.drop("alias,url,title\nřeč,https://example.com/,Příliš\n")
    app.sees("Příliš", "table")


@pytest.mark.parametrize("content, advice", [
    ("name,age\nAda,36\n", "long_url for the destination, and short_code or"),
    ("url,date\nhttps://example.com/,05/06/2022\n", "Pick the order under Dates above.")])
def test_advice_on_a_file_names_its_columns_and_the_page_s_menus(app, tenant, content, advice):
    app.refusals.add(400)
    app.go("/transfer")
    app.drop(content)
    app.sees(advice, "[role=alert]")


def choose(app, path):
    """A file on disk, which unlike a dropped one can change."""
    app.run("return document.querySelector('input[type=file]')").send_keys(str(path))
    app.sees("Nothing has changed yet")


def links_of(tenant):
    return len(export(tenant.api).splitlines())


def test_an_import_shows_its_rows_outlasts_its_page_and_stops(app, tenant, tmp_path):
    app.refusals.add(409)
    path, word = tmp_path / "old.csv", unique()
    # The comments take a minute to send, so the import cannot end by itself.
    path.write_text("short_code,long_url\n"
                    + "".join(f"{word}{number},https://example.com/\n" for number in range(5000))
                    + f"# {'x' * 100_000}\n" * 300)
    app.go("/transfer")
    choose(app, path)
    with app.uploading_slowly(bytes_a_second=500_000):
        app.click("Import 5,000 links")
        app.go("/keys")
        app.go("/transfer")
        eventually(lambda: 0 < app.find("progress").get_property("position") < 1, "some rows")
        app.sees("of 5,000 rows")
        app.click("Stop")
        app.sees("Stopped.", "[role=alert]")
    app.sees(f"Stopped. {links_of(tenant):,} links were made")
    assert 0 < links_of(tenant) < 5000


@pytest.mark.both_browsers
def test_an_import_from_elsewhere_is_shown_and_can_be_stopped(app, tenant):
    with half_sent(tenant.api, numbered_rows(12_000), "elsewhere", name="theirs.csv",
                   domain=tenant.add_domain()) as send_rest:
        app.go("/transfer")
        app.sees("Importing theirs.csv")
        app.click("Stop")
        app.sees("Stopped", "table")
        assert send_rest().status == 409
    made = links_of(tenant)
    with half_sent(tenant.api, numbered_rows(12_000), "cut", domain=tenant.add_domain()):
        app.driver.refresh()
    app.sees(f"{made:,} links were made", "tbody tr:last-child")
    app.sees("The upload ended early", "tbody tr:first-child")
    assert app.barriers() == []


@pytest.mark.both_browsers
def test_a_file_that_was_saved_again_is_asked_for_again(app, tenant, tmp_path):
    path = tmp_path / "links.txt"
    path.write_text("https://example.com/1\n")
    os.utime(path, (1e9, 1e9))
    app.go("/transfer")
    choose(app, path)
    path.write_text("https://example.com/2\n")
    app.click("Import 1 link")
    app.sees("Choose the file again. Nothing was imported")
    choose(app, path)
    app.click("Import 1 link")
    app.sees("links.txt is imported")
    assert b"example.com/2" in export(tenant.api) and links_of(tenant) == 1


def test_every_rejected_row_can_be_downloaded_and_nothing_is_not_called_imported(app, tenant):
    code = unique()
    app.go("/transfer")
    app.drop(f'code,url,title\n{code},https://example.com/,"two\nlines"\n' + "=x,,\n" * 250)
    app.sees("Row 3\n", "tbody tr:first-child")
    app.operator.create(custom_alias=code)
    app.click("Import 1 link")
    app.sees("No link was made from old.csv: 251 rows were rejected")
    app.click("Download 251 rejected rows")
    rows = rows_of(app.downloaded("old-rejected.csv"))[1:]
    assert [(int(row[0]), row[2]) for row in rows] \
        == [(2, code), *((number, "'=x") for number in range(3, 253))]


def test_an_export_that_breaks_midway_says_why_and_saves_nothing(sandbox):
    """Not on the shared deployment, where a drain may have left one shard with every slot."""
    deployment = Split(sandbox).start()
    import_file(deployment.api, numbered_rows(2000))
    with App(deployment) as app:
        app.sign_in(app.operator)
        app.go("/transfer")
        with exports_breaking_midway(deployment):
            app.click("Download NDJSON")
            app.sees("The export failed, and no file was saved", "[role=alert]")
        assert "connection" not in app.text("[role=alert]")
        assert not (app.downloads / "links.ndjson").exists()
        assert [line for line in app.console() if "/exports" in line] == []
