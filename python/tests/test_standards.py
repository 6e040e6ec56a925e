"""Decisions, weights and shifts, on arrays and in a study."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import claimc

TEXT = """
schema pipe {
  field drag stored "drag[sample]"
  input Re from table "Re"
  accuracy rmse
}
claim low {
  object     pipe
  assume     "Pipes are drawn alike."
  coordinate drag
  focal      (-inf, 10]
  evidence   %s
}
"""


def test_a_decision_has_a_radius_and_no_region():
    contract = claimc.compile(TEXT % "decision(75%)")["low"]
    calibrated = contract.calibrate({"drag": [1.0, 9.5, 12.0]}, {"drag": [8.0, 11.0, 30.0]})
    verdicts = calibrated.judge({"drag": [9.25, 9.5, 11.0]}).verdicts
    assert calibrated.radius == 0.5
    assert verdicts.verdict.tolist() == ["supported", "unknown", "refuted"]
    assert verdicts[["lower", "upper"]].isna().all(axis=None)


def test_each_weight_has_its_own_radius():
    contract = claimc.compile(TEXT % "conformal(50%, reweight = Re)")["low"]
    known = {"drag": [1.0, 2.0, 3.0, 4.0]}, {"drag": np.zeros(4)}
    calibrated = contract.calibrate(*known, inputs={"Re": [4.0, 2.0, 1.0, 1.0]})
    assert (calibrated.radius, calibrated.effective_groups) == (None, pytest.approx(64 / 22))
    verdicts = calibrated.judge({"drag": np.zeros(4)}, inputs={"Re": [4.0, 6.0, 9.0, 0.0]}).verdicts
    assert verdicts.upper[:2].tolist() == [2, 3]
    assert verdicts.verdict[2:].tolist() == ["no-region", "invalid"]
    with pytest.raises(claimc.ClaimError, match="gives -1 for sample 2"):
        contract.calibrate(*known, inputs={"Re": [4.0, 2.0, -1.0, 1.0]})


def test_shifted_samples_have_their_own_rows(lab):
    lab.declare('field u stored "u[sample]"', "u", samples=6, object="shifted = { far = true }")
    table = pd.read_csv(lab.folder / "samples.csv")
    table.assign(far=table["sample"] == 5, Re=100.0).to_csv(lab.folder / "samples.csv")
    truth = xr.Dataset({"u": ("sample", [1.0, 2, 3, 4, 5, -6])})
    results = lab.save(truth, truth + 0.5).run()
    rows = results.leaderboard[["leaderboard", "shifted", "s"]]
    assert rows.values.tolist() == [["all", False, 1], ["far = true", True, 0]]
    assert results.verdicts[["far", "Re"]].values.tolist() == [[0, 100], [0, 100], [1, 100]]
