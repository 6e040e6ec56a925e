//! A folder with one file for each sample, whose name gives the sample's id.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use common::{ReadError, ReadResult, bail, ensure};
use itertools::Itertools;
use lang::contract::Layout;
use regex_lite::Regex;
use store::{Location, is_folder_of_stores, sample_id};

use super::ids::Ids;
use walkdir::WalkDir;

/// Paths, each with the id or the part of an id that it gives its samples.
pub(super) type NamedPaths = Vec<(PathBuf, String)>;

/// These tell a folder's data from its logs and plots. How a file is read goes by its content.
const EXTENSIONS: [&str; 11] =
    ["npy", "npz", "h5", "hdf5", "hdf", "he5", "nc", "nc4", "mat", "vtu", "vtp"];

/// A number after one of these words counts something other than samples.
const OTHER_COUNTS: &str =
    "batch chunk ckpt checkpoint epoch fold frame iter member part rank seed shard step time";

/// Whether an artifact's path is a folder's, or has `{sample}` in it.
pub(super) fn is_per_sample(path: &Path) -> bool {
    is_folder_of_stores(path) || path.to_string_lossy().contains(Layout::SAMPLE)
}

/// An artifact's files, each with its sample's id.
pub(super) fn samples(path: &Path, known_ids: &Ids) -> ReadResult<NamedPaths> {
    // An id such as `shard_2/7` lies in a folder of its own.
    let depth = known_ids.names().iter().map(|id| id.split('/').count()).max().unwrap_or(1);
    if !path.is_dir() {
        return matching(path, depth);
    }
    let mut files = files(path, depth)?;
    if files.iter().all(|(_, name)| known_ids.position(name).is_none()) {
        strip_prefix(&mut files)?;
    }
    Ok(files)
}

/// The data files down to some depth, each with its path below the folder, less the extension.
pub(super) fn files(root: &Path, depth: usize) -> ReadResult<NamedPaths> {
    let is_data = |path: &PathBuf| {
        let extension = path.extension().unwrap_or_default();
        path.is_dir() || EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
    };
    let (data, others): (Vec<_>, Vec<_>) = walk(root, depth)?.into_iter().partition(is_data);
    if data.is_empty() {
        let none = "the folder has no .npy, .npz, .h5, .nc or .vtu file, and no Zarr store";
        if let Some(path) = others.first()
            && let Err(error) = Location::new(path, "").open()
        {
            let name = below(root, path);
            return Err(error.reworded(|why| format!("{none}; as for {name}, {why}")));
        }
        bail!("{none}");
    }
    let name = |path: &Path| sample_id(&below(root, &path.with_extension("")));
    Ok(data.into_iter().map(|path| (path.clone(), name(&path))).collect())
}

/// The files that a path with `{sample}` stands for. An id has at most `depth` parts.
fn matching(template: &Path, depth: usize) -> ReadResult<NamedPaths> {
    let is_fixed = |part: &&OsStr| !part.to_string_lossy().contains(Layout::SAMPLE);
    let root: PathBuf = template.iter().take_while(is_fixed).collect();
    let rest = below(&root, template);
    let root = if root.as_os_str().is_empty() { PathBuf::from(".") } else { root };
    let pattern = rest.split(Layout::SAMPLE).map(regex_lite::escape).join("(.+)");
    let pattern = Regex::new(&format!("^{pattern}$")).map_err(ReadError::of_file)?;
    let mut files = vec![];
    for path in walk(&root, rest.matches('/').count() + depth)? {
        let name = below(&root, &path);
        let Some(found) = pattern.captures(&name) else { continue };
        let ids = found.iter().skip(1).flatten().map(|id| sample_id(id.as_str()));
        files.extend(ids.dedup().exactly_one().ok().map(|id| (path, id)));
    }
    ensure!(!files.is_empty(), "no file matches this path");
    Ok(files)
}

/// Takes `pred_7` for the sample 7, if every numbered file starts alike, and if that start
/// has no number that the last one could belong to.
fn strip_prefix(files: &mut [(PathBuf, String)]) -> ReadResult<()> {
    fn start(name: &str) -> Option<&str> {
        let start = name.trim_end_matches(|c: char| c.is_ascii_digit());
        (start.len() < name.len()).then_some(start)
    }
    let starts = files.iter().filter_map(|(_, name)| start(name)).unique().take(2).collect_vec();
    let is_safe = |start: &str| {
        let word = start.trim_end_matches(['_', '-', ' ']).to_lowercase();
        !start.contains(|c: char| c.is_ascii_digit() || c == '=')
            && !OTHER_COUNTS.split(' ').any(|other| word.ends_with(other))
    };
    let prefix = match starts[..] {
        // The names are no ids, or are numbers that the reference lacks; pairing says which.
        [] | [""] => return Ok(()),
        [only] if is_safe(only) => only.to_owned(),
        _ => {
            let (path, name) =
                files.iter().find(|(_, name)| start(name).is_some()).unwrap_or(&files[0]);
            let extension = path.extension().unwrap_or_default().display();
            bail!(
                "the names of its files, such as {name}.{extension}, are not the reference's ids; \
                 if that number is the sample's, end the path with `{}{}.{extension}`",
                starts[0],
                Layout::SAMPLE
            );
        }
    };
    for (_, name) in files.iter_mut().filter(|(_, name)| start(name).is_some()) {
        *name = sample_id(&name[prefix.len()..]);
    }
    Ok(())
}

/// Every file and Zarr store that is not hidden, in natural order. A broken link counts, and fails when read.
fn walk(root: &Path, depth: usize) -> ReadResult<Vec<PathBuf>> {
    ensure!(root.is_dir(), "the folder does not exist");
    let is_visible =
        |entry: &walkdir::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(root).min_depth(1).max_depth(depth).follow_links(true);
    let mut files = vec![];
    let mut entries = entries.into_iter().filter_entry(is_visible);
    while let Some(entry) = entries.next() {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {
                if !is_folder_of_stores(entry.path()) {
                    entries.skip_current_dir();
                    files.push(entry.into_path());
                }
            }
            Ok(entry) => files.push(entry.into_path()),
            Err(error) => {
                let path = error.path().filter(|_| error.depth() > 0).map(Path::to_owned);
                match error.into_io_error().map(ReadError::from) {
                    Some(error) if error.is_of_machine() || path.is_none() => return Err(error),
                    _ => files.extend(path),
                }
            }
        }
    }
    files.sort();
    files.sort_by(|a, b| natord::compare(&a.to_string_lossy(), &b.to_string_lossy()));
    Ok(files)
}

fn below(root: &Path, path: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).iter().map(OsStr::to_string_lossy).join("/")
}
