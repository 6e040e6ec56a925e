//! Tells a file's format by its content, whatever its name, and opens it.

use std::io::{self, Read};
use std::path::Path;

use super::container::Container;
use super::plain::Plain;
use super::{Fault, hdf5, numpy, text};

pub const CUT_SHORT: &str = "the file is cut short; it may not have been copied whole";

/// This is the machine's fault, not the file's, so it must not make an artifact invalid.
pub const OUT_OF_FILES: &str = "too many files are open; raise the limit with `ulimit -n`";

/// So is this.
pub const OUT_OF_ROOM: &str =
    "a compressed array cannot be inflated into the temporary folder; set TMPDIR to one with room";

pub const PYTORCH: &str = "it was written by `torch.save`, and claimc never unpickles; \
    save the tensor with `np.save(path, tensor.detach().float().cpu().numpy())`";

pub const ZARR: &str = "it is a Zarr store; \
    convert it with `xr.open_zarr(store).to_netcdf(path, engine=\"h5netcdf\")`";

const PICKLE: &str = "it is a Python pickle, and claimc never unpickles; \
    load it in Python, and save its arrays with `np.savez`";

const NETCDF_3: &str = "it is a netCDF-3 file, as xarray writes when it has only SciPy; install \
    h5netcdf, and save it with `to_netcdf(path, engine=\"h5netcdf\")`, or run `nccopy -k nc4`";

const WEB_PAGE: &str = "it is a web page; its download may have failed, or have needed a login";

const ARCHIVE: &str = "it is a compressed archive; unpack it first";

/// Formats that are not read: where their mark stands, the mark, and what to do. Of several that
/// match, the first counts.
const FOREIGN: &[(usize, &[u8], &str)] = &[
    (0, b"version https://git-lfs", "it is a Git LFS pointer; fetch the data with `git lfs pull`"),
    (0, b"/annex/objects/", "it is a git-annex pointer; fetch the data with `git annex get`"),
    (0, b"CDF\x01", NETCDF_3),
    (0, b"CDF\x02", NETCDF_3),
    (0, b"CDF\x05", NETCDF_3),
    (0, b"\x80\x02\x8a\x0al\xfc\x9c\x46", PYTORCH),
    (8, b"{\"", "it is a safetensors file; load it in Python, and save it with `np.savez`"),
    (0, b"\x80\x02", PICKLE),
    (0, b"\x80\x03", PICKLE),
    (0, b"\x80\x04", PICKLE),
    (0, b"\x80\x05", PICKLE),
    (0, b"MATLAB 5.0", "it is an older MATLAB file; save it with `save(path, \"-v7.3\")`"),
    (0, b"PAR1", "it is a Parquet file; convert it with `pd.read_parquet(old).to_csv(new)`"),
    (0, b"ARROW1", "it is an Arrow file; convert it with `pd.read_feather(old).to_csv(new)`"),
    (0, b"GRIB", "it is a GRIB file; convert it with `grib_to_netcdf -k 3`"),
    (0, b"\x0e\x03\x13\x01", "it is an HDF4 file; convert it with `h4toh5`"),
    (0, b"\xd0\xcf\x11\xe0", "it is an Excel workbook; save the sheet as \"CSV UTF-8\""),
    (0, b"\x1f\x8b", ARCHIVE),
    (0, b"\x28\xb5\x2f\xfd", ARCHIVE),
    (0, b"\xfd7zXZ", ARCHIVE),
    (257, b"ustar", ARCHIVE),
    (0, b"<!DOCTYPE html", WEB_PAGE),
    (0, b"<!doctype html", WEB_PAGE),
    (0, b"<html", WEB_PAGE),
];

/// An .npy file's one array has no name, and answers to `lone`.
pub fn open(path: &Path, lone: &str) -> Result<Box<dyn Container>, Fault> {
    let metadata = path.metadata().map_err(io_fault)?;
    if !metadata.is_file() {
        let fault = match metadata.is_dir() {
            true if is_zarr(path) => ZARR,
            true => "it is a folder, not a file",
            false => "it is a pipe or a device, not a file",
        };
        return Err(fault.to_owned());
    }
    let file = Plain::open(path).map_err(io_fault)?;
    let mut head = Vec::with_capacity(512);
    file.at(0).take(512).read_to_end(&mut head).map_err(io_fault)?;
    if head.starts_with(numpy::MARK) {
        return Ok(Box::new(numpy::Npy::open(file, lone)?));
    }
    if head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06") {
        return Ok(Box::new(numpy::Npz::open(file)?));
    }
    if hdf5::is_marked(&file) {
        return Ok(Box::new(hdf5::File::open(path, file)?));
    }
    let is_marked = |at: usize, mark| head.get(at..).is_some_and(|rest| rest.starts_with(mark));
    let fault = match FOREIGN.iter().find(|(at, mark, _)| is_marked(*at, mark)) {
        Some((.., fault)) => fault,
        None if head.is_empty() => "the file is empty",
        None if text::could_start(&head) => return Ok(Box::new(text::Csv::open(&file)?)),
        None => "it is not an HDF5, netCDF-4, .npy, .npz or CSV file",
    };
    Err(fault.to_owned())
}

pub fn is_zarr(folder: &Path) -> bool {
    [".zgroup", ".zarray", "zarr.json"].iter().any(|name| folder.join(name).exists())
}

pub fn is_out_of_files(cause: &str) -> bool {
    cause.contains("Too many open files")
}

pub fn io_fault(error: io::Error) -> Fault {
    match error.kind() {
        io::ErrorKind::NotFound => "the file does not exist".to_owned(),
        io::ErrorKind::UnexpectedEof => CUT_SHORT.to_owned(),
        _ if is_out_of_files(&error.to_string()) => OUT_OF_FILES.to_owned(),
        _ => error.to_string(),
    }
}
