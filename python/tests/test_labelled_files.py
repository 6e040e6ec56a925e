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


DAYS = 'axis lat = points("lat"): deg\nfield u(lat) stored "{}"'
SHUFFLED = [3, 1, 0, 2]
DAILY = xr.Dataset(
    {"u": (("time", "lat"), np.arange(12.0).reshape(4, 3))},
    {"time": DATES[:4], "lat": LAT, "level": 850},
)


@pytest.fixture
def daily(lab):
    """Its claim comes to 11 on the last sample."""
    return lab.declare(DAYS.format("u[sample, lat]"), "u[lat = 50 deg]").save(DAILY)


def save_apart(data, path, in_groups):
    """Gives each sample a file in the folder `path`, or a group in that file."""
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    if not in_groups:
        path.mkdir()
    for row in range(4):
        target, group = (path, str(row)) if in_groups else (path / f"{row}.nc", None)
        data(row).to_netcdf(target, group=group, mode="a" if target.exists() else "w")


@pytest.mark.parametrize("stored", ["{file}/u[lat]", "{sample}/u[lat]"])
def test_each_sample_of_a_reference_may_have_its_own_date_and_order(lab, stored):
    schema = DAYS.format(stored).replace('"lat"', '"0/lat"' if "sample" in stored else '"lat"')
    lab.declare(schema, "u[lat = 50 deg]", method='stored = { u = "u[sample, lat]" }')
    lab.save(DAILY, DAILY.isel(time=SHUFFLED))
    save_apart(
        lambda row: DAILY.isel(time=row, lat=slice(None, None, (-1) ** row)),
        lab.truth,
        "sample" in stored,
    )
    results = lab.run()
    assert list(results.verdicts.estimate) == list(results.audit.truth) == [8, 11]


@pytest.mark.parametrize("in_groups", [False, True])
def test_a_samples_own_date_must_fit_its_id(daily, in_groups):
    own = 'stored = { u = "{sample}/u[lat]" }' if in_groups else ""
    daily.declare(DAYS.format("u[sample, lat]"), "u[lat = 50 deg]", method=own)
    save_apart(lambda row: DAILY.isel(time=row), daily.model, in_groups)
    assert daily.estimates() == [11]
    save_apart(lambda row: DAILY.isel(time=SHUFFLED[row]), daily.model, in_groups)
    daily.refuses("its sample 0 has 2020-02-28")


def test_dates_under_another_name_may_be_starts_but_not_shuffled(daily):
    model = DAILY.rename(time="sample").assign_coords(sample=range(4))
    starts = ("sample", DATES[:4] - pd.Timedelta(days=1))
    assert daily.save(DAILY, model.assign_coords(init_time=starts)).estimates() == [11]
    daily.save(DAILY, model.assign_coords(date=("sample", DATES[SHUFFLED]))).refuses("`date`")


def test_lists_are_found_under_their_usual_names(daily):
    values = DAILY.u.values[SHUFFLED, ::-1]
    with daily.model.open("wb") as file:
        np.savez(file, u=values, lats=LAT[::-1], date=20200225 + np.array(SHUFFLED))
    assert daily.estimates() == [11]


def test_a_scale_may_lie_in_another_group(daily):
    with h5py.File(daily.model, "w") as file:
        file.update({"u": DAILY.u.values[:, ::-1], "grid/y": LAT[::-1]})
        file["grid/y"].make_scale()
        file["u"].dims[1].attach_scale(file["grid/y"])
    assert daily.estimates() == [11]


@pytest.mark.parametrize("name", ["lat", "latitude"])
def test_a_table_of_latitudes_labels_its_rows(lab, name):
    schema = """
    axis lat = points("lat"): deg
    axis x = nodes(0, 1, 2)
    field u(lat, x) stored "u[sample, lat, x]"
    """
    values, table = np.arange(6.0).reshape(3, 2), (("y", "x"), np.stack([LAT[::-1]] * 2, axis=1))
    lab.save(
        repeated(values, "lat x", coords={"lat": LAT}),
        repeated(values[::-1], "y x", coords={name: table}),
    )
    assert lab.declare(schema, "max(u[lat = 50 deg])").estimates() == [5]


def test_lead_times_are_found_as_steps(lab):
    lab.declare(
        'time lead = nodes(6 h, 12 h, 2)\nfield u(lead) stored "u[sample, lead]"', "u[lead = 6 h]"
    )
    lab.save(repeated([1.0, 2.0], "lead"))
    with lab.model.open("wb") as file:
        np.savez(file, u=np.ones((4, 2)), step=np.array([0, 6], "m8[h]").astype("m8[ns]"))
    lab.refuses("`step` has 0 h, 6 h")


def test_windows_out_of_order_need_ids(lab):
    schema = 'time t = nodes(0, 1, 2)\nfield u(t) stored "u[sample, t]"\nwindows(every = 2)'
    lab.declare(schema, "u[t = last]")
    (lab.folder / "samples.csv").write_text("sample,role\n0,calibration\n1,evaluation\n")
    truth = xr.Dataset({"u": (("n", "t"), np.arange(8.0).reshape(2, 4))})
    model = xr.Dataset({"u": (("start", "t"), np.arange(8.0).reshape(4, 2))}, {"start": DATES[:4]})
    assert lab.save(truth, model).estimates() == [7]
    lab.save(truth, model.isel(start=SHUFFLED)).refuses("order of the reference's windows")


def test_another_level_is_refused_in_files_and_arrays(daily):
    other = DAILY.assign_coords(level=500)
    daily.save(DAILY, other).refuses("level = 500", "850")
    contract = claimc.contracts(daily.study)["c0"]
    with pytest.raises(claimc.ClaimError, match="level = 500"):
        contract.calibrate(other, DAILY)
    with pytest.raises(claimc.ClaimError, match="level = 500"):
        contract.calibrate(DAILY, DAILY).judge(other)


def test_arrays_pair_by_the_dates_that_fit(daily):
    forecast = DAILY.assign_coords(valid=("time", DATES[:4]), time=DATES[:4] - pd.Timedelta(days=1))
    contract = claimc.contracts(daily.study)["c0"]
    assert contract.calibrate(forecast.isel(time=SHUFFLED) + 1, DAILY).radius == 1


@pytest.mark.filterwarnings("ignore::claimc.ClaimWarning")
def test_saving_holds_dates_and_levels_to_the_reference(daily):
    daily.study.write_text(daily.study.read_text().replace("model.nc", "model.h5"))
    shuffled = DAILY.isel(time=SHUFFLED)
    for ids in (SHUFFLED, shuffled.time, shuffled.time.values.astype("M8[ns]")):
        claimc.save_predictions(daily.study, shuffled, ids, overwrite=True)
        assert daily.estimates() == [11]
    for wrong, words in (
        (shuffled, "sample 0 has 2020-02-28"),
        (DAILY.assign_coords(level=500), "500"),
    ):
        with pytest.raises(claimc.ClaimError, match=words):
            claimc.save_predictions(daily.study, wrong, range(4), overwrite=True)


def test_references_in_memory_may_have_their_given_frames_out_of_order(lab):
    lab.declare('time t = nodes(0, 2, 3) given 1\nfield u(t) stored "u[sample, t]"', "u[t = last]")
    contract = claimc.compile((lab.folder / "lab.claim").read_text())["c0"]
    truth = repeated([1.0, 5.0, 9.0], "t", coords={"t": ("t", [0, 1, 2], {"units": "s"})})
    assert contract.calibrate(truth + 1, truth.isel(t=[2, 0, 1])).radius == 1
