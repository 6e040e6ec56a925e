"""`init` on files as people save them. Each study must run as it is, and pair the right arrays."""

import json
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import pyvista as pv
import xarray as xr

import claimc

RANDOM = np.random.default_rng(0)
A = RANDOM.random((100, 12, 12))
U = 5 + RANDOM.random((100, 12, 12)) * RANDOM.random((100, 1, 1))
MOVIE = RANDOM.random((100, 8, 8, 20)) + RANDOM.random((100, 1, 1, 1))
CHANNELS = np.stack([A, U], -1)


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def accuracy(reference="data.npz", artifact="fno.npy", dir=".", **options):
    study = claimc.init(dir, reference=reference, methods={"fno": artifact}, **options)
    assert "A guess" in next(study.parent.glob("*.claim")).read_text()
    return claimc.run(study).leaderboard.q[0]


@pytest.mark.parametrize(
    ("reference", "truth"),
    [
        ({"a": A, "u": U}, U),
        ({"u": U, "a": A}, U),
        ({"u": U, "a": A}, A),
        ({"u": U, "nu": A[:, 0, 0]}, A[:, 0, 0]),
        ({"u": U}, U[..., None]),
        ({"w": MOVIE}, MOVIE[..., 10:]),
        ({"w": CHANNELS}, CHANNELS.transpose(0, 3, 1, 2)),
        ({"w": CHANNELS.transpose(0, 3, 1, 2)}, CHANNELS),
        ({"x_train": A[:99], "y_train": A[1:], "x_test": A, "y_test": U}, U),
        ({"cl": np.r_[A[1:, 0, 0], 1.01 * A[-1, 0, 0] + 1e-4], "cd": A[:, 0, 0]}, A[:, 0, 0]),
        ({"inputs": 1.011 * U, "targets": U}, U),
        ({"u": np.where(A[0] < 0.2, np.nan, U)}, U),
    ],
)
def test_one_unnamed_array_for_the_last_rows(reference, truth):
    np.savez("data.npz", **reference)
    np.save("fno.npy", 1.01 * truth[40:])
    assert accuracy(rows="40:") == pytest.approx(-0.01)
    ids = claimc.samples()["sample"].astype(int)
    assert sorted(ids) == [*range(40, 100)]


@pytest.mark.parametrize(
    ("rows", "part"), [(":60", np.s_[:60]), ("-60:", np.s_[40:]), ("20:80", np.s_[:])]
)
def test_other_rows_and_another_folder(rows, part):
    np.savez("data.npz", a=A, u=U)
    np.savez("fno.npz", a=A[part], pred=1.01 * U[part])
    assert accuracy(artifact="fno.npz", dir="study", rows=rows) == pytest.approx(-0.01)
    assert '"../data.npz"' in Path("study/study.toml").read_text()


@pytest.mark.parametrize(
    "arrays",
    [
        {"mean": 1.01 * U, "std": 1.1 * A},
        {"u": 1.001 * U, "u_pred": 1.01 * U},
        {"y_true": 1.001 * U, "y_pred": 1.01 * U},
        {"a": np.float32(A), "out": 1.01 * U},
        {"sample": np.arange(100)[::-1], "a": A[::-1], "out": 1.01 * U[::-1]},
    ],
)
def test_other_arrays_beside_the_prediction(arrays):
    np.savez("data.npz", a=A, u=U)
    np.savez("fno.npz", **arrays)
    assert accuracy(artifact="fno.npz") == pytest.approx(-0.01)


def test_seeds():
    np.savez("data.npz", u=U)
    for seed, factor in (1, 1.01), (12, 1.03):
        np.save(f"fno{seed}.npy", factor * U[40:])
    with pytest.raises(claimc.ClaimError, match="if they are seeds"):
        accuracy(artifact="fno*.npy", rows="40:")
    assert accuracy(artifact="fno{seed}.npy", rows=slice(40, None)) == pytest.approx(-0.02)


def test_only_the_samples_that_an_artifact_lists_are_used():
    np.savez("data.npz", u=U)
    ids = RANDOM.permutation(100)[:40]
    with h5py.File("fno.h5", "w") as file:
        file["sample"], file["u"] = ids, 1.01 * U[ids]
    assert accuracy(artifact="fno.h5") == pytest.approx(-0.01)


def test_refusals_write_nothing():
    np.savez("data.npz", u=U)
    np.save("fno.npy", 1.01 * U[40:])
    np.save("other.npy", U[:, :5, :7])
    for options, words in [
        ({}, 'rows = "40:"'),
        ({"rows": "50:"}, "just the 50 of `rows`"),
        ({"rows": "40:101"}, "it has 100 rows"),
        ({"artifact": "other.npy"}, r"\(100, 5, 7\)"),
    ]:
        with pytest.raises(claimc.ClaimError, match=words):
            accuracy(**options)
    Path("study.toml").write_text("mine")
    with pytest.raises(claimc.ClaimError, match="exists already"):
        accuracy(rows="40:")
    assert (Path("study.toml").read_text(), Path("data.claim").exists()) == ("mine", False)


def test_a_split_takes_the_other_spellings():
    np.savez("data.npz", u=U)
    np.save("fno.npy", 1.01 * U)
    text = claimc.init(reference="data.npz", methods={"fno": "fno.npy"}).read_text()
    before = claimc.samples()
    for long, short in ("validation", "val"), ("calibration", "calib"), ("evaluation", "test"):
        text = text.replace(long, short)
    Path("study.toml").write_text(text)
    assert claimc.samples().equals(before)


def test_a_forecast():
    time, lead = pd.date_range("2015", "2019"), pd.to_timedelta([1, 2, 3], "D")
    coords = {"time": time, "x": np.arange(6.0)}
    truth = xr.DataArray(RANDOM.random((len(time), 6)), coords, name="t2m")
    ahead = xr.concat([truth.shift(time=-it.days) for it in lead], pd.Index(lead, name="step"))
    truth.to_netcdf("truth.nc")
    (ahead[:, 100:-3:2] + 0.5).to_netcdf("model.nc")
    assert accuracy("truth.nc", "model.nc") == pytest.approx(-0.5)


@pytest.mark.parametrize("suffix", ["npz", "npy", "vtp"])
def test_surfaces(suffix):
    Path("bodies").mkdir()
    Path("fno").mkdir()
    for number in range(30):
        body = pv.Sphere(radius=1, theta_resolution=8 + number, phi_resolution=8)
        body.cell_data["p"] = RANDOM.random(body.n_cells)
        body.point_data["p"] = RANDOM.random(body.n_points)
        body.save(f"bodies/{number}.vtp")
        body.point_data.remove("p")
        body.cell_data["p"] = p = 1.01 * body.cell_data["p"]
        save = {"npz": lambda it, p=p: np.savez(it, p=p), "npy": lambda it, p=p: np.save(it, p)}
        save.get(suffix, body.save)(f"fno/{number}.{suffix}")
    assert accuracy("bodies", "fno/*.vtp" if suffix == "vtp" else "fno") == pytest.approx(-0.01)
    assert json.loads(Path("results/leaderboard.json").read_text())["leaderboards"][0][
        "objects"
    ] == ["bodies"]


@pytest.mark.parametrize("artifact", ["fno.npy", "same.npz", "other.npz"])
@pytest.mark.parametrize("order", ["north, east", "east, north"])
def test_the_methods_follow_when_the_schemas_axes_are_corrected(artifact, order):
    np.savez("data.npz", a=A, T=U)
    np.save("fno.npy", 1.01 * U)
    np.savez("same.npz", T=1.01 * U)
    np.savez("other.npz", pred=1.01 * U)
    accuracy(artifact=artifact)
    claims = Path("data.claim")
    claims.write_text(
        "schema data {\naxis north = cells(0, 1, 12)\naxis east = cells(0, 1, 12)\n"
        f'field T(north, east) stored "T[sample, {order}]"\naccuracy relative_l2\n}}\n'
        + "claim starter"
        + claims.read_text().partition("claim starter")[2]
    )
    assert claimc.run().leaderboard.q[0] == pytest.approx(-0.01)
