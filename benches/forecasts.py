"""Writes forecasts in WeatherBench 2's layout, and judges them with xarray.

usage: forecasts.py FOLDER THREADS

There is one start a day. The weather repeats after PERIOD days, so later chunks are links to
earlier ones, which saves disk and no work.
"""

import json
import math
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
import zarr

PERIOD = 360
NAME = "2m_temperature"
LEADS = pd.timedelta_range("12h", "240h", freq="12h")
GRID = {"longitude": np.arange(240) * 1.5, "latitude": np.linspace(-90, 90, 121)}
FIRST = pd.Timestamp("2001-01-01")
STAMPS_IN_CHUNK = 8
STARTS_IN_BATCH = 8

CLAIMS = """use weatherbench2

claim frost {
  object      wb2_temperature
  assume      "All years are alike."
  coordinate  t2m[lead = 3 day, longitude = linear(20.5 deg), latitude = linear(52.2 deg)]
  focal       (-inf, 273.15 K)
  evidence    conformal(90%)
}

claim mild_spell {
  object      wb2_temperature
  assume      "All years are alike."
  let         land = mean(t2m[latitude in [36 deg, 45 deg], longitude in [0 deg, 30 deg]])
  coordinate  max(min(land, window = 3 day), over = lead)
  focal       [273.15 K, inf)
  evidence    conformal(90%)
}
"""


def periods(days: int) -> list[list[str]]:
    ends = (0, days // 2 - 1, days // 2, days - 1)
    dates = [str((FIRST + pd.Timedelta(days=day)).date()) for day in ends]
    return [dates[:2], dates[2:]]


def write(folder: Path, days: int) -> None:
    folder.mkdir()
    (folder / "weather.claim").write_text(CLAIMS)
    calibration, evaluation = periods(days)
    (folder / "study.toml").write_text(
        'contracts = ["weather.claim"]\naccept = ["identical-samples"]\n\n'
        '[[object]]\nname = "wb2_temperature"\nreference = "truth.zarr"\nstarts = "1 day"\n'
        f"split = {{ calibration = {calibration}, evaluation = {evaluation} }}\n\n"
        '[[method]]\nname = "model"\nartifacts = "model.zarr"\n'
    )
    random, stored = np.random.default_rng(0), min(days, PERIOD)
    truth = random.standard_normal((4 * stored, 240, 121), "f4")
    truth += 273.15 + 5 * np.sin(np.arange(len(truth), dtype="f4") * np.pi / 60)[:, None, None]
    times = pd.date_range(FIRST, periods=4 * days, freq="6h")
    array = create(folder / "truth.zarr", {"time": times}, STAMPS_IN_CHUNK)
    array[: len(truth)] = truth
    repeat(folder / "truth.zarr", len(truth) // STAMPS_IN_CHUNK, array.nchunks, ".0.0")
    array = create(folder / "model.zarr", {"time": times[::4], "prediction_timedelta": LEADS}, 1)
    for day in range(stored):
        frames = truth.take(4 * day + 2 * np.arange(1, 21), axis=0, mode="wrap")
        array[day] = frames + random.standard_normal(frames.shape, "f4") + random.normal()
    repeat(folder / "model.zarr", stored, days, ".0.0.0")


def create(path: Path, coordinates: dict[str, object], along_time: int) -> "zarr.Array[Any]":
    """An empty array in Zarr 2, with Blosc and LZ4."""
    frame = xr.Dataset(coords=coordinates | GRID)
    frame.to_zarr(path, zarr_format=2, consolidated=False)
    names = [*coordinates, *GRID]
    shape = [frame.sizes[name] for name in names]
    return zarr.open_group(path).create_array(
        NAME,
        shape=shape,
        chunks=(along_time, *shape[1:]),
        dtype="f4",
        fill_value=np.nan,
        attributes={"_ARRAY_DIMENSIONS": names},
    )


def repeat(store: Path, stored: int, chunks: int, ending: str) -> None:
    for chunk in range(stored, chunks):
        os.link(store / NAME / f"{chunk % stored}{ending}", store / NAME / f"{chunk}{ending}")


def coordinates(fields: xr.DataArray, weights: xr.DataArray) -> xr.DataArray:
    """By claim and start."""
    near = fields.sel(prediction_timedelta="3D", longitude=slice(19, 22), latitude=slice(51, 53))
    frost = near.astype("f8").interp(longitude=20.5, latitude=52.2)
    box = fields.sel(longitude=slice(0, 30), latitude=slice(36, 45)).astype("f8")
    land = box.weighted(weights.sel(latitude=box.latitude)).mean(list(GRID))
    spell = land.rolling(prediction_timedelta=6).min().max("prediction_timedelta")
    return xr.concat([frost.reset_coords(drop=True), spell.reset_coords(drop=True)], "claim")


def judge(folder: Path, threads: int) -> dict[str, float]:
    """Each thread reads a batch of starts, and once the stretch of the truth that they need."""
    truth, model = (
        xr.open_zarr(folder / name, chunks=None, consolidated=False, decode_timedelta=True)[NAME]
        for name in ("truth.zarr", "model.zarr")
    )
    edges = np.radians(np.clip([GRID["latitude"] - 0.75, GRID["latitude"] + 0.75], -90, 90))
    weights = truth.latitude.copy(data=np.sin(edges[1]) - np.sin(edges[0]))

    def measure(starts: pd.DatetimeIndex) -> xr.Dataset:
        forecast = model.sel(time=starts).load()
        stretch = truth.sel(time=slice(starts[0] + LEADS[0], starts[-1] + LEADS[-1])).load()
        valid = forecast.time + forecast.prediction_timedelta
        observed = stretch.rename(time="valid").sel(valid=valid)
        error = forecast - observed
        squares = xr.dot(error, error, dim="longitude")
        rmse = np.sqrt(squares.weighted(weights).mean(["prediction_timedelta", "latitude"]) / 240)
        sides = {"estimate": forecast, "truth": observed}
        return xr.Dataset({k: coordinates(v, weights) for k, v in sides.items()} | {"rmse": rmse})

    def of_period(period: list[str]) -> xr.Dataset:
        starts = pd.date_range(period[0], period[1])[:-10]
        batches = [starts[at:][:STARTS_IN_BATCH] for at in range(0, len(starts), STARTS_IN_BATCH)]
        with ThreadPoolExecutor(threads) as pool:
            return xr.concat(list(pool.map(measure, batches)), "time")

    calibration, evaluation = map(of_period, periods(model.sizes["time"]))
    scores = np.sort(abs(calibration.estimate - calibration.truth).transpose("claim", "time"))
    radii = scores[:, math.ceil(9 * (scores.shape[1] + 1) / 10) - 1]
    frost, spell = evaluation.estimate.transpose("claim", "time").values
    support = np.mean([frost + radii[0] < 273.15, spell - radii[1] >= 273.15])
    return {"q": -float(evaluation.rmse.mean()), "s": float(support)}


if __name__ == "__main__":
    print(json.dumps({"model": judge(Path(sys.argv[1]), int(sys.argv[2]))}))
