"""Each format gives the values that its usual reader gives, and damage stays where it is."""

import itertools
import json

import h5py
import hdf5plugin
import netCDF4
import numcodecs
import numpy as np
import pandas as pd
import pytest
import xarray as xr
import zarr
from zarr import codecs

pytestmark = pytest.mark.filterwarnings("ignore:::zarr", "ignore::zarr.errors.ZarrUserWarning")

SHAPE = (6, 5, 7)
DIMS = ("sample", "x", "y")
GRID = 'axis x = cells(0, 5, 5)\naxis y = cells(0, 7, 7)\nfield u(x, y) stored "u[sample, x, y]"'
# Within a sample, across samples with edges along each dimension, and larger than the array.
CHUNKS = [(1, 5, 7), (4, 2, 3), (8, 8, 8)]
PACKED = {"dtype": "i2", "scale_factor": 0.01, "add_offset": 40.0, "_FillValue": -32768}
TYPES = ["<f2", "<f4", ">f4", "<f8", "i1", "u1", ">i2", "<u2", "<i4", "<u4", "<i8", "<u8", "?"]
COMPRESSORS = {
    2: [
        None,
        numcodecs.Blosc("lz4", 5, numcodecs.Blosc.SHUFFLE),
        numcodecs.Blosc("zstd", 3, numcodecs.Blosc.BITSHUFFLE),
        numcodecs.Blosc("zlib", 1, numcodecs.Blosc.AUTOSHUFFLE),
        numcodecs.Blosc("blosclz"),
        numcodecs.Zstd(),
        numcodecs.GZip(),
        numcodecs.Zlib(),
        numcodecs.LZ4(),
    ],
    3: [
        None,
        codecs.BloscCodec(cname="lz4"),
        codecs.BloscCodec(cname="zstd", shuffle="bitshuffle"),
        codecs.ZstdCodec(checksum=True),
        codecs.GzipCodec(),
        (codecs.ZstdCodec(), codecs.Crc32cCodec()),
    ],
}
FILTERS = [
    {},
    {"compression": "gzip", "shuffle": True, "fletcher32": True},
    {"compression": "lzf", "shuffle": True},
    hdf5plugin.Blosc(),
    hdf5plugin.Blosc("zstd", shuffle=hdf5plugin.Blosc.BITSHUFFLE),
    {"shuffle": True, **hdf5plugin.Zstd()},
]


def values(dtype="f4"):
    """The chunks of sample 1 hold only zeros, and zarr-python leaves such chunks out."""
    numbers = np.random.default_rng(0).uniform(0, 100, SHAPE)
    numbers[1] = numbers[:4, :2, :3] = 0
    kind = np.dtype(dtype).kind
    return {"b": numbers > 50, "i": numbers - 20 * (numbers > 0)}.get(kind, numbers).astype(dtype)


def field(data, **coords):
    return xr.Dataset({"u": (DIMS, data)}, coords)


def store(data, path, version=3, **encoding):
    data.to_zarr(path, mode="w", zarr_format=version, encoding={"u": encoding})
    return path


@pytest.fixture
def grid(lab):
    lab.model = lab.folder / "model.zarr"
    lab.declare(GRID, "mean(u)", samples=6)
    lab.study.write_text(lab.study.read_text().replace("model.nc", "model.zarr"))
    field(values()).to_netcdf(lab.truth)
    return lab


def assert_read_as(lab, expected, paths):
    """Each file is a method, and must differ from the reference in no cell of any sample."""
    field(np.asarray(expected, float)).to_netcdf(lab.truth)
    methods = "".join(f'[[method]]\nname = "{p.name}"\nartifacts = "{p.name}"\n' for p in paths)
    lab.study.write_text(lab.study.read_text().partition("[[method]]")[0] + methods)
    for roles in (["calibration", "evaluation"] * 3, ["evaluation", "calibration"] * 3):
        pd.Series(roles, name="role").rename_axis("sample").to_csv(lab.folder / "samples.csv")
        lab.run()
        (board, *_) = json.loads((lab.out / "leaderboard.json").read_text())["leaderboards"]
        found = {row["method"]: row["q"]["value"] for row in board["methods"]}
        assert found == {path.name: 0 for path in paths}, lab.warned


@pytest.mark.parametrize("dtype", [*TYPES, "packed"])
def test_zarr_gives_what_xarray_reads(grid, dtype):
    encoding = PACKED if dtype == "packed" else {}
    data, paths = field(values("f8" if encoding else dtype)), []
    for version, chunks in itertools.product([2, 3], CHUNKS):
        for compressor in COMPRESSORS[version]:
            options = {**encoding, "chunks": chunks, "compressors": compressor}
            if version == 3 and len(paths) % 2:
                options["shards"] = tuple(2 * length for length in chunks)
            if version == 3 and not encoding:
                options["fill_value"] = 0
            paths.append(store(data, grid.folder / f"{len(paths)}.zarr", version, **options))
    expected = xr.open_zarr(paths[0]).u.values
    assert all(np.array_equal(xr.open_zarr(path).u, expected) for path in paths)
    assert_read_as(grid, expected, paths)


@pytest.mark.parametrize("dtype", TYPES)
def test_hdf5_gives_what_was_written(grid, dtype):
    paths = []
    for chunks, filters in itertools.product([*CHUNKS[:2], SHAPE], FILTERS):
        paths.append(grid.folder / f"{len(paths)}.h5")
        with h5py.File(paths[-1], "w") as file:
            file.create_dataset("u", data=values(dtype), chunks=chunks, **filters)
    # libhdf5 itself must decode what lies behind a virtual dataset.
    for source in paths[-3:]:
        paths.append(grid.folder / f"virtual-{source.name}")
        layout = h5py.VirtualLayout(SHAPE, dtype)
        layout[:] = h5py.VirtualSource(source.name, "u", SHAPE)
        with h5py.File(paths[-1], "w") as file:
            file.create_virtual_dataset("u", layout)
    assert_read_as(grid, values(dtype), paths)


@pytest.mark.parametrize("dtype", ["f4", "f8", "i1", "i2", "i4", "packed"])
def test_netcdf_gives_what_xarray_reads(grid, dtype):
    encoding = PACKED if dtype == "packed" else {}
    order = [3, 0, 5, 1, 4, 2]
    data, paths = field(values("f8" if encoding else dtype)), []
    shuffled = data.isel(sample=order).assign_coords(sample=[str(at) for at in order])
    forms = [{"engine": "scipy"}, {"format": "NETCDF3_CLASSIC"}, {"format": "NETCDF3_64BIT"}]
    forms.append({"format": "NETCDF3_64BIT_DATA", "engine": "netcdf4"})
    for form, unlimited, saved in itertools.product(forms, [[], ["sample"]], [data, shuffled]):
        paths.append(grid.folder / f"{len(paths)}.nc")
        saved.to_netcdf(paths[-1], unlimited_dims=unlimited, encoding={"u": encoding}, **form)
    paths.append(grid.folder / "zstd.nc")
    options = {**encoding, "compression": "zstd", "fletcher32": True}
    data.to_netcdf(paths[-1], engine="netcdf4", encoding={"u": options})
    assert_read_as(grid, xr.load_dataset(paths[0]).u, paths)


@pytest.mark.parametrize("version", [2, 3])
def test_zarr_as_zarr_python_writes_it(grid, version):
    alone, group, turned = (grid.folder / name for name in ("alone", "group", "turned"))
    zarr.save_array(alone, values(), zarr_format=version)
    zarr.save_group(group, u=values()[::-1], sample=np.arange(6)[::-1], zarr_format=version)
    order = {"order": "F"} if version == 2 else {"filters": codecs.TransposeCodec(order=(2, 0, 1))}
    zarr.create_array(turned, data=values(), chunks=CHUNKS[1], zarr_format=version, **order)
    assert_read_as(grid, values(), [alone, group, turned])


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("dtype", ["i8", "U3", "S3", object, "M8[ns]", "M8[D]"])
def test_zarr_is_paired_by_its_labels(grid, version, dtype):
    order, x = [3, 0, 5, 1, 4, 2], np.arange(5) + 0.5
    is_dated = "M8" in str(dtype)
    days = np.datetime64("2020-02-27") + np.arange(6)
    field(values(), time=("sample", days)).to_netcdf(grid.truth)
    store(field(values(), x=x).isel(sample=order, x=slice(None, None, -1)), grid.model, version)
    labels = days[order] if is_dated else np.array(order).astype(str if dtype != "i8" else int)
    array = zarr.create_array(
        grid.model / ("time" if is_dated else "sample"),
        shape=(6,),
        chunks=(4,),
        dtype=str if dtype is object else dtype,
        zarr_format=version,
    )
    array[:] = labels.astype(dtype)
    assert grid.run().verdicts.estimate.tolist() == pytest.approx(values()[3:].mean((1, 2)))


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("encoding", [{}, {"_FillValue": -999.0}, PACKED])
def test_what_xarray_takes_as_missing_is_invalid(grid, version, encoding):
    data = field(values("f8"))
    data.u[4] = data.u[5, 2, 2] = np.nan
    data.u.attrs["limits"] = [np.nan, -np.inf]
    store(data, grid.model, version, chunks=CHUNKS[0], **encoding)
    assert grid.invalid() == ["4", "5"]


def test_a_fill_value_of_zero_is_named_as_the_cause(grid):
    store(field(values()), grid.model, 2, chunks=CHUNKS[0], _FillValue=0.0)
    assert xr.open_zarr(grid.model).u.isnull().any(["x", "y"])[3:].values.tolist() == [1, 0, 0]
    assert grid.invalid() == ["3"]
    assert "its `fill_value` is 0" in grid.warned


@pytest.mark.parametrize("damage", [lambda it: it[:-9], lambda it: b"", lambda it: it[:5:-1]])
@pytest.mark.parametrize(
    ("version", "key", "encoding"),
    [
        (2, "2.1.0", {"compressors": COMPRESSORS[2][1]}),
        (2, "2.1.0", {"compressors": None}),
        (3, "c/2/1/0", {}),
        (3, "c/2/0/0", {"shards": (2, 6, 7)}),
    ],
)
def test_a_damaged_chunk_spoils_its_own_samples(grid, version, key, encoding, damage):
    chunk = store(field(values()), grid.model, version, chunks=(2, 3, 7), **encoding) / "u" / key
    chunk.write_bytes(damage(chunk.read_bytes()))
    assert grid.invalid() == ["4", "5"]
    assert "a chunk" in grid.warned


def test_a_chunk_that_claims_a_terabyte_is_merely_damaged(grid):
    store(field(values()), grid.model, chunks=CHUNKS[0])
    frame = bytes.fromhex("28b52ffde0") + (1 << 40).to_bytes(8, "little") + bytes.fromhex("010000")
    (grid.model / "u/c/4/0/0").write_bytes(frame)
    assert grid.invalid() == ["4"]


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("dtype", ["U", "S", object])
def test_xarrays_text_coordinates_are_read(grid, version, dtype):
    order = np.array([3, 0, 5, 1, 4, 2])
    ids = order.astype(str).astype(dtype)
    store(field(values()[order], sample=ids, name=("sample", ids)), grid.model, version)
    assert grid.run().verdicts.estimate.tolist() == pytest.approx(values()[3:].mean((1, 2)))


def test_damaged_labels_are_not_passed_over(grid):
    store(field(values(), x=np.arange(5)[::-1] + 0.5), grid.model)
    (grid.model / "x/c/0").write_bytes(b"damaged")
    grid.refuses("`x` cannot be read")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"shape": [6, 1 << 30, 1 << 30]}, "a petabyte or more"),
        ({"shape": [1 << 40, 5, 7]}, "chunks along one dimension"),
        ({"shape": [6, -5, 7]}, "not a list of lengths"),
        ({"chunks": [1 << 20, 1 << 20, 7]}, "the limit is 2 GiB"),
        ({"chunks": [0, 5, 7]}, "metadata are damaged"),
        ({"dtype": "<c8"}, "is complex"),
        ({"filters": [{"id": "pickle"}]}, "pickle"),
    ],
)
def test_absurd_metadata_are_refused(grid, change, words):
    document = store(field(values()), grid.model, 2) / "u/.zarray"
    document.write_text(json.dumps(json.loads(document.read_text()) | change))
    grid.refuses(words)


@pytest.mark.parametrize("shards", [None, (2, 5, 7)])
def test_a_chunk_that_is_rewritten_in_place_is_measured_again(grid, command, shards):
    options = {"chunks": CHUNKS[0], "compressors": None, "shards": shards}
    store(field(np.ones(SHAPE)), grid.model, **options)
    grid.run(hash_data=True)
    assert command("verify", grid.out, "--study", grid.study).returncode == 0
    chunk = max((grid.model / "u/c").glob("*/0/0"))
    with chunk.open("r+b") as file:
        file.write(np.full(35 * (2 if shards else 1), 9.0).tobytes())
    assert "model.zarr" in command("verify", grid.out, "--study", grid.study).stderr
    assert grid.estimates() == [9]


def test_a_store_for_each_sample(grid, command):
    for at in range(6):
        store(field(values()).isel(sample=at), grid.folder / f"runs/case_{at}.zarr")
    study = grid.study.read_text()
    for path in ("runs", "runs/case_{sample}.zarr"):
        grid.study.write_text(study.replace("model.zarr", path))
        assert grid.estimates() == pytest.approx([values()[5].mean()])
    grid.run(hash_data=True)
    zarr.open_array(grid.folder / "runs/case_5.zarr/u")[:] = 3
    assert command("verify", grid.out, "--study", grid.study).returncode == 1
    assert grid.estimates() == [3]


@pytest.mark.parametrize("save", ["zarr", "netcdf3", "blosc"])
def test_each_format_is_reference_inputs_and_artifact_in_shards(lab, command, save):
    schema = GRID + '\ninput k(x, y) stored "k[sample, x, y]"'
    lab.declare(schema, "mean(u * k)", samples=6, object='inputs = "inputs.nc"')
    u, k = values("f8"), values("f8")[::-1] + 1
    for name, data in [("truth", u), ("model", u + 1), ("inputs", k)]:
        data = field(data).rename(u="k" if name == "inputs" else "u")
        path = lab.folder / f"{name}.nc"
        if save == "zarr":
            data.chunk(sample=4, x=2).to_zarr(path)
        elif save == "netcdf3":
            data.to_netcdf(path, engine="scipy")
        else:
            with h5py.File(path, "w") as file:
                for key in data:
                    file.create_dataset(key, data=data[key], chunks=True, **hdf5plugin.Blosc())
    assert command("check", lab.study, "--data").returncode == 0
    assert "field u(" in command("inspect", lab.truth).stdout
    for shard in ("1/2", "2/2"):
        assert command("measure", lab.study, "--out", lab.out, "--shard", shard).returncode == 0
    assert lab.run().verdicts.estimate.tolist() == pytest.approx(((u + 1) * k)[3:].mean((1, 2)))


def test_netcdf3_that_is_cut_short_or_never_written(grid):
    with netCDF4.Dataset(grid.model, "w", format="NETCDF3_CLASSIC") as file:
        for name, length in zip(DIMS, SHAPE, strict=True):
            file.createDimension(name, length)
        file.createVariable("u", "f4", DIMS)[:5] = values()[:5]
    assert grid.invalid() == ["5"]
    grid.model.write_bytes(grid.model.read_bytes()[:-4])
    grid.refuses("cut short")


DRAG = np.array([0.1, 0.7, 1e-7, 1234.5], "f4")


@pytest.mark.parametrize("compression", [None, "snappy", "zstd", "gzip", "lz4"])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "Float64", "i4", "u8"])
def test_parquet_holds_numbers_and_roles(lab, compression, dtype):
    lab.declare('field u stored "u[sample]"', "u")
    table = pd.DataFrame({"u": DRAG, "notes": [[1], [], None, [2, 3]]}).astype({"u": dtype})
    table.rename_axis("sample").to_parquet(lab.truth, compression=compression)
    table.assign(sample=list("0123"))[::-1].to_parquet(lab.model, compression=compression)
    roles = pd.read_csv(lab.folder / "samples.csv").astype({"role": "category"})
    roles.to_parquet(lab.folder / "samples.csv", compression=compression)
    assert lab.run().verdicts.estimate.tolist() == table.u.astype(float).tolist()[2:]


def test_parquet_keeps_its_precision_its_gaps_and_its_dates(lab):
    lab.declare('field u stored "u[sample]"', "where(u > 0.1, 1, 0)")
    days = pd.date_range("2020-01-01", periods=4, unit="ns")
    table = pd.DataFrame({"u": DRAG[::-1], "time": days}).rename_axis("sample")
    table.to_parquet(lab.truth)
    table.assign(u=table.u.where(table.index != 2)).to_parquet(lab.model)
    assert (lab.invalid(), lab.estimates()) == (["2"], [0])
    table.assign(time=days[::-1].as_unit("ms")).to_parquet(lab.model)
    lab.refuses("2020-01-04", "2020-01-01")
    table.reset_index(drop=True).to_parquet(lab.model)
    lab.refuses("no column `sample`")
    lab.model.write_bytes(lab.truth.read_bytes()[:-20])
    lab.refuses("cut short")
