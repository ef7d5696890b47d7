"""Prints the seconds that Netron takes to draw a model in Chromium, or "failed". Needs netron and playwright."""

import shutil
import sys
import time

import netron
from playwright.sync_api import Error, sync_playwright

LIMIT_SECONDS = 120


def seconds_to_draw(model: str) -> float:
    host, port = netron.start(model, address=("127.0.0.1", 0), browse=False)
    with sync_playwright() as playwright:
        # Nothing but the page's own server is reachable, so its update check and telemetry go nowhere.
        arguments = ["--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments).new_page()
        start = time.perf_counter()
        page.goto(f"http://{host}:{port}")
        while not page.locator("body.default .graph-node").count():
            if time.perf_counter() - start > LIMIT_SECONDS:
                raise TimeoutError
            # It asks for consent, and whether to go on with a slow layout.
            if page.locator("body.notification #message-button").is_visible():
                page.click("#message-button")
            page.wait_for_timeout(50)
        return time.perf_counter() - start


if __name__ == "__main__":
    try:
        print(f"{seconds_to_draw(sys.argv[1]):.1f} s")
    except (Error, TimeoutError):
        print("failed")
    finally:
        netron.stop()
