"""Writes tests/fixtures/files with the libraries that users save their own files with.

    pip install numpy h5py hdf5plugin xarray netCDF4 h5netcdf pandas scipy
    python scripts/make_fixtures.py

Every file holds the same predictions. They are small whole numbers, which every type stores
exactly. tests/files works out the verdicts from the same formula, without reading these files.
"""

import contextlib
import importlib
import os
import pickle
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

# The linters run without these packages, so they are imported by name.
hdf5plugin, netcdf4, pd, scipy_io, xr = map(
    importlib.import_module, ["hdf5plugin", "netCDF4", "pandas", "scipy.io", "xarray"]
)

ROOT = Path(__file__).resolve().parent.parent / "tests" / "fixtures" / "files"

ERRORS = np.array([1, -2, 3, 0, 2, -1, 0, 3, -3, 1, 2, -2])
SAMPLE, T, X, Y = np.ogrid[:12, :3, :4, :4]
H = (10 * SAMPLE + 5 * T + 3 * X + Y + ERRORS[SAMPLE] * (T > 0)).astype(np.float32)
CENTRES = np.arange(4) + 0.5
DIMS = ("sample", "t", "x", "y")
SHUFFLED = np.array([7, 10, 2, 0, 11, 5, 1, 9, 4, 8, 3, 6])
NAMES = [f"{sample:04}" for sample in SHUFFLED]
# In the files that are partly written, these samples are not.
UNWRITTEN = [8, 9]
WRITTEN = [sample for sample in range(12) if sample not in UNWRITTEN]

Array = NDArray[Any]


@contextlib.contextmanager
def folder(name: str) -> Iterator[None]:
    """Works inside a new folder, so that links between files are relative."""
    before = Path.cwd()
    Path(name).mkdir()
    os.chdir(name)
    try:
        yield
    finally:
        os.chdir(before)


def hdf5(name: str, h: Array = H, ids: Any = None, **options: Any) -> None:
    with h5py.File(name, "w") as file:
        file["x"] = CENTRES
        file.create_dataset("h", data=h, **options)
        if ids is not None:
            file["sample"] = ids


def virtual(name: str, sources: list[tuple[str, int, int]]) -> None:
    """Each source is a file with all of `h`, and gives the samples from one to another."""
    layout = h5py.VirtualLayout(H.shape, H.dtype)
    for path, start, end in sources:
        layout[start:end] = h5py.VirtualSource(path, "h", H.shape)[start:end]
    with h5py.File(name, "w") as file:
        file["x"] = CENTRES
        file.create_virtual_dataset("h", layout)


def dataset(h: Array = H, dims: tuple[str, ...] = DIMS, units: str = "meters") -> Any:
    coords = {"x": ("x", CENTRES, {"units": "m"}), "y": ("y", CENTRES, {"units": "metre"})}
    return xr.Dataset({"h": (dims, h, {"units": units})}, coords)


def whole() -> None:
    """Every sample, in order. Each serves as reference, inputs and artifact."""
    hdf5("float32.h5")
    hdf5("float16.h5", H.astype("<f2"))
    hdf5("big_endian.h5", H.astype(">f8"))
    hdf5("int16.h5", H.astype(">i2"))
    hdf5("gzip.h5", chunks=(5, 2, 3, 4), compression="gzip", shuffle=True)
    hdf5("lzf_checksums.h5", chunks=(1, 3, 4, 4), compression="lzf", fletcher32=True)
    hdf5("zstandard.h5", **hdf5plugin.Zstd())
    hdf5("blosc.h5", **hdf5plugin.Blosc())
    hdf5("spare_axes.h5", H[None, :, :, None, :, :, None])
    virtual("virtual.h5", [("float32.h5", 0, 5), ("gzip.h5", 5, 12)])
    with h5py.File("links.h5", "w", userblock_size=512) as file:
        file["grid/x"] = CENTRES
        file["x"] = h5py.SoftLink("/grid/x")
        file["h"] = h5py.ExternalLink("float32.h5", "h")
    with h5py.File("groups.h5", "w") as file:
        file["x"] = CENTRES
        for sample in range(12):
            file[f"{sample}/h"] = H[sample]

    dataset().to_netcdf("netcdf3.nc", engine="scipy")
    dataset().to_netcdf("netcdf4.nc", engine="netcdf4")
    dataset().to_netcdf("h5netcdf.nc", engine="h5netcdf", encoding={"h": {"zlib": True}})
    packed = {"dtype": "int16", "scale_factor": 0.25, "add_offset": 64.0, "_FillValue": -999}
    coarse = {"dtype": "int16", "scale_factor": 0.013, "_FillValue": -999}
    dataset().to_netcdf("packed.nc", engine="netcdf4", encoding={"h": packed, "x": coarse})
    unsigned = dataset(H.astype(np.uint8).view(np.int8))
    unsigned.h.attrs["_Unsigned"] = "true"
    unsigned.to_netcdf("unsigned.nc", engine="netcdf4")

    np.save("float32.npy", H)
    np.save("float16.npy", H.astype(">f2"))
    np.save("uint8.npy", H.astype(np.uint8))
    np.save("fortran.npy", np.asfortranarray(H.astype(">f8")))
    np.save("channel.npy", H[:, :, None].astype(np.int32))
    shutil.copy("float32.npy", "numpy_named.h5")
    np.savez("stored.npz", h=H, x=CENTRES)
    np.savez_compressed("deflated.npz", h=np.asfortranarray(H), x=CENTRES)
    with folder("folder"):
        for sample in range(12):
            np.save(f"{sample}.npy", H[sample])


def listed() -> None:
    """Samples in another order, with their ids. Some have only the predicted frames."""
    h = H[SHUFFLED]
    hdf5("numbers.h5", h[:, 1:], SHUFFLED)
    hdf5("text.h5", h, NAMES)
    hdf5("column.h5", h, SHUFFLED[:, None].astype(np.float64))
    np.savez("unicode.npz", h=h[:, 1:], sample=np.array(NAMES, dtype=">U6"))
    np.savez_compressed("bytes.npz", h=h, sample=np.array(NAMES, dtype="S"))
    dataset(h).assign_coords(sample=NAMES).to_netcdf("text.nc", engine="netcdf4")
    letters = np.array(NAMES, dtype="S")
    dataset(h).assign_coords(sample=letters).to_netcdf("letters.nc", engine="netcdf4")
    with folder("prefixed"):
        Path("log.txt").write_text("done\n")
        for sample in range(12):
            np.save(f"pred_{sample}.npy", H[None, sample, 1:])
    with folder("mixed"):
        hdf5("0000.h5", H[0].astype(np.float64))
        dataset(H[1], DIMS[1:]).to_netcdf("0001.nc", engine="h5netcdf")
        for sample in range(2, 12):
            np.savez_compressed(f"{sample:04}.npz", h=H[sample], sample=sample)


def partly_written() -> None:
    for name, options in {"gzip": {"compression": "gzip"}, "lzf": {"compression": "lzf"}}.items():
        with h5py.File(f"{name}.h5", "w") as file:
            file["x"] = CENTRES
            h = file.create_dataset("h", H.shape, H.dtype, chunks=(1, 1, 4, 4), **options)
            h[WRITTEN] = H[WRITTEN]
    with h5py.File("groups.h5", "w") as file:
        file["x"] = CENTRES
        for sample in range(12):
            h = file.create_dataset(f"{sample}/h", H.shape[1:], H.dtype)
            if sample in WRITTEN:
                h[...] = H[sample]
    there = "../whole/float32.h5"
    virtual("lost_source.h5", [(there, 0, 8), ("lost.h5", 8, 10), (there, 10, 12)])
    virtual("no_source.h5", [(there, 0, 8), (there, 10, 12)])
    with netcdf4.Dataset("default_fill.nc", "w") as file:
        for name, length in zip(DIMS, H.shape, strict=True):
            file.createDimension(name, length)
        file.createVariable("x", "f8", "x")[:] = CENTRES
        file.createVariable("h", "f4", DIMS)[WRITTEN] = H[WRITTEN]
    missing = dataset().where(xr.DataArray(np.isin(range(12), WRITTEN), dims="sample"))
    missing.to_netcdf("fill.nc", encoding={"h": {"dtype": "int16", "_FillValue": -1}})


def refused() -> None:
    swapped = H.transpose(0, 1, 3, 2)
    dataset(swapped, ("sample", "t", "y", "x")).to_netcdf("swapped.nc", engine="netcdf4")
    bare = dataset(swapped, ("run", "time", "y", "x")).drop_vars(["x", "y"])
    bare.to_netcdf("swapped_bare.nc", engine="h5netcdf")
    with h5py.File("swapped_labels.h5", "w") as file:
        file["h"] = swapped
        for dimension, label in zip(file["h"].dims, ["", "", "y", "x"], strict=True):
            dimension.label = label
    members = dataset(H[SHUFFLED], ("member", *DIMS[1:])).assign_coords(member=SHUFFLED)
    members.to_netcdf("members.nc")
    hdf5("bzip2.h5", **hdf5plugin.BZip2())
    with h5py.File("petabyte.h5", "w") as file:
        file.create_dataset("h", (12, 3, 1 << 22, 1 << 22), "f4", chunks=(1, 1, 4, 4))
    np.save("time_last.npy", H.transpose(0, 2, 3, 1))
    np.savez("unnamed.npz", H[:, 1:, :, :, None])
    np.save("objects.npy", np.array({"h": H}))
    np.savez("object_ids.npz", h=H, sample=np.array(NAMES, dtype=object))
    np.save("complex.npy", H.astype(np.complex64))
    np.save("records.npy", np.zeros(12, dtype=[("h", "f4")]))
    with open("appended.npy", "wb") as file:
        np.save(file, H)
        np.save(file, H)
    with open("petabyte.npy", "wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (1 << 45, 3, 4, 4)}
        np.lib.format.write_array_header_1_0(file, header)
    with zipfile.ZipFile("petabyte.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write("petabyte.npy", "h.npy")
    Path("pickled.pkl").write_bytes(pickle.dumps(H[0, 0]))
    # The members that torch.save writes, without PyTorch.
    with zipfile.ZipFile("tensor.pt", "w") as archive:
        archive.writestr("tensor/data.pkl", pickle.dumps(None, protocol=2))
        archive.writestr("tensor/version", "3\n")
    scipy_io.savemat("matlab.mat", {"h": H[0, 0]})


def scalars() -> None:
    """Two numbers for each sample: `drag` is a quarter of the first cell's last value."""
    drag, stalls = H[:, 2, 0, 0].astype(np.float64) / 4, np.arange(12) % 3 == 0
    table = pd.DataFrame({"sample": range(12), "drag": drag, "stalls": stalls})
    shuffled = table.iloc[SHUFFLED]
    shuffled.to_csv("pandas.csv")
    shuffled.rename(columns=str.title).to_csv(
        "excel.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig", lineterminator="\r\n"
    )
    table.set_index("sample").to_csv("utf16.txt", sep="\t", encoding="utf-16")
    np.savetxt("savetxt.csv", table, delimiter=",", header="sample,drag,stalls", comments="")
    np.savez("booleans.npz", drag=drag, stalls=stalls)
    with h5py.File("booleans.h5", "w") as file:
        file["drag"], file["stalls"] = drag, stalls
    xr.Dataset({"drag": ("run", drag), "stalls": ("run", stalls)}).to_netcdf("booleans.nc")


def the_well() -> None:
    """A file in the layout of The Well, with each kind of field that it has."""

    def flag(item: Any, samples: bool, time: bool, **more: Any) -> None:
        item.attrs.update(sample_varying=samples, time_varying=time, **more)

    with h5py.File("the_well.hdf5", "w") as file:
        file.attrs.update(dataset_name="toy_flow", grid_type="cartesian")
        file.attrs.update(n_spatial_dims=2, n_trajectories=12, simulation_parameters=["nu"], nu=0.5)
        dimensions = file.create_group("dimensions")
        dimensions.attrs["spatial_dims"] = ["x", "y"]
        for name, points in {"time": [0, 0.1, 0.2], "x": CENTRES, "y": [0, 1, 3, 7]}.items():
            flag(dimensions.create_dataset(name, data=points, dtype="f4"), False, False)
        wall = file.create_group("boundary_conditions/x_periodic")
        flag(wall, False, False, bc_type="PERIODIC", associated_dims=["x"])
        wall["mask"] = [True, False, False, True]
        fields: dict[str, dict[str, tuple[Array, bool, bool, list[bool]]]] = {
            "t0_fields": {
                "pressure": (H, True, True, [True, True]),
                "density": (H[:, 0], True, False, [True, True]),
                "depth": (H[0, 0, :, :1], False, False, [True, False]),
            },
            "t1_fields": {"velocity": (np.stack([H, -H], -1), True, True, [True, True])},
            "t2_fields": {
                "stress": (H[..., None, None] * [[1, 2], [3, 4]], True, True, [True] * 2)
            },
        }
        for kind, members in fields.items():
            group = file.create_group(kind)
            group.attrs["field_names"] = list(members)
            for name, (values, samples, time, space) in members.items():
                stored = group.create_dataset(name, data=values, dtype="f4")
                flag(stored, samples, time, dim_varying=space)
        numbers = file.create_group("scalars")
        numbers.attrs["field_names"] = ["nu", "energy", "forcing"]
        flag(numbers.create_dataset("nu", data=0.5), False, False)
        flag(numbers.create_dataset("energy", data=H.mean((2, 3))), True, True)
        flag(numbers.create_dataset("forcing", data=np.arange(12.0)), True, False)


def main() -> None:
    shutil.rmtree(ROOT, ignore_errors=True)
    with folder(str(ROOT)):
        for write in [whole, listed, partly_written, refused, scalars]:
            with folder(write.__name__):
                write()
        the_well()
        Path(".gitattributes").write_text("* binary\n")


if __name__ == "__main__":
    main()
