"""The web app's tests share one deployment for each browser, and so one worker."""
import contextlib

import pytest

from harness import Sandbox, Split
from harness.accounts import make_tenant
from harness.chromium import Chromium
from harness.dashboard import App
from harness.firefox import Firefox


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_browsers"):
        # The server is the same in both, so one pass through the sanitizers is enough.
        marks = [pytest.mark.xdist_group("firefox"), pytest.mark.heavy]
        metafunc.parametrize("app", ["running_app", pytest.param("firefox_app", marks=marks)],
                             ids=["chromium", "firefox"], indirect=True)


@contextlib.contextmanager
def started_app(directory, engine):
    with Sandbox(directory) as sandbox:
        # Some tests keep an upload waiting while the browser loads a page.
        deployment = Split(sandbox, base_url="https://sho.rt", guests="on",
                           http_timeout_ms=60_000).start()
        with App(deployment, engine=engine) as app:
            yield app


@pytest.fixture(scope="session")
def running_app(tmp_path_factory):
    with started_app(tmp_path_factory.mktemp("dashboard"), Chromium) as app:
        yield app


@pytest.fixture(scope="session")
def firefox_app(tmp_path_factory):
    with started_app(tmp_path_factory.mktemp("firefox"), Firefox) as app:
        yield app


@pytest.fixture
def app(request):
    """Fails a test that leaves anything unexpected in the console, such as a breach of the CSP."""
    running_app = request.getfixturevalue(getattr(request, "param", "running_app"))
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
