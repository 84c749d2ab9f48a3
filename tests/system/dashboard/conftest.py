"""The web app's tests share one browser and one deployment, and so one worker."""
import pytest

from harness import Sandbox, Split
from harness.accounts import make_tenant
from harness.dashboard import App


@pytest.fixture(scope="session")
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
