"""Units, missing values, weights and stored precision, each against a value worked out by hand."""

import dask.array
import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from lab import repeated

import claimc


def line(points, unit="", more=""):
    field = f'field u(x){unit and ": " + unit} stored "u[sample, x]"'
    return f"axis x = cells(0, 1, {points})\n{field}\n{more}"


@pytest.mark.parametrize(
    "encoding",
    [{"dtype": "f4"}, {"dtype": "i2", "scale_factor": np.float32(0.1), "_FillValue": -1}],
)
def test_a_constant_is_compared_at_the_stored_precision(lab, encoding):
    lab.declare(line(4), "fraction(u > 0.1)", "fraction(u >= 0.7)", "fraction(0.7 == u)")
    lab.save(repeated([0, 0.1, 0.7, 1]), encoding={"u": encoding})
    assert lab.estimates() == [0.5, 0.5, 0.25]


@pytest.mark.parametrize(
    ("unit", "stored", "value", "expected"),
    [("mm/h", "mm/3hr", 12, 4), ("m", "ft", 10, 3.048), ("Pa", "mb", 2, 200)],
)
def test_a_unit_is_converted_and_that_is_told(lab, unit, stored, value, expected):
    lab.declare(line(2, unit), "mean(u)").save(repeated([value, value], units=stored))
    for _ in ("measured", "from the cache"):
        assert lab.estimates() == [expected]
        assert f"from {stored} to {unit}" in lab.warned
        assert stored in (lab.out / "manifest.json").read_text()


@pytest.mark.parametrize(
    ("unit", "stored"),
    [("K", "degF"), ("K", "degC"), ("m", "gpm"), ("mm", "m of water equivalent"), ("m", "kg")],
)
def test_a_doubtful_unit_is_refused_by_name(lab, unit, stored):
    lab.declare(line(2, unit), "mean(u)").save(repeated([1, 2], units=stored)).refuses(
        stored, "units = "
    )


def test_the_studys_word_outweighs_a_files(lab):
    lab.declare(
        line(2, "K"),
        "mean(u)",
        "mean(celsius(u))",
        object='units = { u = "K" }',
        method='units = { u = "degC" }',
    )
    lab.save(repeated([290, 300], units="Kelvins (2 m)"), repeated([10, 30], units="K"))
    assert lab.estimates() == pytest.approx([293.15, 20])


def test_without_a_declared_unit_the_references_holds(lab):
    lab.declare(line(2), "mean(u)").save(
        repeated([1, 3], units="m"), repeated([100, 300], units="cm")
    )
    assert lab.estimates() == [2]
    lab.save(repeated([1, 3], units="psu"), repeated([1, 3], units="g/L")).refuses("psu", "g/L")


@pytest.mark.parametrize(
    "attrs", [{"valid_range": [0, 100]}, {"valid_max": 100}, {"missing_value": "254"}]
)
def test_cells_that_the_reference_lacks_can_be_masked(lab, attrs):
    for path in (lab.truth, lab.model):
        with h5py.File(path, "w") as file:
            file["u"] = np.uint8([[20, 40, 254]] * 4)
            file["u"].attrs.update(attrs)
    lab.declare(line(3), "mean(u)").refuses("mask drop missing(")
    assert lab.declare(line(3, more="mask drop missing(u)"), "mean(u)").estimates() == [30]


def test_missing_cells_must_be_the_same_in_all_samples(lab):
    truth = repeated([20, 40, np.nan])
    truth.u[2, 2] = 5
    lab.declare(line(3, more="mask drop missing(u)"), "mean(u)").save(truth).refuses("missing")


def test_a_valid_range_that_cannot_be_the_datas_is_refused(lab):
    lab.declare(line(3), "mean(u)").save(repeated([280.0, 290.0, 300.0], valid_range=[-50, 50]))
    lab.refuses("valid_range")


def test_a_map_may_mark_land_by_missing_values(lab):
    schema = line(4, more='map land(x) stored "land[x]"\nmask drop missing(land)')
    truth = repeated([1, 3, 50, 70]).assign(land=("x", [1, 1, np.nan, np.nan]))
    assert lab.declare(schema, "mean(u)", "sum(u)").save(truth).estimates() == [2, 4]


def test_sizes_replace_the_grids_own(lab):
    schema = """
    axis x = points("x"): m
    map area(x): m^2 stored "area[x]"
    field u(x) stored "u[sample, x]"
    """
    lab.save(repeated([12, 6, 0], coords={"x": [0, 10, 40], "area": ("x", [1, 2, 3])}))
    lab.declare(schema + "weight area", "mean(u)").refuses("size area")
    assert lab.declare(schema + "size area", "mean(u)", "integral(u)", "sum(u)").estimates() == [
        4,
        24,
        18,
    ]


@pytest.mark.parametrize("weights", [[98, 1, 1], [1, 1, 1], [0.5, 0, 3], [2, 7, 4]])
def test_weighted_quantiles_are_xarrays(lab, weights):
    truth = repeated([1.0, 9.0, 5.0]).assign(w=("x", weights))
    lab.declare(
        line(3, more='map w(x) stored "w[x]"\nweight w'),
        *(f"quantile(u, {p}%)" for p in (10, 50, 85)),
    )
    expected = truth.u[0].weighted(truth.w).quantile([0.1, 0.5, 0.85])
    assert lab.save(truth).estimates() == pytest.approx(expected.values)


@pytest.mark.parametrize("metric", ["rmse", "nrmse", "relative_l2", "nrmse unweighted"])
def test_accuracy_follows_the_weight(lab, metric):
    truth, error = np.array([2.0, 4.0, 3.0]), np.array([0.1, 1.0, 3.0])
    weights = None if "unweighted" in metric else np.cos(np.radians([0, 40, 80]))
    squared, scale = (np.average(it**2, weights=weights) for it in (error, truth))
    schema = f"""
    axis x = nodes(0 deg, 80 deg, 3)
    field u(x) stored "u[sample, x]"
    weight cos(x)
    accuracy {metric}
    """
    results = lab.declare(schema, "mean(u)").save(repeated(truth), repeated(truth + error)).run()
    assert results.leaderboard.q.item() == pytest.approx(
        -np.sqrt(squared if metric == "rmse" else squared / scale)
    )


def write_netcdf(path, fill, sizes, **options):
    """Lets `fill` write a variable `u`. A size of None is unlimited."""
    with netCDF4.Dataset(path, "w") as file:
        for name, size in sizes.items():
            file.createDimension(name, size)
        fill(file, file.createVariable("u", "f4", tuple(sizes), **options))


@pytest.mark.parametrize("options", [{}, {"fill_value": False}, {"zlib": True}])
def test_a_masked_cell_needs_no_fill_value(lab, options):
    def fill(file, u):
        u[:] = np.ma.masked_equal([[1, 2], [1, 2], [1, 0], [1, 2]], 0)

    lab.declare(line(2), "mean(u)").save(repeated([1, 2]))
    write_netcdf(lab.model, fill, {"sample": 4, "x": 2}, **options)
    assert lab.invalid() == ["2"]


def test_rows_that_were_never_written_are_invalid_alone(lab):
    def fill(file, u):
        file.createVariable("sample", "i4", "sample")[:] = range(4)
        u[:3] = 1

    lab.declare(line(2), "mean(u)").save(repeated([1, 2]))
    write_netcdf(lab.model, fill, {"sample": None, "x": 2})
    assert lab.invalid() == ["3"]


def test_a_frame_that_was_never_written_shifts_no_other(lab):
    def fill(file, u):
        file.createVariable("t", "f8", "t")[:] = range(5)
        u[:, :4] = 1

    lab.declare('time t = nodes(0, 4, 5) given 1\nfield u(t) stored "u[sample, t]"', "u[t = 2]")
    lab.save(repeated(np.ones(5), "t"))
    write_netcdf(lab.model, fill, {"sample": 4, "t": None})
    lab.refuses("never written")


def test_raw_storage_that_is_cut_short_is_never_read_as_zeros(lab):
    lab.declare(line(2), "mean(u)").save(repeated([1, 2]))
    raw = lab.folder / "model.raw"
    np.ones(7).tofile(raw)
    with h5py.File(lab.model, "w") as file:
        file.create_dataset("u", (4, 2), "f8", external=[(str(raw), 0, 64)])
    lab.refuses("model.raw")


def test_chunks_that_were_only_allocated_are_missing(lab):
    lab.declare(line(2), "mean(u)").save(repeated([1, 2]))
    early = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    early.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    with h5py.File(lab.model, "w") as file:
        file.create_dataset("u", (4, 2), "f8", chunks=(1, 2), dcpl=early)[:3] = 1
    assert lab.invalid() == ["3"]


def test_a_variable_named_like_a_dimension_goes_by_its_name(lab):
    with netCDF4.Dataset(lab.truth, "w") as file:
        for name, size in {"sample": 4, "x": 2, "u": 5}.items():
            file.createDimension(name, size)
        file.createVariable("u", "f8", ("sample", "x"))[:] = [[1, 2]] * 4
    lab.model.write_bytes(lab.truth.read_bytes())
    assert lab.declare(line(2), "mean(u)").estimates() == [1.5]


MASKED = np.ma.masked_equal([[1.0, 3.0], [1.0, -999.0]], -999)


@pytest.mark.parametrize(
    "array",
    [
        list(MASKED),
        dask.array.from_array(MASKED, asarray=False),
        xr.DataArray(MASKED.data, dims=("n", "x"), attrs={"valid_min": 0}),
        xr.DataArray(
            MASKED.data * 100, dims=("n", "x"), attrs={"_FillValue": -99900, "units": "cm"}
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::claimc.ClaimWarning")
def test_arrays_hide_no_missing_value(lab, array):
    lab.declare(line(2, "m"), "mean(u)")
    contract = claimc.compile((lab.folder / "lab.claim").read_text())["c0"]
    verdicts = contract.calibrate(np.ones((2, 2)), np.zeros((2, 2))).judge(array).verdicts
    assert (list(verdicts.verdict), verdicts.estimate[0]) == (["supported", "invalid"], 2)
