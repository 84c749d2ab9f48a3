"""Holds replies to gateway/api/openapi.json. The client checks each one under /api/v1."""
import functools
import json
import re

import jsonschema

from .process import ROOT

FILE = ROOT / "gateway" / "api" / "openapi.json"
DOCUMENT = json.loads(FILE.read_text())
PROBLEM_STATUSES = DOCUMENT["components"]["schemas"]["ProblemCode"]["x-statuses"]
FORMATS = {"date-time": r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$", "date": r"^\d{4}-\d\d-\d\d$"}
SAMPLE_ITEMS = 4


class Drift(Exception):
    """Not an AssertionError, so that no polling hides it."""


def resolved(node):
    """A part of the document with every $ref replaced, and its schemas as plain JSON Schema."""
    if isinstance(node, list):
        return [resolved(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return resolved(functools.reduce(dict.__getitem__, node["$ref"].split("/")[1:], DOCUMENT))
    node = {name: resolved(value) for name, value in node.items()}
    if node.pop("nullable", False):
        node["type"] = [node["type"], "null"]
    if node.get("format") in list(FORMATS):  # a field may be called that too
        node["pattern"] = FORMATS[node["format"]]
    return node


OPERATIONS = {(method.upper(), path): operation
              for path, item in resolved(DOCUMENT["paths"]).items()
              for method, operation in item.items()}
ANY_PROBLEM = resolved({"$ref": "#/components/responses/Problem"})
_PATTERNS = [(method, re.compile(re.sub(r"\{\w+\}", "[^/]+", path) + "/?"), operation)
             for (method, path), operation in OPERATIONS.items()]


def misfit(schema, value):
    """Why a value does not fit a schema, or None."""
    error = jsonschema.exceptions.best_match(jsonschema.Draft4Validator(schema).iter_errors(value))
    return error and f"{'/'.join(map(str, error.absolute_path))}: {error.message}"


def _sampled(value):
    """With only both ends of each long list, which keeps the check of a large page cheap."""
    if not isinstance(value, dict):
        return value
    return {name: (item[:SAMPLE_ITEMS] + item[SAMPLE_ITEMS:][-SAMPLE_ITEMS:]
                   if isinstance(item, list) else item) for name, item in value.items()}


def _fault_of(responses, reply):
    response = responses.get(str(reply.status), ANY_PROBLEM if reply.status >= 400 else None)
    if not response:
        return "the status is not listed"
    if missing := [name for name, header in response.get("headers", {}).items()
                   if header.get("required", True) and name not in reply.headers]:
        return f"it lacks {missing}"
    if "content" not in response:
        return "it has a body" if reply.body else None
    media_type = reply.headers.get_content_type()
    if media_type not in response["content"]:
        return f"{media_type} is not listed"
    schema = response["content"][media_type]["schema"]
    if media_type == "application/x-ndjson":
        lines = reply.body.split(b"\n", SAMPLE_ITEMS)[:-1]
        return misfit({"items": schema}, [json.loads(line) for line in lines])
    if not media_type.endswith(("/json", "+json")):
        return None
    value = reply.json
    if fault := misfit(schema, _sampled(value)):
        return fault
    if reply.status >= 400 and PROBLEM_STATUSES[value["code"]] != reply.status:
        return "the code belongs to another status"
    return None


def check_reply(method, target, reply):
    path = target.partition("?")[0]
    if not path.startswith("/api/v1/") or method == "HEAD":
        return
    responses = next((operation["responses"] for each, pattern, operation in _PATTERNS
                      if each == method and pattern.fullmatch(path)), {})
    if fault := _fault_of(responses, reply):
        raise Drift(f"{method} {path} gave {reply}, which does not fit {FILE.name}: {fault}")
