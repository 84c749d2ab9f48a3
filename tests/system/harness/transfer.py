"""Importing and exporting."""
import csv
import io
import json
from pathlib import Path

from .accounts import json_of

SAMPLES = Path(__file__).parent.parent / "files/samples"


def send_file(api, content, **query):
    body = content.encode() if isinstance(content, str) else content
    return api.post("/api/v1/imports", body=body, query=query)


def import_file(api, content, **query):
    """The report."""
    return json_of(send_file(api, content, **query))


def counts(report):
    return report["created"], report["unchanged"], report["rejected_count"]


def reasons(report):
    return {each["line"]: each["reason"] for each in report["rejected"]}


def export(api, format="ndjson", **query):
    reply = api.get("/api/v1/exports", query={"format": format} | query)
    assert reply.status == 200, reply
    return reply.body


def exported_links(api, **query):
    """By code."""
    return {link["short_code"]: link for link in map(json.loads, export(api, **query).splitlines())}


def rows_of(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def numbered_rows(count):
    """A table in which the link n has n clicks."""
    return ("short_code,long_url,created_at,clicks\n" + "".join(
        f"n{number},https://example.com/numbered/{number},2024-05-01,{number}\n"
        for number in range(count))).encode()
