//! Formats that are not read, and what to do about each.

pub const PYTORCH: &str = "it was written by `torch.save`, and claimc never unpickles; \
    save the tensor with `np.save(path, tensor.detach().float().cpu().numpy())`";

const PICKLE: &str = "it is a Python pickle, and claimc never unpickles; \
    load it in Python, and save its arrays with `np.savez`";

const WEB_PAGE: &str = "it is a web page; its download may have failed, or have needed a login";

const ARCHIVE: &str = "it is a compressed archive; unpack it first";

/// Where a format's signature stands, the signature, and the advice. The first match counts.
const SIGNATURES: &[(usize, &[u8], &str)] = &[
    (0, b"version https://git-lfs", "it is a Git LFS pointer; fetch the data with `git lfs pull`"),
    (0, b"/annex/objects/", "it is a git-annex pointer; fetch the data with `git annex get`"),
    (0, b"\x80\x02\x8a\x0al\xfc\x9c\x46", PYTORCH),
    (8, b"{\"", "it is a safetensors file; load it in Python, and save it with `np.savez`"),
    (0, b"\x80\x02", PICKLE),
    (0, b"\x80\x03", PICKLE),
    (0, b"\x80\x04", PICKLE),
    (0, b"\x80\x05", PICKLE),
    (0, b"MATLAB 5.0", "it is an older MATLAB file; save it with `save(path, \"-v7.3\")`"),
    (0, b"ARROW1", "it is an Arrow file; convert it with `pd.read_feather(old).to_parquet(new)`"),
    (
        0,
        b"# vtk DataFile",
        "it is a legacy VTK file; convert it with `pyvista.read(old).cast_to_unstructured_grid().save(\"new.vtu\")`",
    ),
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

/// The advice for a file that starts with these bytes, if they are of one of these formats.
pub fn advice(head: &[u8]) -> Option<&'static str> {
    let has = |at: usize, signature| head.get(at..).is_some_and(|rest| rest.starts_with(signature));
    SIGNATURES.iter().find(|(at, signature, _)| has(*at, signature)).map(|&(.., advice)| advice)
}
