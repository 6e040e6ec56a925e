"""Grids too large for a table of their points, and references too long for a list of their rows."""

import h5py
import numpy as np
import pytest
from lab import CLAIM

import claimc

SIDE = 401
AXES = "".join(f"axis {it} = nodes(-2, 2, {SIDE})\n" for it in "xyz")
DIAMOND = "abs(x) + abs(y) + abs(z) <= 0.3"


def contract(clause, coordinate):
    schema = f'schema lab {{\n{AXES}field u(x, y, z) stored "u[sample, x, y, z]"\n{clause}\n'
    claim = CLAIM.format(number=0, coordinate=coordinate)
    return claimc.compile(f"{schema}accuracy rmse\n}}\n{claim}")["c0"]


@pytest.mark.parametrize(
    ("clause", "coordinate"), [("", f"sum(u[{DIAMOND}])"), (f"mask keep {DIAMOND}", "sum(u)")]
)
def test_a_region_of_64_million_points_keeps_its_boundary(clause, coordinate):
    ones = np.broadcast_to(np.float32(1), (1, SIDE, SIDE, SIDE))
    judged = contract(clause, coordinate).calibrate(ones, ones).judge(ones)
    # The centred octahedral number.
    assert judged.verdicts.estimate[0] == (2 * 30 + 1) * (2 * 30**2 + 2 * 30 + 3) / 3


def test_such_a_region_may_not_be_empty():
    with pytest.raises(claimc.ClaimError, match="selection is empty"):
        contract("", "integral(u[(x - 9)^2 + y^2 + z^2 < 1])")


def test_a_few_rows_of_a_long_reference(lab, command):
    lab.declare('field u stored "u[sample]"\ninput a from table "a"', "u + a")
    ids = [7, 1_999_999, 1024, 1_000_000]
    rows = (f"{it},{'evaluation' if it > 2000 else 'calibration'},{it}\n" for it in ids)
    (lab.folder / "samples.csv").write_text("sample,role,a\n" + "".join(rows))
    with h5py.File(lab.truth, "w") as truth, h5py.File(lab.model, "w") as model:
        truth["u"], model["u"], model["sample"] = np.arange(2e6), np.add(ids, 0.5), ids
    for stage in "calibrate", "verdict", "audit":
        assert command(stage, lab.study, "--out", lab.out).returncode == 0
    assert claimc.read_results(lab.out).verdicts.estimate.tolist() == [2_000_000.5, 3_999_998.5]
    assert (lab.out / "seal.json").stat().st_size < 2000
