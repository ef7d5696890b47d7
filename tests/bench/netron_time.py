"""Prints the seconds that Netron takes to draw a model in Chromium. Needs netron and playwright."""

import shutil
import sys
import time

import netron
from playwright.sync_api import Error, sync_playwright

LIMIT_SECONDS = 90


def seconds_to_draw(model: str) -> float:
    host, port = netron.start(model, address=("127.0.0.1", 0), browse=False)
    with sync_playwright() as playwright:
        # Nothing but the page's own server is reachable, so its update check and telemetry go nowhere.
        arguments = ["--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments).new_page()
        page.context.add_cookies([{"name": "consent", "value": "1", "url": f"http://{host}:{port}"}])
        start = time.perf_counter()
        page.goto(f"http://{host}:{port}")
        # Its message box is for errors, unless it offers to cancel a slow layout.
        failure = page.locator("body.alert, body.notification #message-button:not(:text('Cancel'))")
        while not page.locator("body.default .graph-node").count():
            if failure.count() or time.perf_counter() - start > LIMIT_SECONDS:
                raise TimeoutError
            page.wait_for_timeout(50)
        return time.perf_counter() - start


if __name__ == "__main__":
    try:
        print(f"{seconds_to_draw(sys.argv[1]):.1f} s")
    except (Error, TimeoutError):
        print(f"not drawn in {LIMIT_SECONDS} s")
    finally:
        netron.stop()
