//! Finds the files that a study's pattern names.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use common::diagnostic::Diagnostic;
use common::{ReadError, ReadResult, bail, ensure};
use glob::Pattern;
use itertools::Itertools;
use lang::contract::Layout;
use store::{is_folder_of_stores, sample_id};
use walkdir::WalkDir;

use super::folder::{self, NamedPaths};
use super::ids::Ids;

/// In a pattern, the one folder that has what follows: the folder before it, or any below that.
/// Unlike what `**` matches, it is no part of the samples' ids.
const SOME_FOLDER: &str = "/.../";
const MOST_DEPTH: usize = 6;

/// A file, the data files of a folder, or the files that a pattern matches.
pub(crate) struct FileSet {
    /// Each path with its name in sample ids. A lone file has none.
    pub files: Vec<(PathBuf, Option<String>)>,
}

impl FileSet {
    pub fn find(base: &Path, pattern: &str, exclude: &[String]) -> Result<Self, Diagnostic> {
        let whole = base.join(pattern);
        if let Some((top, rest)) = pattern.split_once(SOME_FOLDER) {
            let folder = folder_with(&base.join(top), rest);
            let folder = folder.map_err(|error| Diagnostic::cannot_read(&whole, error))?;
            return Self::find(&folder, rest, exclude);
        }
        let (root, files) = match pattern.find(['*', '?', '[']) {
            _ if pattern.contains(Layout::SAMPLE) => {
                (base.to_owned(), folder::samples(&whole, &Ids::default()))
            }
            _ if is_folder_of_stores(&whole) => (whole.clone(), folder::files(&whole, 1)),
            Some(wild) if !whole.exists() => {
                let fixed = pattern[..wild].rfind('/').map_or(0, |slash| slash + 1);
                let root = base.join(&pattern[..fixed]);
                (root.clone(), matches(&root, &pattern[fixed..]))
            }
            _ => return Ok(Self { files: vec![(whole, None)] }),
        };
        let set = files.and_then(|files| Self::of(&root, files, exclude));
        set.map_err(|error| Diagnostic::cannot_read(&whole, error))
    }

    pub fn paths(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.files.iter().map(|(path, _)| path.as_path())
    }

    /// The files that are not excluded, in the natural order of their names.
    fn of(root: &Path, mut files: NamedPaths, exclude: &[String]) -> ReadResult<Self> {
        for pattern in exclude {
            let pattern = Pattern::new(pattern).map_err(ReadError::of_file)?;
            files.retain(|(path, _)| !pattern.matches_path(&below(root, path)));
        }
        ensure!(!files.is_empty(), "No file matches this pattern.");
        files.sort_by(|(_, a), (_, b)| natord::compare(a, b));
        if let Some([(a, _), (b, _)]) = files.array_windows().find(|[(_, a), (_, b)]| a == b) {
            bail!("{} and {} would give their samples the same ids.", a.display(), b.display());
        }
        Ok(Self { files: files.into_iter().map(|(path, name)| (path, Some(name))).collect() })
    }
}

/// The one folder at or below `top` in which something matches.
fn folder_with(top: &Path, pattern: &str) -> ReadResult<PathBuf> {
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let entries = WalkDir::new(top).max_depth(MOST_DEPTH).follow_links(true).into_iter();
    let folders =
        entries.filter_entry(is_visible).flatten().filter(|entry| entry.file_type().is_dir());
    let has_match =
        |folder: &PathBuf| matches(folder, pattern).is_ok_and(|found| !found.is_empty());
    match &folders.map(walkdir::DirEntry::into_path).filter(has_match).sorted().collect_vec()[..] {
        [] => bail!("It is neither in {} nor in a folder below.", top.display()),
        [only] => Ok(only.clone()),
        [one, other, ..] => bail!(
            "It is in both {} and {}. Write the folder that you mean in place of `...`.",
            one.display(),
            other.display()
        ),
    }
}

/// The files under `root` that match.
fn matches(root: &Path, pattern: &str) -> ReadResult<NamedPaths> {
    let escaped = Path::new(&Pattern::escape(&root.to_string_lossy())).join(pattern);
    let name = |path: &Path| {
        let stem = below(root, path).with_extension("");
        sample_id(&stem.iter().map(OsStr::to_string_lossy).join("/"))
    };
    let paths = glob::glob(&escaped.to_string_lossy()).map_err(ReadError::of_file)?;
    let named = paths.map_ok(|path| (path.clone(), name(&path))).try_collect();
    named.map_err(|error| {
        let words = error.to_string();
        ReadError::from(std::io::Error::from(error)).reworded(|_| words)
    })
}

/// The part of a match that follows `root`. A match has no leading `./`, though `root` may.
fn below(root: &Path, path: &Path) -> PathBuf {
    let root_depth = root.components().filter(|part| part.as_os_str() != ".").count();
    let depth = path.components().count().saturating_sub(root_depth);
    path.components().tail(depth.max(1)).collect()
}
