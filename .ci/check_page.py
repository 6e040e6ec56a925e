#!/usr/bin/env python3
"""Load claimc's page in headless Chromium, and check what a reader would see.

Given claimc, it runs the demo with markup in a claim's sentence and in a method's name, and checks
the content and the layout of that page. With `--page`, it checks the layout of any page.
"""

import argparse
import html
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

WIDTHS = (1000, 400)
SENTENCE = "Depth <b>is</b> <img src=x> & </blockquote><script>document.title='ran'</script> low."
METHOD = "</text><i>low-rank</i> & a name that is far too long for one line of any figure"
README_FIGURE = Path(__file__).parent.parent / "docs" / "rankings.svg"

Seen = dict[str, Any]


def look(page: Path, width: int) -> Seen:
    """What `survey.js` finds in the page, in a window of this width."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        sys.exit("chromium is not on the PATH")
    survey = Path(__file__).with_name("survey.js").read_text()
    with tempfile.TemporaryDirectory() as scratch:
        # A frame can be narrower than Chromium's window, and leaves the page as it is.
        frame = Path(scratch, "frame.html")
        frame.write_text(
            f"<script>{survey}</script><pre id=seen></pre>"
            f'<iframe width={width} height=800 onload="survey(this)" '
            f'src="{page.resolve().as_uri()}"></iframe>'
        )
        command = [
            browser,
            *["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"],
            *["--disable-background-networking", "--disable-component-update"],
            *["--hide-scrollbars", "--allow-file-access-from-files", "--dump-dom"],
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
            f"--user-data-dir={scratch}/profile",
            frame.as_uri(),
        ]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    found = re.search(r'<pre id="seen">(.+?)</pre>', done.stdout, re.DOTALL)
    if found is None:
        sys.exit(f"Chromium did not load {page}:\n{done.stderr}")
    seen: Seen = json.loads(html.unescape(found[1]))
    return seen


def run(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def edit(file: Path, pattern: str, new: str) -> None:
    text, changes = re.subn(pattern, new, file.read_text(), count=1)
    if changes == 0:
        sys.exit(f"{file} has no {pattern}")
    file.write_text(text)


def content_faults(seen: Seen, summary: str) -> list[str]:
    checks = {
        "the finding is the one that `run` printed": seen["finding"] in " ".join(summary.split()),
        "the finding names a pick": "picks" in seen["finding"],
        "the study is called exploratory": "exploratory" in seen["text"],
        "the sentence is shown as it was written": SENTENCE in seen["sentences"],
        "the method's name is shown as it was written": METHOD in seen["text"],
        "no markup of a user's became an element": seen["foreign"] == 0,
        "no script ran": seen["title"] == "Evidence report",
        "the sections are there": seen["headings"] == ["Leaderboards", "Contracts", "Coverage"],
        "the figures are drawn": seen["figures"] == 7 and seen["labels"] > 100,
    }
    return [f"it is not so that {what}" for what, holds in checks.items() if not holds]


def demo_faults(claimc: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        demo = Path(scratch, "demo")
        results = demo / "results"
        run(claimc, "demo", demo)
        run(claimc, "report", results)
        faults = []
        if (results / "figures" / "01-rankings.svg").read_bytes() != README_FIGURE.read_bytes():
            faults.append("docs/rankings.svg is not what the demo draws; see docs/report.md")

        edit(demo / "dam_break.claim", r'"At 0\.3 s.*"', f'"{SENTENCE}"')
        edit(demo / "study.toml", r'name = "low-rank"', f'name = "{METHOD}"')
        summary = run(claimc, "run", demo / "study.toml", "--out", results)
        for width in WIDTHS:
            seen = look(results / "report.html", width)
            faults += [f"at {width} px: {own}" for own in seen["faults"]]
            faults += [f"at {width} px: {own}" for own in content_faults(seen, summary)]
        return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("claimc", nargs="?", type=Path, help="the binary")
    what.add_argument("--page", type=Path, help="a report.html")
    arguments = parser.parse_args()
    if arguments.page:
        faults = [own for width in WIDTHS for own in look(arguments.page, width)["faults"]]
    else:
        faults = demo_faults(arguments.claimc)
    print("\n".join(faults) or "ok: the page is as it should be")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
