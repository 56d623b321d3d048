"""Headless Chromium, and the app served to it on loopback."""

import os
import shutil
import threading
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait
from werkzeug.serving import WSGIRequestHandler, make_server

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --no-proxy-server"
)
PROGRAM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
DRIVER = shutil.which("chromedriver")


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = PROGRAM
        for flag in FLAGS.split() + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
            options.add_argument(flag)
        super().__init__(options=options, service=webdriver.ChromeService(DRIVER))
        permissions = ["clipboardReadWrite", "clipboardSanitizedWrite"]
        self.execute_cdp_cmd("Browser.grantPermissions", {"permissions": permissions})

    def show(self, url, width=1280, height=800, scheme="light"):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.get_log("browser")
        self.get(url)
        self.settle()

    def settle(self):
        """Wait until the app has done all that it was asked."""
        self.execute_async_script("""const done = arguments[0];
            (function wait() { setTimeout(document.body.ariaBusy === "true" ? wait : done, 5); })();""")

    def until(self, condition):
        return WebDriverWait(self, 40, poll_frequency=0.05).until(lambda _: condition())

    def one(self, selector):
        return self.find_element("css selector", selector)

    def all(self, selector):
        return self.find_elements("css selector", selector)

    def text(self, selector):
        return self.one(selector).text

    def click(self, target):
        element = self.one(target) if isinstance(target, str) else target
        self.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()
        self.settle()

    def press(self, keys):
        webdriver.ActionChains(self, duration=0).send_keys(keys).perform()
        self.settle()

    def clipboard(self):
        return self.execute_async_script("navigator.clipboard.readText().then(arguments[0])")

    def turn(self, author):
        """The first row that this author wrote."""
        return self.find_element("xpath", f"//li[.//*[@class='author' and text()='{author}']]")

    def inside(self, author, selector):
        return self.turn(author).find_element("css selector", selector)


class _Quiet(WSGIRequestHandler):
    def log(self, *arguments):
        pass


@contextmanager
def serving(app):
    """Yields the app's address. Each has a port, and so a storage in the browser, of its own."""
    server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=_Quiet)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}/"
    finally:
        server.shutdown()
        server.server_close()
