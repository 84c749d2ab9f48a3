"""Debian's Firefox, headless, with the same methods as chromium.py.

Debian has no geckodriver. That program passes WebDriver's commands on to Firefox's own Marionette
server almost unchanged, so `Marionette` below does the same for Selenium.
"""
import json
import socket
import subprocess

from selenium import webdriver
from selenium.webdriver.remote.command import Command
from selenium.webdriver.remote.file_detector import UselessFileDetector

from .polling import WAIT_LIMIT_S, eventually
from .process import clean_environment

REPLY_LIMIT_S = 4 * WAIT_LIMIT_S
PREFERENCES = {
    # No name is looked up and no proxy is used, so only addresses that a test gives are reached.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    # Marionette turns off updates, telemetry and the like too, but these start before it does.
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "marionette.port": 0,
    "intl.locale.requested": "en-US",
    "ui.prefersReducedMotion": 1,
    # A headless Firefox reports no pointer otherwise. This is a fine one that can hover.
    "ui.primaryPointerCapabilities": 6,
    "ui.allPointerCapabilities": 6,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "browser.startup.page": 0,
    "browser.newtabpage.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
}
COMMANDS = {
    Command.NEW_SESSION: "NewSession", Command.GET: "Navigate", Command.REFRESH: "Refresh",
    Command.GO_BACK: "Back", Command.GO_FORWARD: "Forward", Command.GET_TITLE: "GetTitle",
    Command.GET_CURRENT_URL: "GetCurrentURL", Command.SCREENSHOT: "TakeScreenshot",
    Command.W3C_EXECUTE_SCRIPT: "ExecuteScript",
    Command.W3C_EXECUTE_SCRIPT_ASYNC: "ExecuteAsyncScript",
    Command.NEW_WINDOW: "NewWindow", Command.CLOSE: "CloseWindow",
    Command.SWITCH_TO_WINDOW: "SwitchToWindow", Command.W3C_GET_WINDOW_HANDLES: "GetWindowHandles",
    Command.W3C_GET_CURRENT_WINDOW_HANDLE: "GetWindowHandle",
    Command.GET_ALL_COOKIES: "GetCookies", Command.DELETE_ALL_COOKIES: "DeleteAllCookies",
    Command.FIND_ELEMENT: "FindElement", Command.FIND_ELEMENTS: "FindElements",
    Command.W3C_GET_ACTIVE_ELEMENT: "GetActiveElement", Command.CLICK_ELEMENT: "ElementClick",
    Command.SEND_KEYS_TO_ELEMENT: "ElementSendKeys", Command.CLEAR_ELEMENT: "ElementClear",
    Command.GET_ELEMENT_TEXT: "GetElementText", Command.GET_ELEMENT_TAG_NAME: "GetElementTagName",
    Command.GET_ELEMENT_PROPERTY: "GetElementProperty", Command.GET_ELEMENT_RECT: "GetElementRect",
    Command.GET_ELEMENT_ATTRIBUTE: "GetElementAttribute",
    Command.GET_ELEMENT_ARIA_LABEL: "GetComputedLabel",
    Command.IS_ELEMENT_ENABLED: "IsElementEnabled",
    Command.IS_ELEMENT_SELECTED: "IsElementSelected",
    Command.W3C_ACTIONS: "PerformActions", Command.W3C_CLEAR_ACTIONS: "ReleaseActions",
}

# These run in the browser's own window, not in the page.
WATCH_CONSOLE = """
window.pageErrors = [];
Services.console.registerListener((entry) => {
    if (entry instanceof Ci.nsIScriptError && entry.sourceName.startsWith('http')
        && !(entry.flags & (entry.warningFlag | entry.infoFlag))) pageErrors.push(entry.message);
});"""
EMULATE = """
const [width, height, scheme, zone] = arguments;
const tab = gBrowser.selectedBrowser;
Object.assign(tab.style, {width: `${width}px`, height: `${height}px`});
Object.assign(tab.browsingContext, {prefersColorSchemeOverride: scheme, timezoneOverride: zone});"""


class Marionette:
    """Selenium's command executor. A message is its length, a colon and that much JSON."""

    def __init__(self, port):
        with socket.create_connection(("127.0.0.1", port), REPLY_LIMIT_S) as connection:
            self._stream = connection.makefile("rwb")
        self._count = 0
        self._receive()  # the greeting

    def _receive(self):
        length = b""
        while (byte := self._stream.read(1)) != b":":
            if not byte:
                raise RuntimeError("Firefox has ended; see firefox.log in its profile")
            length += byte
        return json.loads(self._stream.read(int(length)))

    def call(self, name, parameters):
        self._count += 1
        message = json.dumps([0, self._count, name, parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, count, error, result = self._receive()
        assert count == self._count
        if error:
            return {"status": 500, "value": json.dumps({"value": error})}
        return result if isinstance(result, dict) and "value" in result else {"value": result}

    def execute(self, command, parameters):
        if command == Command.NEW_SESSION:
            parameters = {}
        return self.call(f"WebDriver:{COMMANDS[command]}", parameters)

    def close(self):
        self._stream.close()


class Firefox(webdriver.Remote):
    def __init__(self, profile, downloads):
        profile.mkdir()
        preferences = PREFERENCES | {"browser.download.dir": str(downloads)}
        (profile / "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
            for name, value in preferences.items()))
        # With the first of these, Firefox ends rather than connect to a public address.
        environment = clean_environment() | {
            "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1", "MOZ_CRASHREPORTER_DISABLE": "1",
            "HOME": str(profile)}
        with open(profile / "firefox.log", "wb") as log:
            self._child = subprocess.Popen(
                ["firefox-esr", "--headless", "--marionette", "--remote-allow-system-access",
                 "--no-remote", "--profile", profile, "--window-size", "1600,1200"],
                env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            port_file = profile / "MarionetteActivePort"
            port = eventually(lambda: port_file.exists() and port_file.read_text(),
                              "Firefox to listen", timeout=REPLY_LIMIT_S)
            super().__init__(Marionette(int(port)), options=webdriver.FirefoxOptions(),
                             file_detector=UselessFileDetector())
            self._run_outside_page(WATCH_CONSOLE)
        except BaseException:
            self._kill()
            raise

    def _kill(self):
        """Its other processes end with it."""
        self._child.kill()
        self._child.wait(WAIT_LIMIT_S)

    def quit(self):
        """The profile is thrown away, so there is nothing to save."""
        self._kill()
        self.command_executor.close()

    def _run_outside_page(self, script, *arguments):
        self.command_executor.call("Marionette:SetContext", {"value": "chrome"})
        try:
            return self.execute_script(script, *arguments)
        finally:
            self.command_executor.call("Marionette:SetContext", {"value": "content"})

    def emulate(self, width, height, scheme, zone):
        self._run_outside_page(EMULATE, width, height, scheme, zone)
        eventually(lambda: self.execute_script("return [innerWidth, innerHeight]")
                   == [width, height], "the page to be resized")

    def insert_text(self, text):
        self.execute_script("document.execCommand(arguments[0] ? 'insertText' : 'delete', false,"
                            " arguments[0])", text)

    def load_script(self, source):
        self.execute_script(source)

    def clear_cookies(self):
        self._run_outside_page("Services.cookies.removeAll()")

    def take_console(self):
        """Uncaught errors and breaches of the CSP. Firefox does not log refused requests."""
        return self._run_outside_page("return pageErrors.splice(0)")
