//! Finds the files that a study's pattern names.

use std::error::Error;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use common::diagnostic::{Diagnostic, sentence};
use glob::Pattern;
use itertools::Itertools;
use store::sample_id;

use super::folder;

/// A file, the data files of a folder, or the files that a pattern matches.
pub(crate) struct FileSet {
    /// Each path with its name in sample ids. A lone file has none.
    pub files: Vec<(PathBuf, Option<String>)>,
}

impl FileSet {
    pub fn find(folder: &Path, pattern: &str, exclude: &[String]) -> Result<Self, Diagnostic> {
        let whole = folder.join(pattern);
        if whole.is_dir() {
            return Self::named(&whole, in_folder(&whole, exclude));
        }
        let Some(wild) = pattern.find(['*', '?', '[']).filter(|_| !whole.exists()) else {
            return Ok(Self { files: vec![(whole, None)] });
        };
        let (fixed, rest) =
            pattern.split_at(pattern[..wild].rfind('/').map_or(0, |slash| slash + 1));
        Self::named(&whole, matches(&folder.join(fixed), rest, exclude))
    }

    fn named(whole: &Path, files: Result<Named, Box<dyn Error>>) -> Result<Self, Diagnostic> {
        let files = files.and_then(in_order).map_err(|why| Diagnostic::cannot_read(whole, why))?;
        Ok(Self { files: files.into_iter().map(|(path, name)| (path, Some(name))).collect() })
    }
}

/// Files, each with its name.
type Named = Vec<(PathBuf, String)>;

fn in_folder(root: &Path, exclude: &[String]) -> Result<Named, Box<dyn Error>> {
    let exclude: Vec<_> = exclude.iter().map(|name| Pattern::new(name)).try_collect()?;
    let mut files = folder::files(root, 1).map_err(|fault| sentence(&fault))?;
    files.retain(|(path, _)| {
        !exclude.iter().any(|pattern| pattern.matches_path(&below(root, path)))
    });
    Ok(files)
}

/// The files under `root` that match.
fn matches(root: &Path, pattern: &str, exclude: &[String]) -> Result<Named, Box<dyn Error>> {
    let escaped = Path::new(&Pattern::escape(&root.to_string_lossy())).join(pattern);
    let exclude: Vec<_> = exclude.iter().map(|name| Pattern::new(name)).try_collect()?;
    let mut files = vec![];
    for path in glob::glob(&escaped.to_string_lossy())? {
        let path = path?;
        let relative = below(root, &path);
        if !exclude.iter().any(|pattern| pattern.matches_path(&relative)) {
            let name = relative.with_extension("").iter().map(OsStr::to_string_lossy).join("/");
            files.push((path, sample_id(&name)));
        }
    }
    Ok(files)
}

/// In the natural order of their names.
fn in_order(mut files: Named) -> Result<Named, Box<dyn Error>> {
    if files.is_empty() {
        return Err("No file matches this pattern.".into());
    }
    files.sort_by(|(_, a), (_, b)| natord::compare(a, b));
    if let Some([(a, _), (b, _)]) = files.array_windows().find(|[(_, a), (_, b)]| a == b) {
        let (a, b) = (a.display(), b.display());
        return Err(format!("{a} and {b} would give their samples the same ids.").into());
    }
    Ok(files)
}

/// The part of a match that follows `root`. A match has no leading `./`, though `root` may.
fn below(root: &Path, path: &Path) -> PathBuf {
    let root_depth = root.components().filter(|part| part.as_os_str() != ".").count();
    let depth = path.components().count().saturating_sub(root_depth);
    path.components().tail(depth.max(1)).collect()
}
