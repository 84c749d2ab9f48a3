"""A browser, used as a person would: by the words on the screen."""
import contextlib
from pathlib import Path

from selenium.common.exceptions import (ElementClickInterceptedException,
                                        StaleElementReferenceException)
from selenium.webdriver import ActionChains

from .chromium import Chromium
from .polling import eventually

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"

FIND = """
const [selector, name, within] = arguments;
const scope = within ?? [...document.querySelectorAll('dialog[open], :popover-open')].at(-1)
    ?? document;
const names = (each) => [
    each.ariaLabel, each.labels?.[0]?.innerText.split('\\n')[0], each.innerText];
return [...scope.querySelectorAll(selector)].find((each) => each.checkVisibility()
    && (name === null || names(each).some((text) => text?.trim() === name)));
"""
SETTLED = "return document.querySelector('h1') && !document.querySelector('[aria-busy=true]')"


class Browser:
    def __init__(self, directory, engine=Chromium):
        self.downloads = directory / "downloads"
        self.driver = engine(directory / "profile", self.downloads)
        self.emulate()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.driver.quit()

    def emulate(self, width=1440, height=900, scheme="light", zone="UTC"):
        self.driver.emulate(width, height, scheme, zone)

    @contextlib.contextmanager
    def uploading_slowly(self, bytes_a_second):
        self.driver.set_network_conditions(latency=0, download_throughput=-1,
                                           upload_throughput=bytes_a_second)
        try:
            yield
        finally:
            self.driver.delete_network_conditions()

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def settle(self):
        """Waits until the page is drawn and no part of it is loading."""
        eventually(lambda: self.run(SETTLED), "the page to load", interval=0.05)

    def open(self, url):
        self.driver.get(url)
        self.settle()

    def go(self, route):
        """Within the app, without loading it again."""
        self.driver.execute_async_script("""
            const [hash, done] = arguments;
            if (location.hash === hash) history.replaceState(null, '', '#/elsewhere');
            addEventListener('hashchange', () => done(), {once: true});
            location.hash = hash;""", f"#{route}")
        self.settle()

    def find(self, selector, name=None, within=None):
        """The first visible match with that label or text; in the open dialog, if there is one."""
        return eventually(lambda: self.run(FIND, selector, name, within), f"{selector} {name!r}",
                          interval=0.05)

    def click(self, name, within=None):
        def attempt():
            try:
                control = self.find("a, button, summary, input", name, within)
                try:
                    control.click()
                except ElementClickInterceptedException:
                    # Firefox leaves it under a sticky bar, from where a person would scroll on.
                    self.run("arguments[0].scrollIntoView({block: 'center'})", control)
                    control.click()
            except (StaleElementReferenceException, ElementClickInterceptedException) as error:
                raise AssertionError(error.msg) from error
            return True
        eventually(attempt, f"a click on {name!r}")

    def field(self, label, within=None):
        return self.find("input, select, textarea", label, within)

    def enter(self, label, text, within=None):
        """Replaces a field's text as pasting does, or picks a list's option."""
        control = self.field(label, within)
        if control.tag_name == "select":
            control.send_keys(text)
            assert self.run("return arguments[0].selectedOptions[0].text", control) == text
        else:
            self.run("arguments[0].focus(); arguments[0].select()", control)
            self.driver.insert_text(text)

    def type_in(self, label, *keys):
        """Key by key, also in a date field, whose value Firefox's `send_keys` would set at once."""
        self.run("arguments[0].focus()", self.field(label))
        ActionChains(self.driver).send_keys(*keys).perform()

    def press(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)

    @property
    def focused(self):
        return self.driver.switch_to.active_element.accessible_name

    def text(self, selector="body"):
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".map((each) => each.innerText).join('\\n')", selector)

    def sees(self, text, selector="body"):
        def is_shown():
            assert text in self.text(selector)
            return True
        eventually(is_shown, f"{text!r} in {selector}", interval=0.05)

    def error_beside(self, label):
        """What the page says is wrong with that field."""
        return eventually(lambda: self.run(
            "return document.getElementById(arguments[0].getAttribute('aria-errormessage'))"
            "?.innerText", self.field(label)), f"an error beside {label!r}")

    def downloaded(self, name):
        """Firefox keeps an empty file in its place until it is whole."""
        path = self.downloads / name
        return eventually(lambda: path.exists() and path.read_bytes(), f"{name} to be downloaded")

    def console(self):
        """The errors since the last call; in Chromium, also warnings and refused requests."""
        return self.driver.take_console()

    def barriers(self):
        """What axe-core finds wrong with the page, of any gravity."""
        if not self.run("return 'axe' in window"):
            self.driver.load_script(AXE.read_text())
        options = {"resultTypes": ["violations"], "preload": False}
        found = self.driver.execute_async_script(
            "axe.run(arguments[0]).then((result) => arguments[1](result.violations))",
            options)
        return [f"{each['id']}: {node['html'][:120]}: {node['failureSummary']}"
                for each in found for node in each["nodes"]]
