import copy
import pickle
import runpy

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from plate import (
    CALIBRATION,
    EVALUATION,
    GROUPS,
    SCHEMA,
    USUAL,
    WARM,
    coordinate,
    radius,
    support,
    verdicts,
)

import claimc

CENTRES = [0.125, 0.375, 0.625, 0.875]
SECONDS = pd.to_timedelta([0, 1, 2], "s")
DATE = pd.Timestamp("2000-01-01")


@pytest.fixture
def warm():
    return claimc.compile(SCHEMA + WARM)["warm"]


@pytest.fixture
def calibrated(warm, plate):
    return warm.calibrate(plate.sharp[CALIBRATION], plate.truth[CALIBRATION])


def labelled(values, **coordinates):
    return xr.DataArray(values, dims=["case", "time", "x", "y"], coords=coordinates)


def estimates(calibrated, values):
    return calibrated.judge(values).verdicts.estimate


def test_radius_verdicts_and_support_are_numpys(plate, calibrated):
    expected = verdicts(plate.sharp, plate.truth)
    assert set(expected) == {"supported", "refuted", "unknown"}
    assert calibrated.radius == pytest.approx(radius(plate.sharp, plate.truth), rel=1e-11)
    judged = calibrated.judge(plate.sharp[EVALUATION])
    assert list(judged.verdicts.verdict) == list(expected)
    assert judged.support == pytest.approx(np.mean(expected == "supported"))
    grouped = calibrated.judge(plate.sharp[EVALUATION], groups=GROUPS[EVALUATION])
    assert grouped.support == pytest.approx(support(expected))
    assert grouped.support != pytest.approx(judged.support)


def test_a_studys_contracts_give_its_own_support(plate):
    with pytest.raises(claimc.ClaimError, match=r"claimc\.contracts"):
        claimc.compile(SCHEMA + USUAL)["usual"]
    shares = [
        contract.calibrate(plate.sharp[CALIBRATION], plate.truth[CALIBRATION])
        .judge(plate.sharp[EVALUATION], groups=GROUPS[EVALUATION])
        .support
        for contract in claimc.contracts(plate.study)
    ]
    board = claimc.run(plate.study, plate.out).leaderboard.set_index("method")
    assert len(shares) == 2 and np.mean(shares) == pytest.approx(board.s["sharp"])


def test_groups_count_once_and_too_few_are_warned_of(plate, warm):
    with pytest.warns(claimc.ClaimWarning, match="13 calibration groups give no 95% region"):
        calibrated = warm.calibrate(plate.sharp[:39], plate.truth[:39], groups=np.arange(39) // 3)
    assert calibrated.radius is None
    assert set(calibrated.judge(plate.sharp).verdicts.verdict) == {"no-region"}


@pytest.mark.parametrize(
    "convert",
    [
        lambda values: values.astype(">f8"),
        lambda values: values.astype(np.float32),
        lambda values: values.astype(np.float16),
        lambda values: values.astype(np.int16),
        np.asfortranarray,
        lambda values: values[:, :, ::-1].copy()[:, :, ::-1],
        lambda values: np.frombuffer(b"." + values.tobytes(), offset=1).reshape(values.shape),
        lambda values: values[:, 1:],
        lambda values: values.tolist(),
        lambda values: {"T": values},
        lambda values: labelled(values[:, 1:], time=SECONDS[1:], x=range(4)),
        lambda values: labelled(values, time=DATE + SECONDS),
        lambda values: labelled(values).transpose("y", "x", "case", "time"),
        lambda values: xr.Dataset({"T": labelled(values, x=CENTRES), "other": 1.0}),
    ],
)
def test_every_form_of_the_same_numbers_is_judged_alike(plate, calibrated, convert):
    values = np.round(plate.sharp)
    np.testing.assert_array_equal(estimates(calibrated, convert(values)), coordinate(values))


def test_a_dataset_of_h5pys_is_read(plate, calibrated):
    with h5py.File(plate.folder / "sharp.h5") as file:
        np.testing.assert_allclose(estimates(calibrated, file["T"]), coordinate(plate.sharp))


@pytest.mark.parametrize("dtype", ["float64", "float16", "bfloat16"])
def test_a_tensor_in_a_training_loop_is_judged(plate, calibrated, dtype):
    torch = pytest.importorskip("torch")
    values = 2 * np.round(plate.sharp / 2)
    tensor = torch.tensor(values, dtype=getattr(torch, dtype), requires_grad=True)
    np.testing.assert_array_equal(estimates(calibrated, tensor), coordinate(values))


def test_a_masked_value_makes_its_sample_invalid(plate, calibrated):
    values = np.ma.masked_array(plate.sharp[:2])
    values[1, 2, 3, 3] = np.ma.masked
    judged = calibrated.judge(values).verdicts
    assert list(judged.verdict == "invalid") == [False, True]
    assert "non-finite" in judged.reason[1]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda values: values[:, :, :3], r"has the shape \(100, 3, 3, 4\)"),
        (lambda values: values[0], r"has the shape \(3, 4, 4\)"),
        (lambda values: values[:0], "no sample"),
        (lambda values: {"Temp": values}, "no field `Temp`"),
        (lambda values: values + 0j, "complex128"),
        (xr.DataArray, "dim_0"),
        (
            lambda values: labelled(values).rename(x="column"),
            "`t`, `x`, `y` and one for the samples",
        ),
        (
            lambda values: labelled(values, y=np.linspace(3, 10, 4)),
            "`y` has 3, .* it lacks 0.125 m",
        ),
        (lambda values: labelled(values).assign_attrs(units="degC"), "degC"),
        (lambda values: labelled(values[:, :2], time=[0, 1]), "it lacks 2 s"),
        (lambda values: labelled(values[:, :2], time=SECONDS[:2]), "it lacks 2 s"),
        (lambda values: 0.7, "is a float, not an array"),
        (lambda values: [{"T": values}], "a list of dicts"),
        (lambda values: xr.Dataset({"pred": labelled(values)}), "has no `T`"),
    ],
)
def test_arrays_that_could_be_misread_are_refused(plate, calibrated, spoil, words):
    with pytest.raises(claimc.ClaimError, match=words):
        calibrated.judge(spoil(plate.sharp))


def test_arrays_in_another_order_are_aligned(plate, calibrated):
    turned = labelled(plate.sharp[:, ::-1, ::-1], x=CENTRES[::-1], time=DATE + SECONDS[::-1])
    np.testing.assert_allclose(calibrated.judge(turned).verdicts.estimate, coordinate(plate.sharp))


def test_an_input_must_hold_the_given_frames(plate):
    text = SCHEMA + WARM.replace("x < 50 cm])", "x < 50 cm]) - mean(initial(T))")
    calibrated = claimc.compile(text)["warm"].calibrate(plate.sharp, plate.truth)
    truth = labelled(plate.truth, time=[0.0, 1.0, 2.0])
    expected = coordinate(plate.sharp) - plate.truth[:, 0].mean(axis=(1, 2))
    found = calibrated.judge(plate.sharp, inputs=truth[:, :1]).verdicts.estimate
    np.testing.assert_allclose(found, expected, atol=1e-12)
    with pytest.raises(claimc.ClaimError, match="it lacks 0 s"):
        calibrated.judge(plate.sharp, inputs=truth[:, 2:])


def test_slips_in_naming_a_contract_are_answered():
    contracts = claimc.compile(SCHEMA + WARM)
    assert "warm" in contracts and ("plate", "warm") in contracts and "wram" not in contracts
    with pytest.raises(claimc.ClaimError, match="there are: `warm`"):
        contracts["wram"]
    with pytest.raises(claimc.ClaimError, match="read_text"):
        claimc.compile("plate.claim")
    with pytest.raises(claimc.ClaimError, match="50 cm"):
        claimc.compile(SCHEMA + WARM.replace("x < 50", "t < 50"))


def test_a_model_that_holds_a_contract_can_be_copied(calibrated):
    assert copy.deepcopy({"metric": calibrated})["metric"].radius == calibrated.radius
    assert pickle.loads(pickle.dumps(calibrated)).radius == calibrated.radius


def test_the_example_runs(request, capsys):
    names = runpy.run_path(request.config.rootpath / "examples/numpy_model.py")
    middle = slice(26, 38)
    estimate, truth = (names[own][:, middle].mean(axis=1) for own in ("predicted", "truth"))
    half = np.sort(np.abs(estimate - truth)[100:300])[190]
    expected = np.mean(estimate[300:] + half <= 310)
    assert 0 < expected < 1
    assert f"Radius {half:.2f} K; S = {expected:.3f}" in capsys.readouterr().out
