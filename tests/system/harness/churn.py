"""Creates, edits, deletes, redirects and listings without a break, checked against a model."""
import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from .accounts import json_of, make_tenant
from .api import assert_problem, assert_redirect, unique
from .links import codes_of, create_all, new_url
from .polling import WAIT_LIMIT_S, eventually
from .scenarios import aliases

PAUSE_S = 0.01


class User:
    """The only one who writes in a tenant, so that each request has exactly one right answer."""

    def __init__(self, operator, allows_503, free_aliases):
        self.api = make_tenant(operator).api
        self.allows_503 = allows_503
        self.aliases = free_aliases
        self.dice = random.Random()
        self.steps = self.outages = 0
        drafts = [{"custom_alias": next(self.aliases), "tags": ["churn"]} for _ in range(30)]
        # Every destination that each code has had, oldest code first. None is its deletion.
        self.history = {link["short_code"]: [link["long_url"]]
                        for link in create_all(self.api, drafts)}

    @property
    def live(self):
        return {code: urls[-1] for code, urls in self.history.items() if urls[-1]}

    def _insist(self, send):
        """The first reply that is not a 503, and whether there was one of those before."""
        deadline = time.monotonic() + WAIT_LIMIT_S
        for attempt in itertools.count():
            reply = send()
            if reply.status != 503:
                return reply, attempt > 0
            assert self.allows_503 and time.monotonic() < deadline, reply
            self.outages += 1
            time.sleep(5 * PAUSE_S)

    def _list(self, plural, path, **query):
        items = []
        while query.get("cursor", "") is not None:
            page = json_of(self._insist(lambda: self.api.get(f"/api/v1/{path}", query=query))[0])
            items += page[plural]
            query["cursor"] = page["next_cursor"]
        return items

    def create(self):
        url, headers = new_url(), {"Idempotency-Key": unique()}
        fields = self.dice.choice([{}, {"custom_alias": next(self.aliases)}])
        reply, is_repeat = self._insist(
            lambda: self.api.shorten(url, headers, tags=["churn"], **fields))
        assert reply.status == 201 or (is_repeat and reply.status == 200), reply
        code = reply.json["short_code"]
        assert code not in self.history
        self.history[code] = [url]
        return code

    def edit(self):
        code, url = self.dice.choice(list(self.live)), new_url()
        json_of(self._insist(
            lambda: self.api.request("PATCH", self.api.link_path(code), json={"long_url": url}))[0])
        self.history[code].append(url)
        return code

    def delete(self):
        code = self.dice.choice(list(self.live))
        reply, is_repeat = self._insist(lambda: self.api.delete(code))
        assert reply.status == 204 or (is_repeat and reply.status == 410), reply
        self.history[code].append(None)
        return code

    def check_link(self, code):
        reply, url = self._insist(lambda: self.api.visit(code))[0], self.history[code][-1]
        if url:
            assert_redirect(reply, url)
            return
        assert reply.status == 410, reply
        claim = self._insist(lambda: self.api.shorten(new_url(), custom_alias=code))[0]
        assert_problem(claim, 409, "alias_retired")

    def check_listing(self, **filters):
        links = self._list("links", "links", limit=40, **filters)
        assert sorted(codes_of(links)) == sorted(self.live)
        assert {link["short_code"]: link["long_url"] for link in links} == self.live

    def check_audit(self):
        logged = {}
        for entry in reversed(self._list("entries", "audit", limit=200)):
            if entry["action"].startswith("link."):
                urls = logged.setdefault(entry["subject_code"], [])
                url = entry["after"] and entry["after"]["long_url"]
                # An edit that was sent again after a 503 may have been made twice.
                if not (self.outages and entry["action"] == "link.update" and urls[-1] == url):
                    urls.append(url)
        assert logged == self.history

    def step(self):
        removals = [self.delete] if len(self.live) > 30 else []
        write = self.dice.choice([self.create, self.edit, self.edit, *removals])
        self.check_link(write())
        self.check_link(self.dice.choice(list(self.history)))
        if self.steps % 3 == 0:
            self.check_listing(**self.dice.choice([{}, {"tag": "churn"}, {"q": "example"}]))
        self.steps += 1

    def check_everything(self):
        for code in self.history:
            self.check_link(code)
        for filters in {}, {"tag": "churn"}, {"q": "example"}:
            self.check_listing(**filters)
        self.check_audit()


class Churn:
    """A context manager: users are at work inside it, and check all that they have on leaving."""

    def __init__(self, operator, allows_503=False, alias_source=aliases):
        self.users = [User(operator, allows_503, alias_source()) for _ in range(2)]
        self._done = threading.Event()
        self._pool = ThreadPoolExecutor(len(self.users))

    def _work(self, user):
        while not self._done.wait(PAUSE_S):
            user.step()

    def __enter__(self):
        self._running = [self._pool.submit(self._work, user) for user in self.users]
        self.await_progress()
        return self

    def __exit__(self, failure, *_):
        self._done.set()
        self._pool.shutdown()
        if not failure:
            for user, running in zip(self.users, self._running):
                running.result()
                user.check_everything()

    @property
    def link_count(self):
        return sum(len(user.live) for user in self.users)

    def await_progress(self):
        """Until each user has taken a whole step. Raises what has stopped one of them."""
        for user, running in zip(self.users, self._running):
            goal = user.steps + 2
            eventually(lambda: user.steps >= goal or running.done(), "the traffic to go on")
            if running.done():
                running.result()
