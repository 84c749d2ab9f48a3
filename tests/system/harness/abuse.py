"""Revoking links, reporting them, reviewing decisions, and writing lists."""
from .accounts import json_of, list_all
from .polling import eventually

REVOCATIONS = "/api/v1/revocations"


def revoke(api, link=None, reason="phishing", **fields):
    """Revokes a link, given as its JSON, or what the fields name. Returns the revocation."""
    name = {"code": link["short_code"], "domain": link["domain"]} if link else {}
    return json_of(api.post(REVOCATIONS, json=name | fields | {"reason": reason}), 201)


def lift(api, code, status=204, **query):
    reply = api.request("DELETE", f"{REVOCATIONS}/{code}", query=query)
    assert reply.status == status, reply


def status_of(api, link):
    return api.visit(link["short_code"]).status


def await_status(api, link, status):
    eventually(lambda: status_of(api, link) == status, f"{link['short_code']} to answer {status}")


def report(api, link, reason="It asks for my password"):
    return api.post("/api/v1/reports", json={"code": link["short_code"], "reason": reason},
                    keyed=False)


def decisions_of(api, link=None, **query):
    if link:
        query["code"] = link["short_code"]
    return list_all(api, "decisions", "abuse-decisions", **query)


def await_decision(api, link, **query):
    """The link's one decision."""
    [decision] = eventually(lambda: decisions_of(api, link, **query), "a decision")
    return decision


def review(api, decision, verdict, etag=None):
    return api.request("PATCH", f"/api/v1/abuse-decisions/{decision['decision_id']}",
                       json={"verdict": verdict}, headers=etag and {"If-Match": etag})


def undo(api, decision, etag=None):
    return api.post(f"/api/v1/abuse-decisions/{decision['decision_id']}/undo",
                    headers=etag and {"If-Match": etag})


def write_list(path, *lines):
    """Replaces the file in one step, and returns its path."""
    draft = path.with_suffix(".new")
    draft.write_text("".join(f"{line}\n" for line in lines))
    return draft.replace(path)


def await_settled(api, link):
    """Until the link's shard has its revocation, and the directory knows whose link it is."""
    name = link["domain"], link["short_code"]
    eventually(lambda: any(each["expires_from_set_at"] for each in list_all(api, "revocations")
                           if (each["domain"], each["code"]) == name),
               "the revocation to reach the link")
