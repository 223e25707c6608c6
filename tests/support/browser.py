"""Drives the dashboard in headless Chromium. BERTH_SCREENSHOTS names a folder for `Browser.shoot`."""
import os
import shutil
import sys
import tempfile
from pathlib import Path

from server import wait_until

try:
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service
    from selenium.webdriver.common.keys import Keys
except ImportError:
    webdriver = Keys = None

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def require():
    if not (webdriver and CHROMIUM and DRIVER):
        print("skipped: this needs the packages chromium, chromium-driver and python3-selenium")
        sys.exit(77)


class Browser:
    def __enter__(self):
        self._profile = tempfile.TemporaryDirectory(prefix="berth-browser-", ignore_cleanup_errors=True)
        options = webdriver.ChromeOptions()
        options.binary_location = CHROMIUM
        # Chromium will not start as root with its sandbox.
        for flag in FLAGS + [f"--user-data-dir={self._profile.name}"] + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        options.ignore_local_proxy_environment_variables()
        self.driver = webdriver.Chrome(service=Service(DRIVER), options=options)
        self.resize(1280, 800)
        return self

    def __exit__(self, *exception):
        with self._profile:
            self.driver.quit()

    def resize(self, width, height):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def open(self, url):
        self.driver.get("about:blank")
        self.driver.get(url)
        wait_until(lambda: self.texts("h1"), f"a page at {url}")

    def script(self, body, *arguments):
        return self.driver.execute_script(body, *arguments)

    def texts(self, selector):
        """Of the visible elements, read in one step, since a refresh may replace them."""
        return self.script("return [...document.querySelectorAll(arguments[0])]"
                           ".filter((each) => each.checkVisibility()).map((each) => each.textContent)", selector)

    def rows(self, heading):
        """The cells of the first table under a card's heading."""
        return self.script("""
            const card = [...document.querySelectorAll("h2")].find((each) => each.textContent === arguments[0]);
            return [...card.parentNode.querySelector("tbody").rows].map((row) => [...row.cells].map((cell) =>
                cell.textContent))""", heading)

    def wait_for(self, text, selector="body"):
        def is_shown():
            return self.script("return [...document.querySelectorAll(arguments[0])].some((each) => "
                               "each.checkVisibility() && each.innerText.includes(arguments[1]))", selector, text)
        try:
            wait_until(is_shown, f"{text!r} in {selector}")
        except AssertionError as error:
            raise AssertionError(f"{error}; the page says {self.script('return document.body.innerText')!r}") from None

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def tab_to(self, selector, text=""):
        """Fails unless the Tab key reaches such an element."""
        for _ in range(200):
            if self.script("const held = document.activeElement; "
                           "return held.matches(arguments[0]) && held.textContent.includes(arguments[1])",
                           selector, text):
                return
            self.press(Keys.TAB)
        raise AssertionError(f"the keyboard does not reach {selector} {text!r}")

    def activate(self, selector, text=""):
        self.tab_to(selector, text)
        self.press(Keys.ENTER)

    def enter(self, name, text):
        self.tab_to(f"[name='{name}']")
        self.script("document.activeElement.select()")
        self.press(text or Keys.BACKSPACE)

    def complaints(self):
        """What the console says since the last call, apart from answers with an error's status."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]

    def shoot(self, name):
        if folder := os.environ.get("BERTH_SCREENSHOTS"):
            Path(folder).mkdir(parents=True, exist_ok=True)
            for width in (400, 1280):
                self.resize(width, 800)
                self.resize(width, min(self.script("return document.documentElement.scrollHeight"), 4000))
                self.driver.save_screenshot(f"{folder}/{name}-{width}.png")
            self.resize(1280, 800)

    def overflows(self, width):
        """Whether the page as a whole would scroll sideways."""
        self.resize(width, 800)
        try:
            return self.script("return document.documentElement.scrollWidth > innerWidth")
        finally:
            self.resize(1280, 800)
