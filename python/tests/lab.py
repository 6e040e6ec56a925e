"""Small studies on files as xarray, netCDF4 and h5py write them."""

import warnings

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import claimc

CLAIM = """
claim c{number} {{
  object     lab
  assume     "Cases are drawn alike."
  coordinate {coordinate}
  focal      [0, inf)
  evidence   conformal(50%)
}}
"""
STUDY = """
contracts = ["lab.claim"]
accept = ["identical-samples", "identical-to-reference", "other-scale", "blank-samples"]

[bootstrap]
draws = 20

[[object]]
name = "lab"
reference = "truth.nc"
samples = "samples.csv"
{object}

[[method]]
name = "model"
artifacts = "model.nc"
{method}
"""


class Lab:
    """The first half of the samples calibrates, and the second is judged."""

    def __init__(self, folder):
        self.folder, self.study, self.out = folder, folder / "study.toml", folder / "out"
        self.truth, self.model = folder / "truth.nc", folder / "model.nc"

    def declare(self, schema, *coordinates, samples=4, object="", method=""):
        accuracy = "" if "accuracy" in schema else "accuracy rmse"
        claims = [CLAIM.format(number=n, coordinate=text) for n, text in enumerate(coordinates)]
        text = f"schema lab {{\n{schema}\n{accuracy}\n}}\n" + "".join(claims)
        (self.folder / "lab.claim").write_text(text)
        roles = np.repeat(["calibration", "evaluation"], samples // 2)
        pd.Series(roles, name="role").rename_axis("sample").to_csv(self.folder / "samples.csv")
        self.study.write_text(STUDY.format(object=object, method=method))
        return self

    def save(self, truth, model=None, **options):
        for path, data in ((self.truth, truth), (self.model, truth if model is None else model)):
            path.unlink(missing_ok=True)
            data.to_netcdf(path, **options)
        return self

    def run(self, **options):
        """Keeps the warnings' texts in `warned`."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            results = claimc.run(self.study, self.out, **options)
        self.warned = "\n".join(str(warning.message) for warning in caught)
        return results

    def estimates(self):
        """Each claim's, on the last sample."""
        return self.run().verdicts.groupby("claim").tail(1).estimate.tolist()

    def invalid(self):
        verdicts = self.run().verdicts
        return sorted(set(verdicts["sample"][verdicts.verdict == "invalid"]))

    def refuses(self, *words):
        with pytest.raises(claimc.ClaimError) as refusal:
            self.run()
        assert all(word in str(refusal.value) for word in words), refusal.value


def repeated(values, dims="x", name="u", coords=None, **attrs):
    """Four samples that all have these values."""
    dims = ("sample", *dims.split())
    return xr.Dataset({name: (dims, np.stack([values] * 4), attrs)}, coords)
