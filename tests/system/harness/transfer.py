"""Importing and exporting."""
import contextlib
import csv
import io
import itertools
import json
from pathlib import Path
from urllib.parse import urlencode

from .accounts import json_of
from .polling import eventually
from .raw import RawConnection, head
from .wire import slot_of

SAMPLES = Path(__file__).parent.parent / "files/samples"


def send_file(api, content, **query):
    body = content.encode() if isinstance(content, str) else content
    return api.post("/api/v1/imports", body=body, query=query)


def import_file(api, content, **query):
    """The report."""
    return json_of(send_file(api, content, **query))


def job_of(api, import_id, **fields):
    """The import, which must have those fields."""
    job = json_of(api.get(f"/api/v1/imports/{import_id}"))
    assert job | fields == job, job
    return job


def stop_import(api, import_id, **query):
    """The import once it has ended."""
    def ended():
        job = json_of(api.post(f"/api/v1/imports/{import_id}/stop", query=query))
        return job["state"] != "stopping" and job
    return eventually(ended, "the import to stop")


@contextlib.contextmanager
def half_sent(api, content, import_id, **query):
    """An import that has made links, and awaits the second half of its file. Gives a function that
    sends that half and returns the reply."""
    def send_rest():
        with contextlib.suppress(ConnectionError):
            upload.send(content[len(content) // 2:])
        return upload.reply()

    with RawConnection(api.port) as upload:
        upload.send(head("POST", "/api/v1/imports?" + urlencode(query | {"import_id": import_id}),
                         f"Authorization: Bearer {api.key}", f"Content-Length: {len(content)}")
                    + content[:len(content) // 2])
        eventually(lambda: job_of(api, import_id)["created"], "the first links")
        yield send_rest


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


@contextlib.contextmanager
def exports_breaking_midway(deployment):
    """Slots are exported in order, so the shard of the last one is down meanwhile."""
    last = next(code for code in map(str, itertools.count()) if slot_of(code, "") == 1023)
    shard = next(each for each in deployment.shards if list(deployment.codes_on(each, [last])))
    shard.kill()
    try:
        yield
    finally:
        deployment.start()
