"""Files are paired by what their labels say. Order and spelling change no verdict."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from lab import repeated

import claimc

SEALED = Path(__file__).parents[2] / "tests/fixtures/format-2/sealed"
SCHEMA = """
time lead = nodes(6 h, 18 h, 3)
axis lat = points("lat"): deg
axis lon = cells(-30 deg, 330 deg, 6) periodic
field wind(lead, lat, lon): m/s stored "wind[sample, lead, 1, 0, lat, lon]"
weight cos(lat)
"""
COORDINATES = (
    "mean(wind[lead = 12 h, lat > 0 deg, lon in [-70 deg, 70 deg]])",
    "wind[lead = last, lat = -40 deg, lon = 240 deg]",
)
DIMS = ("time", "lead", "level", "channel", "lat", "lon")
DATES = pd.date_range("2020-02-25", periods=12)
LAT = np.array([-40.0, 10.0, 50.0])


def weather(values):
    coords = {
        "time": DATES,
        "lead": ("lead", [6.0, 12.0, 18.0], {"units": "hours"}),
        "level": ("level", [500.0, 850.0], {"units": "hPa"}),
        "channel": ["u", "v"],
        "lat": ("lat", LAT, {"units": "degrees_north"}),
        "lon": ("lon", np.arange(0.0, 360, 60), {"units": "degrees_east"}),
    }
    return xr.Dataset({"wind": (DIMS, values, {"units": "m s-1"})}, coords)


RNG = np.random.default_rng(0)
TRUTH = weather(RNG.normal(0, 3, (12, 3, 2, 2, 3, 6)))
MODEL = weather(TRUTH.wind.values + RNG.normal(0, 0.5, TRUTH.wind.shape))


def coordinates(data):
    wind = data.wind.values[:, :, 1, 0]
    region = wind[:, 1, 1:][:, :, [5, 0, 1]].mean(axis=2)
    return np.average(
        region, axis=1, weights=np.cos(np.radians(LAT[1:])) * np.gradient(LAT)[1:]
    ), wind[:, 2, 0, 4]


def assert_right(lab):
    """With 6 groups, the 50% rank is 4."""
    results = lab.run()
    pairs = zip(coordinates(MODEL), coordinates(TRUTH), strict=True)
    for claim, (estimates, truths) in zip(("c0", "c1"), pairs, strict=True):
        radius, judged = np.sort(np.abs(estimates - truths)[:6])[3], estimates[6:]
        found = results.verdicts[results.verdicts.claim == claim]
        np.testing.assert_allclose(found.lower, judged - radius, rtol=1e-12, atol=1e-12)
        expected = np.select(
            [judged >= radius, judged < -radius], ["supported", "refuted"], "unknown"
        )
        assert list(found.verdict) == list(expected)


def restated(data, name, factor, unit):
    variable = (data[name].dims, data[name].values * factor, {"units": unit})
    return data.assign({name: variable})


def restate_at_random(data, rng, kept):
    """`kept` are the dimensions whose order means something to the study."""
    for name, choices in {
        "wind": [(1, "m/s"), (3.6, "km h-1"), (100, "cm s**-1"), (3600 / 1852, "knots")],
        "lead": [(1, "h"), (1 / 24, "days"), (60, "minutes"), (3600, "seconds")],
        "level": [(1, "mb"), (100, "Pa"), (0.1, "kPa")],
    }.items():
        data = restated(data, name, *choices[rng.integers(len(choices))])
    data = data.isel({dim: rng.permutation(data.sizes[dim]) for dim in DIMS if dim not in kept})
    data["lon"] = (
        data.lon.copy(data=(data.lon.values + 180) % 360 - 180) if rng.integers(2) else data.lon
    )
    origin = pd.Timestamp("2020-01-01") + pd.Timedelta(hours=int(rng.integers(-(10**6), 10**4)))
    step = rng.choice(["days", "hours", "seconds"])
    data.time.encoding = {"units": f"{step} since {origin}", "dtype": "float64"}
    return data


@pytest.fixture
def forecast(lab):
    return lab.declare(SCHEMA, *COORDINATES, samples=12)


@pytest.mark.parametrize("seed", range(25))
def test_no_order_unit_or_origin_changes_a_verdict(forecast, seed):
    rng = np.random.default_rng(seed)
    # The study names the reference's samples, level and channel by their positions.
    truth = restate_at_random(TRUTH, rng, kept=("time", "level", "channel", "lat"))
    truth = truth.isel(lat=slice(None, None, rng.choice([1, -1])))
    assert_right(forecast.save(truth, restate_at_random(MODEL, rng, kept=())))


def test_spare_labels_are_ignored(forecast):
    lead = xr.DataArray([0.0, 6.0, 12.0, 18.0, 24.0], dims="lead", attrs={"units": "hours"})
    model = MODEL.reindex(lead=lead, level=[250.0, 500.0, 850.0], fill_value=99.0)
    assert_right(forecast.save(TRUTH, model))


def test_dates_in_sample_are_not_row_numbers(forecast):
    earlier = pd.date_range(end=DATES[-1], periods=15)
    model = MODEL.reindex(time=earlier, fill_value=99.0)
    assert_right(forecast.save(TRUTH.rename(time="sample"), model.rename(time="sample")))


@pytest.mark.parametrize("calendar", ["noleap", "360_day", "all_leap", "julian"])
def test_dates_pair_in_every_calendar(forecast, calendar):
    dates = xr.date_range("2020-02-25", periods=12, calendar=calendar, use_cftime=True)
    truth, model = (data.assign_coords(time=dates) for data in (TRUTH, MODEL))
    model = model.isel(time=slice(None, None, -1))
    model.time.encoding = {"units": "hours since 1850-01-01"}
    assert_right(forecast.save(truth, model))
    forecast.save(truth, MODEL).refuses("calendar")


def test_a_date_that_is_absent_is_never_made_up_for(forecast):
    late = MODEL.assign_coords(time=DATES + pd.Timedelta(days=1))
    forecast.save(TRUTH, late).refuses("2020-03-08")
    assert forecast.save(TRUTH, MODEL.drop_isel(time=7)).invalid() == ["7"]


@pytest.mark.parametrize(
    ("name", "labels", "words"),
    [
        ("lead", [0.0, 6.0, 12.0], ["0 hours, 6 hours, 12 hours", "lacks 18 h"]),
        ("lead", [24.0, 48.0, 72.0], ["24 hours", "6 h"]),
        ("lead", [6.0, 12.0, 12.0], ["lacks 18 h"]),
        ("level", [500.0, 700.0], ["850 hPa", "700 hPa"]),
        ("channel", ["v", "w"], ["u of `channel`", "v, w"]),
        ("lat", [-40.0, 10.0, 60.0], ["60 degrees_north", "lacks 50 deg"]),
        ("lon", np.arange(20.0, 380, 60), ["20 degrees_east", "lacks 0 deg"]),
    ],
)
def test_labels_that_differ_are_refused_with_both_sides(forecast, name, labels, words):
    model = MODEL.assign_coords({name: (name, labels, MODEL[name].attrs)})
    forecast.save(TRUTH, model).refuses(*words)


def test_a_methods_own_index_is_never_moved(lab):
    own = 'stored = { wind = "wind[sample, lead, 1, 0, lat, lon]" }'
    lab.declare(SCHEMA, *COORDINATES, samples=12, method=own)
    lab.save(TRUTH, MODEL.isel(level=[1, 0])).refuses("needs the index 0, not 1")


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_new_prediction_is_aligned_by_the_seal_alone(forecast, command, is_stored):
    if is_stored:
        shutil.copytree(SEALED, forecast.out)
    else:
        forecast.save(TRUTH, MODEL).run()
        forecast.truth.unlink()
    new = forecast.folder / "new.nc"
    restate_at_random(MODEL, np.random.default_rng(1), kept=("time",)).to_netcdf(new)
    arguments = ("verdict", forecast.study, "--out", forecast.out, "--artifact", new)
    judged = command(*arguments, "--method", "model")
    assert judged.returncode == 0, judged.stderr
    found = pd.read_csv(forecast.out / "verdicts.new.csv").estimate
    np.testing.assert_allclose(found, np.concatenate(coordinates(MODEL)), rtol=1e-12)


def test_inputs_and_maps_are_aligned_too(lab):
    schema = """
    axis x = nodes(0 m, 20 m, 3)
    map depth(x): m stored "depth[x]"
    input push(x): m stored "push[sample, x]"
    field u(x): m stored "u[sample, x]"
    """
    coords = {"x": [0.0, 10.0, 20.0], "time": ("sample", DATES[:4])}
    truth = repeated([1.0, 2.0, 3.0], coords=coords).assign(
        depth=("x", [100, 200, 400], {"units": "cm"})
    )
    pushes = np.arange(12.0).reshape(4, 3)
    inputs = xr.Dataset({"push": (("sample", "x"), pushes / 1000, {"units": "km"})}, coords)
    inputs.isel(sample=[3, 1, 0, 2], x=[1, 2, 0]).to_netcdf(lab.folder / "inputs.nc")
    lab.declare(schema, "sum(u * depth * push)", object='inputs = "inputs.nc"')
    lab.save(truth.isel(x=[2, 1, 0]), truth)
    assert lab.estimates() == pytest.approx([1 * 1 * 9 + 2 * 2 * 10 + 3 * 4 * 11])


@pytest.mark.parametrize(
    ("first", "step", "wrong"), [(1, 2, [100, 200, 300, 400]), (5e6, 1, 5e6 + np.arange(2, 6))]
)
def test_files_and_arrays_refuse_another_grid_alike(lab, first, step, wrong):
    x = first + step * np.arange(4.0)
    truth = repeated([1.0, 2.0, 3.0, 4.0], coords={"x": x})
    schema = f'axis x = nodes({x[0]} m, {x[-1]} m, 4)\nfield u(x) stored "u[sample, x]"'
    lab.declare(schema, "mean(u)").save(truth, truth.assign_coords(x=wrong)).refuses("it lacks")
    contract = claimc.compile((lab.folder / "lab.claim").read_text())["c0"]
    with pytest.raises(claimc.ClaimError, match="it lacks"):
        contract.calibrate(truth.assign_coords(x=wrong), truth)
    assert contract.calibrate(truth.isel(x=[3, 0, 2, 1]) + 1, truth).radius == 1


@pytest.mark.parametrize(
    ("lon", "values", "coordinate", "expected"),
    [
        (np.arange(0, 360, 60), [4, 8, 16, 32, 64, 0], "mean(u[lon in [-70 deg, 70 deg]])", 4),
        (np.arange(0, 360, 60), [4, 8, 16, 32, 64, 0], "u[lon = -120 deg]", 64),
        (np.arange(0, 360, 60), [4, 8, 16, 32, 64, 2], "mean(u[lon in [-180 deg, 180 deg]])", 21),
        (np.arange(0, 361, 90), [9, 1, 1, 1, 9], "mean(u)", 3),
        ([350, 355, 0, 5, 10], [1, 2, 6, 8, 16], "mean(u[lon in [-10 deg, 0 deg]])", 3),
    ],
)
def test_a_longitude_goes_round(lab, lon, values, coordinate, expected):
    truth = repeated(values, "lon", coords={"lon": ("lon", lon, {"units": "degrees_east"})})
    schema = 'axis lon = points("lon"): deg\nfield u(lon) stored "u[sample, lon]"'
    assert lab.declare(schema, coordinate).save(truth).estimates() == [expected]


def test_points_of_a_curved_grid_are_refused(lab):
    truth = repeated(np.ones((2, 3)), "y x", coords={"lon": (("y", "x"), [[1, 2, 3], [2, 3, 5]])})
    schema = (
        'axis y = nodes(0, 1, 2)\naxis x = points("lon")\nfield u(y, x) stored "u[sample, y, x]"'
    )
    lab.declare(schema, "mean(u)").save(truth).refuses("map")


def test_plain_hdf5_lists_label_their_channels(lab):
    schema = 'axis x = nodes(0, 1, 3)\nfield u(x) stored "data[sample, x, 0]"'
    values = np.arange(24.0).reshape(4, 3, 2)
    for path, order in ((lab.truth, [0, 1]), (lab.model, [1, 0])):
        with h5py.File(path, "w") as file:
            file.update(data=values[..., order], channels=np.array([b"u", b"v"])[order])
    assert lab.declare(schema, "max(u)").estimates() == [22]
