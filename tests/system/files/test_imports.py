"""POST /imports. How files are read is tested more closely in tests/unit/transfer."""
import csv
import io
import json

import pytest

from harness import Serve, assert_problem, assert_redirect, eventually, unique
from harness.accounts import audit_of, json_of, list_all, make_tenant, visit_at
from harness.links import IPHONE, follow, new_url, stats_with
from harness.raw import exchange, head
from harness.transfer import (SAMPLES, counts, export, import_file, numbered_rows, reasons, rows_of,
                              send_file)

with open(SAMPLES / "expected.tsv", encoding="utf-8") as expectations:
    EXPECTED = list(csv.DictReader(expectations, delimiter="\t"))


@pytest.fixture
def tenant(api):
    return make_tenant(api)


def resaved(content, separator, encoding):
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""),
                           delimiter=";" if b"URL;" in content else ","))
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["Our links"], []] + rows)
    return text.getvalue().encode(encoding)


@pytest.mark.parametrize("name", sorted({row["file"] for row in EXPECTED}))
def test_each_layout_gives_exactly_its_links(tenant, name):
    content = (SAMPLES / name).read_bytes()
    expected = {row["code"]: row for row in EXPECTED if row["file"] == name}
    for saved, named in [(content, {}), (resaved(content, ";", "cp1252"), {"encoding": "cp1252"}),
                         (resaved(content, "\t", "utf-16"), {})]:
        domain = tenant.add_domain()
        report = import_file(tenant.api, saved, domain=domain, **named)
        assert counts(report) == (len(expected), 0, 0), report
        assert report["layout"]["name"] in (name.partition("-")[0].removesuffix(".csv"),
                                            "generic" if name == "spreadsheet.csv" else None)
        links = {link["short_code"]: link for link in list_all(tenant.api, "links", domain=domain)}
        assert links.keys() == expected.keys()
        for code, row in expected.items():
            link = links[code]
            assert (link["long_url"], link["title"] or "", "|".join(link["tags"]), link["clicks"]) \
                == (row["long_url"], row["title"], row["tags"], int(row["clicks"]))
            assert row["created_at"] in ("", link["created_at"]) and not link["is_alias"]
            assert_redirect(visit_at(tenant.api, domain, code), row["long_url"])
        again = import_file(tenant.api, saved, domain=domain, **named)
        assert counts(again) == (0, len(expected), 0)


def test_bad_rows_are_reported_alike_by_an_import_and_a_dry_run(tenant):
    api, word = tenant.api, unique()
    api.create(custom_alias=f"{word}-Mine")
    api.delete(api.create(custom_alias=f"{word}-gone")["short_code"])
    theirs = tenant.operator.create(custom_alias=f"{word}-theirs")
    rows = [(f"{word}-a", "https://example.com/a", None),
            (f"{word}-A", "https://example.com/other-case", None),
            (f"{word}-a", "https://example.com/a", None),
            (f"{word}-a", "https://example.com/changed", "taken"),
            (f"{word}-mine", new_url(), "taken"),
            (f"{word}-theirs", theirs["long_url"], "taken"),
            (f"{word}-gone", new_url(), "retired"),
            ("API/x", new_url(), "reserved"),
            (f"{word}-script", "javascript:alert(1)", "javascript"),
            (f"{word}-self", f"https://sho.rt/{word}-self", "loop"),
            ("", "https://example.com/no-code", None)]
    content = "code,url\n" + "".join(f"{code},{url}\n" for code, url, _ in rows)
    assert api.visit(f"{word}-a").status == 404

    dry_run = import_file(api, content, dry_run="true")
    assert len(list_all(api, "links")) == 1
    report = import_file(api, content)
    assert counts(report) == counts(dry_run) == (3, 1, 7)
    assert report["rejected"] == dry_run["rejected"]
    assert [each["short_url"] for each in report["samples"]] \
        == [each["short_url"] for each in dry_run["samples"]]
    for line, (_, _, cause) in enumerate(rows, 2):
        assert cause in reasons(report)[line] if cause else line not in reasons(report)
    assert_redirect(api.visit(f"{word}-a"), "https://example.com/a")
    assert_redirect(api.visit(f"{word}-A"), "https://example.com/other-case")
    assert_redirect(api.visit(f"{word}-theirs"), theirs["long_url"])


def test_a_loop_within_the_file_is_not_closed(tenant):
    a, b = unique(), unique()
    report = import_file(tenant.api, f"code,url\n{a},https://sho.rt/{b}\n{b},https://sho.rt/{a}\n")
    assert counts(report) == (1, 0, 1) and "loop" in reasons(report)[3]


def test_a_row_without_a_code_gets_the_code_that_dedupe_gives(tenant):
    api, first, second = tenant.api, new_url(), new_url()
    api.delete(api.create(second, dedupe=True)["short_code"])
    known = api.create(first, dedupe=True)
    report = import_file(api, f"{first}\n{second}\n{second}\n")
    assert counts(report) == (1, 2, 0)
    assert [each["short_code"] for each in report["samples"][:2]] \
        == [known["short_code"], json_of(api.shorten(second, dedupe=True))["short_code"]]


def test_links_stay_on_the_tenant_s_domains(api, tenant):
    own, chosen, theirs = tenant.add_domain(), tenant.add_domain(), make_tenant(api).add_domain()
    word = unique()
    content = "short_url,long_url\n" + "".join(
        f"{host}/{word}{number},{new_url()}\n"
        for number, host in enumerate([f"https://{own.upper()}", theirs, "bit.ly", "sho.rt"]))
    report = import_file(tenant.api, content, domain=chosen)
    assert counts(report) == (4, 0, 0)
    assert f"such as {theirs}, get new addresses (2)" in report["notes"][0]
    assert [link["domain"] for link in list_all(tenant.api, "links")] == [None, chosen, chosen, own]
    assert_problem(send_file(tenant.api, content, domain=theirs), 404, field="domain")


@pytest.mark.parametrize("content, cause", [
    ("Short link,key,url\nhttps://dub.example,_root,https://example.com/\n", "root_url"),
    ("Short link,url\nhttps://dub.example/,https://example.com/\n", "root_url"),
    ("Link,Custom Link,url\nbit.ly/a,bit.ly/spring sale,https://example.com/\n", "not a list")])
def test_no_code_is_made_up_from_what_is_not_one(api, content, cause):
    report = import_file(api, content, dry_run="true")
    assert counts(report) == (0, 0, 1) and cause in reasons(report)[2]


def test_a_quota_bounds_the_codes_that_a_file_retires(api):
    tenant, word = make_tenant(api, link_quota=2), unique()
    content = "short_code,long_url,state,is_alias\n" + "".join(
        f"{word}{number},,deleted,true\n" for number in range(3))
    for expected in (2, 0, 1), (0, 2, 1):
        report = import_file(tenant.api_with("links:write", "links:delete"), content)
        assert counts(report) == expected and "link_quota" in reasons(report)[4]
    assert counts(import_file(api, content, tenant_id=tenant.id)) == (1, 2, 0)


def test_a_file_cannot_name_another_tenant(api, tenant):
    other = make_tenant(api)
    line = {"long_url": new_url(), "tenant_id": other.id, "domain": other.add_domain()}
    assert import_file(tenant.api, json.dumps(line))["layout"]["ignored_columns"] == ["tenant_id"]
    assert [link["domain"] for link in list_all(tenant.api, "links")] == [None]
    assert list_all(other.api, "links") == []


def test_the_earliest_rows_get_the_quota(api):
    tenant = make_tenant(api, link_quota=3)
    domain = tenant.add_domain()
    content = numbered_rows(5).replace(b"\n", b"\nn0,https://example.com/numbered/0\n", 1)
    for dry_run, expected in ("true", (3, 1, 2)), ("false", (3, 1, 2)), ("false", (0, 4, 2)):
        report = import_file(tenant.api, content, domain=domain, dry_run=dry_run)
        assert counts(report) == expected and list(reasons(report)) == [6, 7]
        assert "quota" in reasons(report)[6]
    tenant.edit(link_quota=10)
    assert counts(import_file(tenant.api, content, domain=domain)) == (2, 4, 0)


def test_a_revoked_host_is_blocked_in_any_field(api, tenant):
    host = f"{unique()}.example"
    json_of(api.post("/api/v1/revocations", json={"host": host, "reason": "phishing"}), 201)
    rules = [{"match_kind": "os", "match_value": "ios", "destination_url": f"https://{host}/"}]
    lines = [{"long_url": f"https://{host}/"}, {"long_url": new_url(), "rules": rules},
             {"long_url": new_url()}]
    report = import_file(tenant.api, "\n".join(map(json.dumps, lines)))
    assert counts(report) == (1, 0, 2)
    assert all("does not link there" in reason for reason in reasons(report).values())


def test_imported_clicks_add_to_the_totals_for_good(api, tenant):
    code, gone = unique(), unique()
    content = f"code,url,clicks,date\n{code},{new_url()},40,2020-01-02\n{gone},{new_url()},2,\n"
    for _ in range(2):
        import_file(tenant.api, content)
    link = json_of(tenant.api.link(code))
    follow(tenant.api, link, {"User-Agent": IPHONE})
    stats_with(tenant.api, link, 1)
    assert tenant.api.delete(gone).status == 204
    json_of(api.post("/api/v1/rollups/rebuild"))

    assert stats_with(tenant.api, link, 1)["imported_clicks"] == link["imported_clicks"] == 40
    assert json_of(tenant.api.stats(gone))["imported_clicks"] == 2
    assert json_of(tenant.api.get("/api/v1/stats"))["imported_clicks"] == 42
    assert [each["clicks"] for each in list_all(tenant.api, "links")] == [41]
    entry, = audit_of(tenant.api, code=code)
    assert entry["action"] == "link.create" and entry["at"] > "2021"


@pytest.mark.parametrize("content, advice", [
    (b"PK\x03\x04\x14\x00", "CSV"), (b"", "empty"), (b"name,age\nAda,36\n", "long_url"),
    (b"url,date\nhttps://example.com/,05/06/2022\n", "date_order")])
def test_an_unreadable_file_gets_advice(tenant, content, advice):
    problem = assert_problem(send_file(tenant.api, content), 400, "unreadable_file")
    assert advice in problem["detail"]
    assert list_all(tenant.api, "links") == []


def test_a_czech_file_keeps_its_alias_once_its_encoding_is_named(tenant):
    domain, url = tenant.add_domain(), new_url()
    content = f"alias;url\r\nplain;{url}\r\nřeč;{url}\r\n".encode("windows-1250")
    problem = assert_problem(send_file(tenant.api, content, domain=domain), 400, "unreadable_file")
    assert "line 3" in problem["detail"] and "--encoding" in problem["detail"]
    assert list_all(tenant.api, "links") == []
    report = import_file(tenant.api, content, domain=domain, encoding="windows-1250")
    assert report["layout"]["encoding"] == "windows-1250"
    assert {link["short_code"] for link in list_all(tenant.api, "links")} == {"plain", "řeč"}
    assert_redirect(visit_at(tenant.api, domain, "řeč"), url)


def test_an_import_takes_date_order_and_dry_run_and_refuses_bad_values(tenant):
    content = "url,date\nhttps://example.com/,05/06/2022\n"
    report = import_file(tenant.api, content, date_order="day-first", dry_run="")
    assert report["dry_run"] and report["samples"][0]["created_at"] == "2022-06-05T00:00:00Z"
    for name in "dry_run", "date_order", "encoding":
        assert_problem(send_file(tenant.api, content, **{name: "maybe"}), 400, field=name)


def test_too_large_a_file_is_refused_before_it_is_sent(api):
    reply = exchange(api.port, head("POST", "/api/v1/imports", f"Authorization: Bearer {api.key}",
                                    f"Content-Length: {(4 << 30) + 1}", "Expect: 100-continue"))
    assert "4 GiB" in assert_problem(reply, 413)["detail"]


def test_the_list_of_rejections_is_bounded_and_their_csv_has_them_all(tenant):
    report = import_file(tenant.api, "code,url\n" + "é,\n" * 100_000, rejected_csv="true")
    assert report["rejected_count"] == report["rejected_csv_rows"] == 100_000
    assert list(reasons(report)) == list(range(2, 10_002))
    assert [(int(row[0]), row[2]) for row in rows_of(report["rejected_csv"].encode())[1:]] \
        == [(number, "é") for number in range(2, 100_002)]


@pytest.mark.parametrize("start, first_row", [
    ("", 1), ("sep=,\r\n", 1), ('"Our\nlinks",,\r\n\r\n', 3), ("Our links\r\n,,\r\n", 3)])
def test_rejected_rows_are_numbered_as_in_a_spreadsheet_and_run_nothing(tenant, start, first_row):
    content = (f'{start}code,url,title\r\n{unique()},{new_url()},"two\nlines"\r\n\r\n,,\r\n'
               f'=1+1,"\t@SUM(A1)\n;-2",\r\nlong,{"é" * 150},"a\n\nb"\r\napi,{new_url()},\r\n')
    report = import_file(tenant.api, content, dry_run="true", rejected_csv="true")
    header, *rows = rows_of(report["rejected_csv"].encode())
    assert header == ["row", "reason", "given_code", "given_destination", "line"]
    assert [int(row[0]) - first_row for row in rows] == [4, 5, 6]
    assert [int(row[4]) - start.count("\n") for row in rows] == [6, 8, 11]
    assert [(each["row"], each["line"]) for each in report["rejected"]] \
        == [(int(row[0]), int(row[4])) for row in rows]
    assert "SUM(A1) ;'-2" in rows[0][1] and rows[2][1] == report["rejected"][2]["reason"]
    assert [row[2:4] for row in rows[:2]] \
        == [["'=1+1", "' @SUM(A1) ;'-2"], ["long", "é" * 98 + "…"]]


def test_a_cell_of_many_lines_is_one_row(tenant):
    notes = "Printed on the menu, the bill, and the door\n" * 250 + "old,https://example.com/,"
    report = import_file(tenant.api, f'code,url,notes\n{unique()},{new_url()},"{notes}"\nbad,,\n')
    assert counts(report) == (1, 0, 1)
    assert (report["rejected"][0]["row"], report["rejected"][0]["line"]) == (3, 253)


def test_an_interrupted_import_ends_as_an_unbroken_one(sandbox):
    count = 12_000
    content = numbered_rows(count)
    deployment = Serve(sandbox, shards=1, exposed=True).start()
    api = deployment.api

    def until_killed():
        yield content[:-1000]
        eventually(lambda: api.metrics().total("import_links_total", outcome="created"),
                   "the first links")
        deployment.kill()

    with pytest.raises(ConnectionError):
        send_file(api, until_killed())
    api = deployment.start().api
    deployment.add("shard").start()  # so that slots move meanwhile
    created, unchanged, rejected = counts(import_file(api, content))
    assert created and unchanged and (created + unchanged, rejected) == (count, 0)

    def has_settled():
        cluster = json_of(api.get("/api/v1/cluster"))
        return len(cluster["shards"]) == 2 and not cluster["moving_slots"]

    columns, *rows = rows_of(export(api, "csv"))
    places = [columns.index(name) for name in ("short_code", "long_url", "clicks")]
    assert sorted([row[at] for at in places] for row in rows) \
        == sorted([code, url, clicks] for code, url, _, clicks in rows_of(content)[1:])
    eventually(has_settled, "the slots to move")
    assert json_of(api.get("/api/v1/stats"))["imported_clicks"] == sum(range(count))
