"""Forecasts by start and lead give what xarray gives, however they are saved."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import claimc

SPACE = {"latitude": [60.0, 50.0, 40.0], "longitude": [350.0, 0.0, 10.0, 20.0]}
GRID = """
axis latitude = points("latitude"): deg
axis longitude = points("longitude"): deg
field u(lead, latitude, longitude): K stored "u[date, latitude, longitude]"
"""
DAILY = "time lead = nodes(1 day, 4 day, 4)" + GRID
SPLIT = 'split = { calibration = ["2001", "2001"], evaluation = ["2002", "2002"] }'


def series(time, seed=0):
    values = np.random.default_rng(seed).normal(280, 5, (len(time), 3, 4))
    array = xr.DataArray(values, {"time": time, **SPACE}, name="u", attrs={"units": "K"})
    array.longitude.attrs["units"] = "degrees_east"
    return array


def by_lead(truth, unit, steps=(1, 2, 3, 4)):
    """The entry so many places after each start."""
    frames = xr.concat([truth.shift(time=-step) for step in steps], "step")
    return frames.assign_coords(step=("step", list(steps), {"units": unit})).transpose("time", ...)


def noisy(frames):
    return frames.copy(data=frames + np.random.default_rng(1).normal(size=frames.shape))


def declare(lab, schema, *coordinates, keys=SPLIT, method="", truth="truth.nc", model="model.nc"):
    claims = [
        f'claim c{at} {{\nobject lab\nassume "A test."\ncoordinate {text}\nfocal [0, inf)\n'
        "evidence conformal(80%)\n}\n"
        for at, text in enumerate(coordinates)
    ]
    (lab.folder / "lab.claim").write_text(
        f"schema lab {{\n{schema}\naccuracy rmse\n}}\n{''.join(claims)}"
    )
    lab.study.write_text(
        f'contracts = ["lab.claim"]\n[[object]]\nname = "lab"\nreference = "{truth}"\n{keys}\n'
        f'[[method]]\nname = "model"\nartifacts = "{model}"\n{method}\n'
    )


def assert_like(lab, frames, forecast, *formulas, starts):
    """The evaluation starts are the last that have all their frames. Gives their ids."""
    results = claimc.run(lab.study, out=lab.out)
    for at, formula in enumerate(formulas):
        for table, column, array in [
            ("audit", "truth", frames),
            ("verdicts", "estimate", forecast),
        ]:
            rows = getattr(results, table).query(
                f"claim == 'c{at}' and evidence == 'conformal(80%)'"
            )
            np.testing.assert_allclose(rows[column], formula(array)[-4 - starts : -4], rtol=1e-12)
    errors = ((forecast - frames) ** 2).mean(["step", *SPACE])[-4 - starts : -4]
    np.testing.assert_allclose(results.audit.accuracy[:starts], -np.sqrt(errors), rtol=1e-12)
    return list(results.audit["sample"][:starts])


@pytest.mark.parametrize(
    ("calendar", "days", "last"),
    [
        ("standard", 365, "2002-12-27"),
        ("noleap", 365, "2002-12-27"),
        ("360_day", 360, "2002-12-26"),
    ],
)
def test_each_calendar_with_a_climatology_and_a_file_for_each_year(lab, calendar, days, last):
    truth = series(xr.date_range("2000", "2003", calendar=calendar, inclusive="left"))
    for year, part in truth.groupby("time.year"):
        part.to_netcdf(lab.folder / f"truth_{9999 - year}.nc")
    normal = series(truth.time, 2).groupby("time.dayofyear").mean()
    normal.isel(dayofyear=slice(None, None, -1)).to_netcdf(lab.folder / "normals.nc")
    normals = by_lead(normal.sel(dayofyear=truth.time.dt.dayofyear), "days")
    frames = by_lead(truth, "days")
    forecast = noisy(frames)
    forecast.isel(time=slice(None, None, -1), step=[3, 0, 2, 1]).to_netcdf(lab.model)
    declare(
        lab,
        DAILY
        + "input n(lead, latitude, longitude): K "
        + 'stored "u[dayofyear, latitude, longitude]" in normals',
        "max(mean(mean(u - n), window = 2 day), over = lead)",
        "u[lead = 3 day, latitude = linear(47 deg), longitude = linear(-2 deg)]",
        keys=SPLIT + '\nfiles = { normals = "normals.nc" }',
        truth="truth_*.nc",
    )
    ids = assert_like(
        lab,
        frames,
        forecast,
        lambda u: (u - normals).mean(list(SPACE)).rolling(step=2).mean().max("step"),
        lambda u: (
            u.assign_coords(longitude=[-10, 0, 10, 20])
            .sel(step=3)
            .interp(latitude=47, longitude=-2)
        ),
        starts=days - 4,
    )
    assert [ids[0], ids[-1]] == ["2002-01-01", last]


@pytest.mark.parametrize("calendar", ["standard", "360_day"])
def test_monthly_means_stamped_mid_month_with_a_land_mask(lab, calendar):
    firsts = xr.date_range("1990", periods=240, freq="MS", calendar=calendar)
    truth = series(firsts + pd.Timedelta(days=14, hours=12))
    truth[:, 0, :2] = np.nan
    truth.to_netcdf(lab.truth)
    frames = by_lead(truth, "months").assign_coords(time=firsts)
    forecast = noisy(frames)
    forecast.to_netcdf(lab.model)
    schema = "time lead = nodes(1 month, 4 month, 4)" + GRID + "mask drop missing(u)"
    split = 'split = { calibration = ["1990", "1999"], evaluation = ["2000", "2009"] }'
    declare(lab, schema, "mean(u[lead = 2 month])", keys=split)
    ids = assert_like(lab, frames, forecast, lambda u: u.sel(step=2).mean(list(SPACE)), starts=116)
    assert [ids[0], ids[-1]] == ["2000-01", "2009-08"]


@pytest.fixture
def daily(lab):
    truth = series(pd.date_range("2001", "2002-12-31"))
    truth.to_netcdf(lab.truth)
    return by_lead(truth, "days")


def test_members_are_offered_as_an_ensemble_and_averaged(lab, daily, command):
    members = noisy(daily.expand_dims(number=3))
    members.reindex(step=[0, 1, 2, 3, 4]).to_netcdf(lab.model)
    declare(lab, DAILY, "max(u[lead = 1 day])")
    offer = re.search(
        r"`(stored = .*?)`", " ".join(command("check", lab.study, "--data").stderr.split())
    )[1]
    assert offer == 'stored = { u = "u[member, sample, lead, latitude, longitude]" }'
    assert offer in command("inspect", lab.model).stdout
    declare(lab, DAILY, "max(u[lead = 1 day])", method=offer)
    assert_like(
        lab, daily, members.mean("number"), lambda u: u.sel(step=1).max(list(SPACE)), starts=361
    )


@pytest.mark.parametrize("file", ["truth.nc", "model.nc"])
def test_the_draft_of_either_file_runs(lab, daily, command, file):
    forecast = noisy(daily)
    valid = daily.time + pd.Timedelta(days=1) * daily.step
    forecast.assign_coords(valid_time=valid.drop_attrs()).to_netcdf(lab.model)
    draft = command("inspect", lab.folder / file, "--draft").stdout
    clauses = [it for it in draft.splitlines() if it.split()[:1] in (["time"], ["axis"], ["field"])]
    declare(lab, "\n".join(clauses), "min(u[lead = 4 day])")
    assert_like(lab, daily, forecast, lambda u: u.sel(step=4).min(list(SPACE)), starts=361)


def test_saved_predictions_keep_their_starts_and_leads(lab, daily):
    declare(lab, DAILY, "max(u[lead = 1 day])", model="model.h5")
    forecast = noisy(daily)
    claimc.save_predictions(lab.study, forecast, forecast.time)
    assert_like(lab, daily, forecast, lambda u: u.sel(step=1).max(list(SPACE)), starts=361)


def test_a_drift_in_the_errors_still_fails_the_guarantee(lab, daily):
    (noisy(daily) + 3 * (daily.time.dt.year - 2001)).rename("u").to_netcdf(lab.model)
    declare(lab, DAILY, "mean(u[lead = 1 day])")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        claimc.run(lab.study, out=lab.out)
    told = " ".join(str(it.message) for it in caught)
    assert "cover too few" in told
    assert "do not look like" in told


def test_a_map_has_north_up_and_a_place_is_drawn_over_the_lead(lab, daily, command):
    noisy(daily).to_netcdf(lab.model)
    place = "max(u[latitude = 50 deg, longitude = 0 deg], over = lead)"
    declare(lab, DAILY, "max(u[lead = 2 day])", place)
    for claim, across in [("c0", "longitude"), ("c1", "lead")]:
        svg = lab.folder / f"{claim}.svg"
        command("explain", lab.study, "--claim", claim, "--sample", "2002-03-04", "--draw", svg)
        assert "sample 2002-03-04" in svg.read_text()
        # Each panel names its horizontal axis, but a row has one vertical axis.
        assert svg.read_text().count(f">{across} (") >= 2


def test_the_shipped_weights_are_the_areas_of_the_cells(tmp_path, command):
    assert command("init", "--benchmark", "weatherbench2", tmp_path).returncode == 0
    grid = {"longitude": np.arange(240) * 1.5, "latitude": np.linspace(-90, 90, 121)}
    time, random = pd.date_range("2019-12-15", "2020-01-12", freq="12h"), np.random.default_rng(0)
    values = xr.DataArray(random.uniform(1, 2, (len(time), 240, 121)), {"time": time, **grid})
    truth = xr.Dataset({"2m_temperature": 180 * values, "total_precipitation_24hr": values / 50})
    truth.to_zarr(tmp_path / "data/era5.zarr", zarr_format=2)
    leads = pd.timedelta_range("12h", "240h", freq="12h", name="prediction_timedelta")
    frames = xr.concat([truth.shift(time=-step) for step in range(1, 21)], leads)
    error = (truth.latitude / 90) ** 8 / 100
    (frames + error).transpose("time", ...).to_zarr(tmp_path / "runs/hres.zarr", zarr_format=2)
    done = command("run", tmp_path / "study.toml", "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    edges = np.radians([-90, *(grid["latitude"][1:] - 0.75), 90])
    expected = np.sqrt(np.average(error**2, weights=np.diff(np.sin(edges))))
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out/audit.csv").accuracy, -expected, 1e-9)


def test_a_single_lead_must_be_declared(lab, daily):
    forecast = noisy(daily).sel(step=[3])
    forecast.to_netcdf(lab.model)
    declare(lab, GRID.replace("lead, ", ""), "max(u)")
    with pytest.raises(claimc.ClaimError, match="`step` is 3 days, but the field has no time axis"):
        claimc.run(lab.study, out=lab.out)
    declare(lab, "time lead = nodes(3 day, 3 day, 1)" + GRID, "max(u[lead = 3 day])")
    truths = claimc.run(lab.study, out=lab.out).audit.truth
    np.testing.assert_array_equal(truths, daily.sel(step=3).max(list(SPACE))[365:-3])


def test_a_forecast_by_valid_time_is_refused(lab, daily):
    starts = (daily.time - pd.Timedelta(days=1) * daily.step).drop_attrs()
    noisy(daily).assign_coords(forecast_reference_time=starts).to_netcdf(lab.model)
    declare(lab, DAILY, "max(u[lead = 1 day])")
    with pytest.raises(claimc.ClaimError, match="its rows are valid times"):
        claimc.run(lab.study, out=lab.out)


def test_a_truth_is_stamped_by_its_valid_time(lab, daily):
    truth = xr.load_dataarray(lab.truth)
    earlier = truth.time.values - pd.Timedelta(days=1)
    truth.assign_coords(time=earlier, valid_time=("time", truth.time.values)).to_netcdf(lab.truth)
    forecast = noisy(daily)
    forecast.to_netcdf(lab.model)
    declare(lab, DAILY, "max(u[lead = 1 day])")
    assert_like(lab, daily, forecast, lambda u: u.sel(step=1).max(list(SPACE)), starts=361)


def test_a_file_of_one_start_must_have_the_date_in_its_name(lab, daily, command):
    forecast = noisy(daily)
    for day in range(20):
        forecast[day + (day == 12)].to_netcdf(lab.folder / f"f_200101{day + 1:02}.nc")
    periods = 'calibration = ["2001", "2001-01-10"], evaluation = ["2001-01-11", "2001-01-20"]'
    declare(
        lab, DAILY, "max(u[lead = 1 day])", keys=f"split = {{ {periods} }}", model="f_{sample}.nc"
    )
    assert "its `time` is 2001-01-14" in command("run", lab.study, "--out", lab.out).stderr
    invalid = pd.read_csv(lab.out / "verdicts.csv").query("verdict == 'invalid'")
    assert list(invalid["sample"]) == ["2001-01-13"]


def test_a_table_cannot_give_one_truth_two_roles(lab, daily):
    (lab.folder / "s.csv").write_text(
        "sample,role\n2001-01-01,calibration\n2001-01-03,evaluation\n"
    )
    declare(lab, DAILY, "max(u[lead = 1 day])", keys='samples = "s.csv"')
    with pytest.raises(claimc.ClaimError, match="forecasts of two roles overlap"):
        claimc.run(lab.study, out=lab.out)
