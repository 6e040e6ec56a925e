"""Each command as a function."""

import re
from pathlib import Path

import numpy as np
import pytest

import claimc


def test_every_command_has_a_function(command):
    names = set(re.findall(r"\$ claimc (\w+)", command("--help").stdout))
    assert len(names) > 15
    assert names - set(claimc.__all__) == {"demo", "completions", "lsp"}


def test_a_study_from_start_to_finish(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    truth = random.random((200, 6, 6)) + random.random((200, 1, 1))
    np.savez("-data.npz", u=truth)
    for name, scale in ("near", 0.01), ("far", 0.3):
        np.save(name, truth + random.normal(0, scale, truth.shape))
    assert claimc.inspect("-data.npz").datasets["shape"].tolist() == ["(200, 6, 6)"]
    claimc.init(reference="-data.npz", methods={"near": "near.npy", "far": "far.npy"})
    assert claimc.fmt("data.claim", check=True) == []
    Path("data.claim").write_text(Path("data.claim").read_text().replace("  focal ", "focal"))
    with pytest.raises(claimc.ClaimError, match="laid out anew"):
        claimc.fmt("data.claim", check=True)
    assert claimc.fmt("data.claim") == [Path("data.claim")]
    assert claimc.plan().tables["objects"].object.tolist() == ["data"]
    assert claimc.design().tables["claims"].validation_groups.tolist() == [40]
    assert claimc.measure(shard="1/2") == Path("results")
    assert claimc.calibrate().calibration.groups.tolist() == [80, 80]
    verdicts = claimc.verdict().verdicts
    assert claimc.audit().verdicts.equals(verdicts)
    assert len(claimc.verdict(artifact="near.npy", method="near").verdicts) == 200
    assert claimc.controls().tables["attainability"].claim.tolist() == ["starter"]
    assert list(claimc.analyze(only="robustness").data) == ["robustness"]
    explained = claimc.explain(method="near", sample=verdicts["sample"][0], draw="why.svg")
    assert verdicts.verdict[0] in explained.text.lower()
    assert all(
        it.exists() for it in [explained.drawing, claimc.report().page, claimc.report().figures[0]]
    )
    assert claimc.verify(study="study.toml").leaderboard.q_winner.tolist() == [True, False]
    with pytest.raises(ValueError, match="nonsense"):
        claimc.analyze(only="nonsense")
