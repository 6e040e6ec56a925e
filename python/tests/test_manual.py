"""The manual's Python runs as it is printed."""

import json
import re
import subprocess
import sys

import pytest

# Dask logs either of these when a cluster closes during a worker's heartbeat, with or without
# claimc.
LAST_HEARTBEAT = re.compile(
    r"^[-\d]+ [:,\d]+ - distributed\.worker - (?:"
    r"WARNING - Scheduler was unaware of this worker; shutting down\.\n"
    r"|ERROR - Failed to communicate with scheduler during heartbeat\.\n"
    r"(?:.*\n)*?distributed\.comm\.core\.CommClosedError: .*\n)",
    re.MULTILINE,
)
# Another cluster on this machine may have the port of Dask's dashboard.
PYTHON = [sys.executable, "-W", "ignore:Port 8787 is already in use"]


def test_the_examples_run_on_the_demo(request, tmp_path, command):
    assert command("demo", tmp_path / "claimc-demo").returncode == 0

    def run(page, fences=slice(None)):
        text = (request.config.rootpath / page).read_text()
        found = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)[fences]
        assert found
        (tmp_path / "script.py").write_text("\n".join(found))
        done = subprocess.run([*PYTHON, "script.py"], cwd=tmp_path, capture_output=True)
        assert (done.returncode, LAST_HEARTBEAT.sub("", done.stderr.decode())) == (0, "")
        return done.stdout.decode()

    run("README.md")
    assert "flood_extent" in run("docs/results.md")
    # The second one needs Slurm.
    assert "Accuracy and support disagree" in run("docs/cluster.md", slice(1))
    assert re.search(r"^  blur +-0\.0", run("docs/python.md"), re.MULTILINE)


@pytest.mark.parametrize(
    ("topic", "claims", "winners"),
    [
        ("forecasts", "weather", {"q_winners": ["damped"]}),
        ("meshes", "body", {"q_winners": ["biased"], "s_winners": ["noisy"]}),
    ],
)
def test_a_guides_example_runs(request, tmp_path, command, monkeypatch, topic, claims, winners):
    page = (request.config.rootpath / f"docs/{topic}.md").read_text()
    fences = dict(re.findall(r"^```(\w+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    monkeypatch.chdir(tmp_path)
    subprocess.run([sys.executable, "-c", fences["python"]], check=True)
    (tmp_path / f"{claims}.claim").write_text(fences["claim"])
    (tmp_path / "study.toml").write_text(fences["toml"])
    done = [command(*line.split()[1:]) for line in fences["sh"].splitlines()]
    assert {(it.returncode, "warning" in it.stderr) for it in done} == {(0, False)}
    board = json.loads((tmp_path / "results/leaderboard.json").read_text())["leaderboards"][0]
    assert {key: board[key] for key in winners} == winners


def test_the_tutorial_is_short_and_runs(request, tmp_path, command, monkeypatch):
    page = (request.config.rootpath / "docs/tutorial.md").read_text()
    assert len(page.split()) <= 1000
    monkeypatch.chdir(tmp_path)
    said = ""
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        if language == "python":
            subprocess.run([sys.executable, "-c", text], check=True)
        elif language == "claim":
            (tmp_path / "data.claim").write_text(text)
        elif language == "text":
            assert " ".join(text.split()) in " ".join(said.split())
        for line in text.splitlines() if language == "sh" else []:
            done = command(*line.split()[1:])
            assert (done.returncode, "warning" in done.stderr) == (0, False), done.stderr
            said += done.stdout
    manifest = json.loads((tmp_path / "results/manifest.json").read_text())
    assert manifest["registration"]["status"] == "frozen"
    assert (tmp_path / "results/report.html").exists()
