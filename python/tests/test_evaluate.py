"""Whole studies on arrays in memory, and pickles."""

import pickle
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import pyvista as pv
import xarray as xr

import claimc
from claimc import _plain

ROD = """
schema rod {
  axis x = cells(0, 1, 4)
  field T(x)
  accuracy rmse
}
"""
RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.random((100, 4))
ERROR = RANDOM.normal(0, 0.02, (100, 4))
ROLES = pd.DataFrame({"role": np.repeat(["fit", "calibration", "evaluation"], [20, 40, 40])})


def claim(name="warm", coordinate="mean(T)", evidence="conformal(80%)", more=""):
    clauses = f"coordinate {coordinate}\nfocal [0.4, inf)\nevidence {evidence}\n{more}"
    return f'claim {name} {{\nobject rod\nassume "Alike."\n{clauses}\n}}\n'


def radius(errors):
    return np.sort(abs(errors))[int(np.ceil((len(errors) + 1) * 0.8)) - 1]


def evaluate(text=None, reference=TRUTH, method=TRUTH + ERROR, samples=ROLES, **options):
    return claimc.evaluate(
        text or ROD + claim(),
        reference=reference,
        methods={"fno": method},
        samples=samples,
        **options,
    )


@pytest.mark.parametrize("rows", [np.s_[:], np.s_[20:]])
def test_seeds_and_strata(rows):
    samples = ROLES.assign(regime=["a", "b"] * 50)
    seeds = [(TRUTH + scale * ERROR)[rows] for scale in (1, 2)]
    results = evaluate(ROD + claim(more="stratum by regime"), method=seeds, samples=samples)
    expected = [scale * radius(ERROR[at:60:2].mean(1)) for scale in (1, 2) for at in (20, 21)]
    assert results.calibration.radius.tolist() == pytest.approx(expected)
    assert results.verdicts["sample"][0] == "60"
    again = pickle.loads(pickle.dumps(results))
    assert again.audit.equals(results.audit)
    assert "<html" in again.report


def test_joint_and_selection():
    joint = "conformal(80%, joint = both)"
    text = ROD + claim("a", "mean(T)", joint) + claim("b", "max(T)", joint)
    errors = np.maximum(abs(ERROR.mean(1)), abs((TRUTH + ERROR).max(1) - TRUTH.max(1)))
    assert evaluate(text).calibration.radius.tolist() == pytest.approx([radius(errors[20:60])] * 2)
    verdicts = evaluate(ROD + claim(evidence="selection(fdr = 20%)")).verdicts
    outside = (TRUTH + ERROR).mean(1)[20:60][TRUTH.mean(1)[20:60] < 0.4]
    expected = [(1 + (outside >= it).sum()) / 41 for it in verdicts.estimate]
    assert verdicts.p_value.tolist() == pytest.approx(expected)


def test_a_table_in_another_order_than_the_arrays_is_refused():
    table, order = pd.DataFrame(ROLES), np.roll(np.arange(100), 7)
    labelled = xr.DataArray(TRUTH, {"sample": np.arange(100)}, ["sample", "x"])
    for reference, samples, words in [
        (TRUTH, table.sort_values("role"), "reordered"),
        (labelled[order], table, "row 0 is labelled `93`"),
        (labelled, table.set_axis(order + 5), "row 0 is labelled `0`"),
    ]:
        with pytest.raises(claimc.ClaimError, match=words):
            evaluate(reference=reference, samples=samples)
    named = labelled.assign_coords(sample=[f"rod{it}" for it in order])
    assert evaluate(reference=named).verdicts.equals(evaluate().verdicts)


def test_a_lazy_array_is_read_in_pieces(monkeypatch):
    monkeypatch.setattr(_plain, "PIECE", 40)
    sizes, compute = [], da.Array.compute
    monkeypatch.setattr(da.Array, "compute", lambda it: sizes.append(it.size) or compute(it))
    lazy = xr.DataArray(da.from_array(1000 * (TRUTH + ERROR).T, (4, 5)), dims=["x", "case"])
    text = ROD.replace("T(x)", "T(x): K") + claim().replace("0.4", "0.4 K")
    with pytest.warns(claimc.ClaimWarning, match="convert"):
        results = evaluate(text, method=lazy.assign_attrs(units="mK"))
    assert (max(sizes), sum(sizes)) == (40, 400)
    assert results.calibration.radius[0] == pytest.approx(radius(ERROR[20:60].mean(1)))


def test_points_maps_vectors_and_inputs():
    text = """schema rod {
      axis x = points("grid/x") in other
      map land(x) stored "mask[x]" in other
      field v(x) components(a, b) stored "{file}/v[component, x]"
      input gain from attribute "gain"
      input offset from table "offset"
      accuracy rmse
    }\n""" + claim(coordinate="gain * max(v.b[land < 1 and x < 5]) + offset")
    vectors = np.stack([-TRUTH, TRUTH], -1)
    reference = {"x": [0, 1, 3, 7], "land": [1, 0, 0, 0], "v": vectors, "gain": np.full(100, 2)}
    results = evaluate(
        text, reference, {"v": vectors + 0.01}, ROLES.assign(offset=np.arange(100) % 4)
    )
    expected = 2 * (TRUTH[60:, 1:3].max(1) + 0.01) + np.arange(60, 100) % 4
    assert results.verdicts.estimate.tolist() == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore::claimc.ClaimWarning")
def test_meshes_of_quadrilaterals():
    text = "schema rod {\naxis face = cells(mesh)\nfield p(face)\naccuracy rmse\n}\n"
    meshes = [
        pv.Plane(i_size=1 + n % 3, i_resolution=2 + n % 7, j_resolution=2) for n in range(100)
    ]
    for mesh, value in zip(meshes, TRUTH[:, 0], strict=True):
        mesh.cell_data["p"] = np.full(mesh.n_cells, value)
    seeds = [[mesh["p"] + shift for mesh in meshes] for shift in (0.01, 0.02)]
    verdicts = evaluate(text + claim(coordinate="integral(p)"), meshes, seeds).verdicts
    expected = [
        (TRUTH[n, 0] + shift) * (1 + n % 3) for shift in (0.01, 0.02) for n in range(60, 100)
    ]
    assert verdicts.estimate.tolist() == pytest.approx(expected)


def test_arrays_that_do_not_line_up_are_refused():
    labelled = xr.DataArray(TRUTH, {"sample": np.arange(100) + 500}, ["sample", "x"])
    assert evaluate(reference=labelled, method=labelled + ERROR).leaderboard.s[0] > 0.5
    for options, words in [
        ({"reference": labelled, "method": labelled[::-1]}, "row 0 is labelled `599`"),
        ({"method": TRUTH[:7]}, "7 samples"),
        ({"method": TRUTH[:, :3]}, "shape"),
        ({"samples": ROLES.rename(columns={"role": "split"})}, "no column `role`"),
    ]:
        with pytest.raises(claimc.ClaimError, match=words):
            evaluate(**options)


def calibrated():
    text = ROD.replace("  accuracy", "  input w\n  accuracy")
    contract = claimc.compile(text + claim(evidence="conformal(80%, reweight = w)"))["warm"]
    spoilt = np.where(np.arange(100)[:, None] == 3, np.nan, TRUTH + ERROR)
    return contract.calibrate(spoilt, TRUTH, inputs={"w": 1 + TRUTH[:, 0]})


def test_a_pickled_calibration_judges_alike(request):
    stored = (request.config.rootpath / "tests/fixtures/pickle-1/calibrated.pickle").read_bytes()
    expected = calibrated().judge(TRUTH, inputs={"w": 1 + TRUTH[:, 1]}).verdicts
    assert (expected.upper - expected.lower).round(9).nunique() > 1
    for content in pickle.dumps(calibrated()), stored:
        judged = pickle.loads(content).judge(TRUTH, inputs={"w": 1 + TRUTH[:, 1]})
        pd.testing.assert_frame_equal(judged.verdicts, expected)


def test_a_pickled_contract_notices_that_its_study_has_changed(plate):
    content = pickle.dumps(next(iter(claimc.contracts(plate.study))))
    assert pickle.loads(content).object
    for path in Path(plate.study).parent.rglob("*.claim"):
        path.write_text(path.read_text().replace("conformal(9", "conformal(8"))
    with pytest.raises(claimc.ClaimError, match="has changed since it was pickled"):
        pickle.loads(content)
