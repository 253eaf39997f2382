"""How quickly the panel shows a vault, a search and a hand edit, in real Chromium.

    python -m bench.panel [FOLDER]

It works on a copy of the folder, or else on 10,000 entries of the scale benchmark.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from bench.scale.measure import prepare
from vault import Vault

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")
# Chromium talks to its makers unless told not to, and here it can look up no name at all.
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_ROUNDS = 9
_ENTRIES = 10_000
_SAMPLE = Path(__file__).parents[1] / "sample_vault"
# Notes the time of the first frame that is drawn after an element comes to hold `wanted`.
_STOPWATCH = """
globalThis.shown = (selector, wanted) => new Promise((resolve) => {
  const look = () => document.querySelector(selector)?.textContent.includes(wanted)
    ? setTimeout(() => resolve(Date.now())) : requestAnimationFrame(look);
  requestAnimationFrame(look);
});
globalThis.firstScreen = shown(".entry, .attention > *", "").then((time) => time - performance.timeOrigin);
"""


def main() -> None:
    """Print a table of times."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    given = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        os.environ["MEMVAULT_CONFIG"] = str(Path(scratch, "settings.toml"))
        folder = Path(scratch, "vault")
        if given:
            shutil.copytree(given, folder)
        else:
            prepare(folder, _ENTRIES)
        with Vault(folder) as vault:
            vault.warm()
            texts = [entry.text for entry in vault.entries()]
        program = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
        browser = playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        print(f"{len(texts):,} entries; milliseconds\n\n| | First | Median | Worst |\n|---|---|---|---|")
        with _served(shutil.copytree(_SAMPLE, Path(scratch, "sample"))) as url:
            _report("First screen of the sample vault", lambda _: _first_screen(browser, url))
        with _served(folder) as url:
            _report("First screen", lambda _: _first_screen(browser, url))
            _report("First screen of the list", lambda _: _first_screen(browser, f"{url}#memories"))
            page = _open(browser, f"{url}#memories")
            _report("Editor's save to screen", lambda turn: _save_to_screen(page, folder, turn))
            _report(
                "Last key to search results", lambda turn: _search(page, texts[turn * len(texts) // _ROUNDS])
            )


@contextmanager
def _served(folder: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "vault", "serve", "--port", "0", "--dir", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def _report(name: str, measure: Callable[[int], float]) -> None:
    times = []
    for turn in range(_ROUNDS):
        times.append(measure(turn))
        time.sleep(0.5)
    print(f"| {name} | {times[0]:.0f} | {statistics.median(times):.0f} | {max(times):.0f} |")


def _open(browser: Browser, url: str) -> Page:
    page = browser.new_page(locale="en-GB")
    page.add_init_script(_STOPWATCH)
    time.sleep(1)  # a new window is still starting its processes, which a person's open one is not
    page.goto(url)
    page.evaluate("firstScreen")
    return page


def _first_screen(browser: Browser, url: str) -> float:
    with _open(browser, url) as page:
        return float(page.evaluate("firstScreen"))


def _save_to_screen(page: Page, folder: Path, turn: int) -> float:
    text = f"Saved by hand, take {turn}"
    page.evaluate("(text) => { globalThis.stopped = shown('.entries', text); }", text)
    with (folder / "MEMORY.md").open("a", encoding="utf-8") as file:
        file.write(f"\n§\n{text}")
        file.flush()
        os.fsync(file.fileno())
        saved = time.time()
    return float(page.evaluate("stopped")) - saved * 1000


def _search(page: Page, text: str) -> float:
    page.get_by_role("searchbox").fill("")
    page.evaluate("shown('.list-head', ' memor')")
    page.evaluate("() => { globalThis.stopped = shown('.list-head', ' result'); }")
    typed = time.time()
    page.get_by_role("searchbox").fill(text[:30])
    return float(page.evaluate("stopped")) - typed * 1000


if __name__ == "__main__":
    main()
