"""Opens pages in real Chromium, which `tests/run` installs along with its driver."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from selenium import webdriver

DESKTOP, PHONE = 1200, 375

_MEASURE = """
const marks = chart => [...chart.querySelectorAll("rect, circle, path, polyline")]
  .map(mark => mark.getBoundingClientRect()).filter(box => box.width > 0 && box.height > 0).length;
return {
  text: document.body.innerText,
  charts: [...document.querySelectorAll(".chart, .map")].map(marks),
  tags: [...new Set([...document.querySelectorAll("*")].map(element => element.localName))],
  overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
};
"""


@dataclass(frozen=True)
class Visit:
    text: str
    charts: list[int]  # How many marks each chart shows.
    tags: list[str]
    overflow: int  # Pixels by which the page is wider than the screen.
    errors: list[str]  # From the console.
    requests: list[str]  # For anything but the page itself.

    def assert_sound(self) -> None:
        assert self.charts and all(self.charts), self.charts
        assert (self.errors, self.requests, self.overflow) == ([], [], 0)
        assert not {"script", "img", "iframe"} & set(self.tags)


@contextmanager
def chromium() -> Iterator[webdriver.Chrome]:
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert browser and driver, "Install Chromium with: apt-get install chromium chromium-driver"
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    for flag in (
        "--headless",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--no-proxy-server",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),  # The sandbox refuses to run as root.
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield session


def visit(browser: webdriver.Chrome, page: Path, width: int = DESKTOP) -> Visit:
    metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.get("about:blank")
    for log in ("browser", "performance"):
        browser.get_log(log)  # Reading a log empties it.
    browser.get(page.resolve().as_uri())
    events = (json.loads(entry["message"])["message"] for entry in browser.get_log("performance"))
    urls = [e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"]
    return Visit(
        **browser.execute_script(_MEASURE),
        errors=[entry["message"] for entry in browser.get_log("browser")],
        requests=[url for url in urls if url != page.resolve().as_uri() and not url.startswith("data:")],
    )


def inspect(page: Path, width: int = DESKTOP) -> Visit:
    """One visit, in a browser of its own."""
    with chromium() as browser:
        return visit(browser, page, width)
