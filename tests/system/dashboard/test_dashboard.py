"""The web app in Chromium. All tests share one browser and one deployment, and so one worker."""
import re
import time
from datetime import datetime, timedelta, timezone
from urllib.parse import quote

import pytest
from selenium.webdriver.common.keys import Keys

from harness import Sandbox, Serve, Split, eventually, unique
from harness.accounts import (json_of, list_all, make_key, make_tenant, revoke_key, unique_domain,
                              visit_at)
from harness.browser import Browser
from harness.cli import StandIn
from harness.clicks import add_clicks
from harness.regions import joiner
from harness.replicas import Hosts
from harness.upgrades import OLD, on_previous
from harness.wire_records import CERT_ACTIVE, CERT_FAILED, CHECK_FAILED

pytestmark = pytest.mark.xdist_group("dashboard")

MARKUP = "<img src=x onerror=alert(1)>"
PHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) AppleWebKit/605.1.15 Safari/604.1"
CHART = """const {labels, datasets} = Chart.getChart(document.querySelector('canvas')).data;
           return Object.fromEntries(labels.map((label, at) => [label, datasets[0].data[at]]));"""


class App(Browser):
    """`refusals` are the statuses of the failed requests that a test means to cause."""

    def __init__(self, deployment):
        super().__init__(deployment.sandbox.directory)
        self.deployment = deployment
        self.operator = deployment.api
        self.base = f"http://127.0.0.1:{deployment.gateway.port}"
        self.refusals = set()

    def sign_in(self, api):
        """With a one-time link, as `serve` prints it."""
        token = json_of(api.post("/api/v1/sessions/links"), 201)["token"]
        self.run("document.querySelector('.account')?.remove()")  # the earlier session's
        self.driver.get(f"{self.base}/-/app/#/sign-in?token={token}")
        eventually(lambda: self.text(".account"), "the sign-in")
        self.settle()

    def travel_to(self, zone):
        self.emulate(zone=zone)
        self.driver.refresh()
        self.settle()

    def drop(self, text, encoding="utf-8"):
        self.run("""const dataTransfer = new DataTransfer();
                    dataTransfer.items.add(new File([new Uint8Array(arguments[1])], 'old.csv'));
                    arguments[0].dispatchEvent(new DragEvent('drop', {dataTransfer}));""",
                 self.find(".drop"), list(text.encode(encoding)))

    def clicks_in_chart(self):
        return {label: clicks for label, clicks in self.run(CHART).items() if clicks}


@pytest.fixture(scope="module")
def running_app(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("dashboard")) as sandbox:
        with App(Split(sandbox, base_url="https://sho.rt", guests="on").start()) as app:
            yield app


@pytest.fixture
def app(running_app):
    """Fails a test that leaves anything unexpected in the console, such as a breach of the CSP."""
    running_app.refusals = set()
    yield running_app
    running_app.emulate()
    meant = tuple(f"responded with a status of {status}" for status in running_app.refusals)
    assert [line for line in running_app.console() if not any(m in line for m in meant)] == []
    running_app.deployment.sandbox.check()


@pytest.fixture
def tenant(app):
    """A new one, signed in."""
    tenant = make_tenant(app.operator)
    app.sign_in(tenant.api)
    return tenant


def test_a_guest_shortens_on_the_front_page_and_signs_in_with_a_key(app):
    app.refusals = {401}
    tenant = make_tenant(app.operator)
    app.driver.execute_cdp_cmd("Network.clearBrowserCookies", {})
    app.open(app.base)
    app.enter("Long URL", "example.com/guest")
    app.press(Keys.ENTER)
    code = app.find(".made-link").text.removeprefix("sho.rt/")
    assert app.operator.visit(code).location == "https://example.com/guest"
    assert app.barriers() == []

    app.click("Sign in")
    app.enter("API key", "wrong")
    app.press(Keys.ENTER)
    assert "key" in app.error_beside("API key")
    app.enter("API key", tenant.key["key"])
    app.press(Keys.ENTER)
    app.sees("No links yet")
    assert app.run("return document.cookie + localStorage.length + sessionStorage.length") == "00"
    app.click("Sign out")
    app.field("API key")
    assert app.driver.get_cookies() == []


def test_a_key_sees_what_its_scopes_allow_until_it_is_revoked(app):
    app.refusals = {401}
    tenant = make_tenant(app.operator)
    code = tenant.api.create()["short_code"]
    key = make_key(tenant.api, ["links:read"])
    app.sign_in(tenant.api.with_key(key["key"]))
    assert "token" not in app.driver.current_url
    assert app.text("nav a").split("\n") == ["Links", "Import and export", "API reference"]
    app.go(f"/links/{code}")
    assert app.text("main .button").split("\n") == ["Copy", "QR code"]
    app.go("/keys")
    app.sees("It needs the scope keys:write")
    revoke_key(tenant.api, key["key_id"])
    eventually(lambda: tenant.api.with_key(key["key"]).get("/api/v1/me").status == 401)
    app.go("/links")
    app.sees("Your session has ended")


def test_a_key_that_cannot_read_links_still_makes_them(app):
    tenant = make_tenant(app.operator)
    app.sign_in(tenant.api_with("links:write"))
    app.enter("Long URL", "example.com/blind")
    app.press(Keys.ENTER)
    app.sees("sho.rt/", ".made-link")
    assert app.text(".made .button") == "Copy"
    app.click("New link with options")
    app.enter("Destination", "example.com/options")
    app.click("Make the link")
    shown = eventually(lambda: app.text("dialog code"), "the short link")
    assert tenant.api.visit(shown.split("/")[-1]).location == "https://example.com/options"
    app.go("/transfer")
    assert app.text("main h2") == "Import"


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


def test_the_editor_sets_every_option_and_names_the_field_at_fault(app, tenant):
    app.refusals = {400, 409}
    domain = tenant.add_domain()
    tenant.api.create(custom_alias="taken", domain=domain)
    app.travel_to("Asia/Tokyo")
    app.enter("Long URL", "https://example.com/a?x=%7e#top")
    app.click("New link with options")
    app.click("Campaign tracking (UTM)")
    for label, text in {"Source": "news letter", "Domain": domain, "Alias": "taken",
                        "Title": "Spring", "Tags": "a, b c",
                        "Click limit": "500", "Destination once expired": "example.com/over",
                        "Password": "secret", "Redirect": "307 Temporary, keeps a POST"}.items():
        app.enter(label, text)
    for label, year in {"Starts": 2090, "Expires": 2091}.items():
        app.run("arguments[0].value = arguments[1]", app.field(label), f"{year}-01-01T09:00")
    app.click("Pass on the visitor's query")
    app.click("Add a rule")
    rule = app.find(".rule")
    app.enter("Condition", "System is", rule)
    app.enter("Value", "iOS", rule)
    app.enter("Destination", "javascript:alert(1)", rule)
    app.click("Make the link")
    app.sees('The scheme "javascript:" is never allowed', ".rule .error")
    app.enter("Destination", "https://example.com/ios", rule)

    app.sees("The main destination", ".landing")
    app.enter("System", "iOS")
    app.sees("Rule 1\nhttps://example.com/ios", ".landing")
    app.click("Make the link")
    assert "taken" in app.error_beside("Alias") and app.focused == "Alias"
    app.enter("Alias", "free")
    app.press(Keys.ENTER)
    app.sees("System is iOS", ".facts")
    link = json_of(tenant.api.link("free", domain=domain))
    assert link == link | {
        "long_url": "https://example.com/a?x=%7e&utm_source=news%20letter#top", "title": "Spring",
        "tags": ["a", "b c"], "not_before": "2090-01-01T00:00:00Z",
        "expiry": "2091-01-01T00:00:00Z", "max_clicks": 500, "has_password": True,
        "expired_url": "https://example.com/over", "redirect_status": 307, "forward_query": True}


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
    app.sees("Expired", ".link-head")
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


def test_an_edit_changes_nothing_else_and_the_history_leads_back(app, tenant):
    rules = [{"match_kind": "time", "match_value": "2090-01-01T00:00:30Z/", "priority": 7,
              "destination_url": "https://example.com/later"}]
    link = tenant.api.create(password="secret", expiry="2091-01-01", tags=["a,b"], rules=rules)
    code = link["short_code"]
    app.go(f"/links/{code}/edit")
    link = json_of(tenant.api.request("PATCH", tenant.api.link_path(code), json={"title": "New"}))
    app.enter("Destination", "https://example.com/second")
    app.click("Save changes")
    app.sees(f"{link['long_url']} → https://example.com/second", ".timeline")
    assert tenant.api.link(code).json == link | {"long_url": "https://example.com/second"}
    app.click("Restore the earlier destination")
    app.click("Change the destination")
    app.sees(link["long_url"], ".link-head")
    assert tenant.api.link(code).json == link


def test_unsaved_edits_are_dropped_only_on_request(app, tenant):
    link = tenant.api.create()
    editor = f"/links/{link['short_code']}/edit"
    app.go(editor)
    app.enter("Title", "Unsaved")
    for leave in app.driver.back, lambda: app.click("Keys"), lambda: app.click("Sign out"):
        leave()
        app.click("Keep editing")
        assert app.field("Title").get_property("value") == "Unsaved"
        assert app.driver.current_url.endswith(editor)
    app.click("Keys")
    app.click("Discard")
    app.sees("Keys", "h1")

    app.go(editor)
    app.enter("Title", "Cancelled")
    app.click("Cancel")
    app.sees(link["long_url"], ".link-head")
    assert tenant.api.link(link["short_code"]).json == link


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


def test_revoking_a_key_names_those_that_go_with_it_and_can_keep_them(app, tenant):
    issuer = make_key(tenant.api, name="deploy", expires_at="2131-01-01")
    issued = tenant.api.with_key(make_key(tenant.api.with_key(issuer["key"]), name="site")["key"])
    app.go("/keys")
    app.sees("by deploy", "tbody tr:first-child")
    app.sees("2131", "tbody tr:first-child")
    app.find("tbody tr:nth-child(2) button").click()
    app.sees("1 other key with it: site", "dialog")
    assert app.barriers() == []
    app.click("Keep the keys that it issued")
    app.click("Revoke the key")
    app.sees("Revoked", "tbody tr:nth-child(2)")
    assert issued.get("/api/v1/me").status == 200


def test_the_operator_sets_up_a_tenant_with_a_key_and_a_domain(app):
    app.refusals = {409, 503}
    name, domain = unique("tenant"), unique_domain()
    app.sign_in(app.operator)
    app.go("/tenants")
    app.click("New tenant")
    app.enter("Name", name)
    app.enter("Link quota", "7")
    app.enter("Storage in MB", "2.5")
    app.click("Make the tenant")
    app.sees(name, "tbody tr:first-child")
    app.click("Open")
    app.sees(f"You are working in {name}")

    app.go("/keys")
    app.click("New key")
    app.enter("Name", "website")
    app.click("See clicks")
    app.click("Issue the key")
    api = app.operator.with_key(app.find(".secret").text)
    me = json_of(api.get("/api/v1/me"))
    assert (me["name"], me["link_quota"], me["scopes"]) == (name, 7, ["links:read", "links:write"])
    assert me["storage_quota"] == 2_500_000

    app.go("/domains")
    app.click("Add a domain")
    app.enter("Domain", domain)
    app.click("Add the domain")
    app.sees("Waiting for DNS")
    proof = json_of(api.get(f"/api/v1/domains/{domain}"))["verification"]
    assert app.text("td code").split("\n") == [proof["name"], proof["value"], domain, "sho.rt"]
    app.click("Check the TXT record")
    app.find(".error")
    app.click("Verify without DNS")
    app.sees("Verified", ".badge")
    app.click(f"More for {domain}")
    app.click("Edit redirects")
    app.enter("The bare domain leads to", "example.com/home")
    app.click("Save")
    app.sees("https://example.com/home", ".facts")
    assert visit_at(api, domain).location == "https://example.com/home"

    app.go("/keys")
    app.click("Revoke")
    app.click("Revoke the key")
    app.sees("Revoked", ".badge")
    eventually(lambda: api.get("/api/v1/me").status == 401, "the key to be refused")
    app.click("Back to the default tenant")
    eventually(lambda: name not in app.text(), "the tenant to be left")


def test_a_visitors_report_is_reviewed_and_the_revocation_lifted(app):
    code = make_tenant(app.operator, name="Reported Ltd").api.create()["short_code"]
    app.open(f"{app.base}/{code}+")
    app.click("Report this link")
    assert app.barriers() == []
    app.enter("What is wrong with it?", MARKUP)
    app.click("Send report")
    app.sees("Thank you")

    app.sign_in(app.operator)
    app.go("/review")
    app.sees(MARKUP, ".facts")
    app.sees("Reported Ltd", ".facts")
    app.click("Revoke")
    app.sees("Nothing to review")
    eventually(lambda: app.operator.visit(code).status == 410, "the link to be revoked")
    app.go("/revocations")
    app.sees(f"sho.rt/{code}")
    app.click("Lift")
    app.click("Lift it")
    app.sees("Nothing is revoked")
    eventually(lambda: app.operator.visit(code).status == 302, "the link to work again")


def test_the_operator_revokes_a_host_and_drains_a_shard(app):
    host = unique_domain()
    code = app.operator.create(f"https://{host}/")["short_code"]
    app.sign_in(app.operator)
    app.go("/revocations")
    app.click("Revoke a host")
    app.enter("Host", host)
    app.enter("Reason", "legal")
    app.click("Revoke")
    app.sees(host, "table")
    eventually(lambda: app.operator.visit(code).status == 451, "the link to be revoked")
    app.click("Lift")
    app.click("Lift it")
    app.sees("Nothing is revoked")

    app.go("/cluster")
    app.sees("2 of 2")
    app.click("Drain")
    app.click("Drain the shard")
    app.sees("Drained", ".badge")


def test_an_unfinished_upgrade_shows_who_holds_it_back_and_keys_without_an_issuer(sandbox):
    home = Serve(sandbox, shards=1, exposed=True)
    on_previous(home.home)
    issuer = make_key(home.start().api)
    make_key(home.api.with_key(issuer["key"]), name="site")
    with App(joiner(sandbox, home, shards=1).start()) as app:
        app.sign_in(app.operator)
        app.go("/cluster")
        app.sees(f"stays at version {OLD} while", ".notice")
        app.sees(f"region 0 runs version {OLD}", ".notice")
        app.go("/keys")
        app.find("tbody tr:nth-child(2) button").click()
        app.sees("go on working: site", "dialog")


def test_each_group_of_replicas_shows_its_epoch_lag_and_warnings(sandbox):
    hosts = Hosts(sandbox, shards=1).grow()
    hosts.hosts[2].stop()
    hosts.wait_whole()
    hosts.api.create()
    away = joiner(sandbox, hosts, shards=1).start()
    with App(hosts) as app:
        def shows_the_shard():
            group = hosts.groups()["shard", "main-1"]
            lag = max(replica["lag"] for replica in group["replicas"])
            return lag and re.search(rf"Shard[^S]*Down.*?Two replicas are in sync;[^\d]*2 of 3\D+"
                                     rf"{lag}\D+{group['epoch']}\b", app.text("main"), re.S)

        app.sign_in(app.operator)
        app.go("/cluster")
        eventually(shows_the_shard, "the shard's group to show")
        eventually(lambda: re.search(rf"Region 1\s+{away.home.endpoint}\s+In touch\s+Under 1 s",
                                     app.text("main")), "the other region to show")
        hosts.hosts[2].start(min_free_mb=10**9)
        app.sees("Disk problem", ".badge")
        app.sees(f"{hosts.hosts[2].data}/shard-1: the disk is full")
        app.sees("1 disk problem")
        assert app.barriers() == []


def test_the_reference_shows_every_route_of_the_description(app, tenant):
    paths = json_of(tenant.api.get("/api/v1/openapi.json"))["paths"]
    count = sum(map(len, paths.values()))
    app.go("/reference")
    app.run("document.querySelectorAll('.operation').forEach((each) => each.open = true)")
    eventually(lambda: app.text(".operation .copyable").count("curl ") == count, "every route")
    app.enter("Search routes", "issue a key")
    app.sees("Needs a key with keys:write")
    assert app.text(".operation > summary code") == "/api/v1/keys"


def test_every_view_shows_markup_as_text_fits_a_phone_and_has_no_barriers(app):
    tenant = make_tenant(app.operator, name=MARKUP, plan=MARKUP, link_quota=5)
    make_key(tenant.api, name=MARKUP)
    json_of(tenant.api.post("/api/v1/domains", json={"domain": unique_domain()}), 201)
    rule = {"match_kind": "query", "match_value": "a=<b>", "destination_url": "https://a.example"}
    code = tenant.api.create(f"https://example.com/{MARKUP}&lt;" + "long" * 99, title=MARKUP,
                             tags=[MARKUP], rules=[rule])["short_code"]
    add_clicks(tenant, code, 1, referrer_host="<b>referrer</b>")
    app.sign_in(app.operator)
    app.go("/tenants")
    app.click("Open")
    app.sees(f"You are working in {MARKUP}")

    destination = f"example.com/{quote(MARKUP, safe='=()')}&lt;"
    views = {"/links": [MARKUP, destination],
             f"/links/{code}": [MARKUP, destination, "a=<b>", "<b>referrer</b>"],
             f"/links/{code}/edit": [destination], "/overview": [f"Plan: {MARKUP}", "1 of 5"],
             "/transfer": ["Drop a file"], "/domains": ["TXT"], "/keys": [MARKUP],
             "/audit": [MARKUP, destination], "/reference": ["/api/v1/shorten"],
             "/tenants": [MARKUP], "/review": ["Waiting"], "/revocations": ["Revoke a host"],
             "/cluster": ["1,024 slots"]}
    assert {f"#{route}" for route in views} > set(app.run(
        "return [...document.querySelectorAll('nav a')].map((link) => link.hash)"))
    for number, (route, texts) in enumerate(views.items()):
        app.emulate(width=390, scheme=["light", "dark"][number % 2])
        app.go(route)
        for text in texts:
            app.sees(text, "main")
        assert app.run("return document.querySelectorAll('main img, main b').length") == 0, route
        assert app.run("return document.documentElement.scrollWidth") <= 390, route
        assert app.barriers() == [], route


def test_markup_that_got_in_would_not_run_and_would_be_noticed(app, tenant):
    app.run("document.querySelector('main').insertAdjacentHTML('beforeend', arguments[0])",
            "<button onclick='window.ran = true'></button>")
    app.run("document.querySelector('main > button').click()")
    eventually(lambda: "Content Security Policy" in "".join(app.console()), "the refusal")
    assert not app.run("return window.ran")
    assert [barrier.split(":")[0] for barrier in app.barriers()] == ["button-name"]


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
