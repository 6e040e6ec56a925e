//! Finds the files that a study's pattern names.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::sample_id;
use crate::diagnostic::Diagnostic;

/// A file, or the files that a pattern matches.
pub(crate) struct FileSet {
    /// Each path with its name in sample ids. A lone file has none.
    pub files: Vec<(PathBuf, Option<String>)>,
}

impl FileSet {
    pub fn find(folder: &Path, pattern: &str, exclude: &[String]) -> Result<Self, Diagnostic> {
        let whole = folder.join(pattern);
        let Some(wild) = pattern.find(['*', '?', '[']).filter(|_| !whole.exists()) else {
            return Ok(Self { files: vec![(whole, None)] });
        };
        let (fixed, rest) =
            pattern.split_at(pattern[..wild].rfind('/').map_or(0, |slash| slash + 1));
        let root = folder.join(fixed);
        let unreadable = |cause: &dyn std::fmt::Display| Diagnostic::cannot_read(&whole, cause);
        let escaped = Path::new(&glob::Pattern::escape(&root.to_string_lossy())).join(rest);
        let exclude: Vec<_> = exclude
            .iter()
            .map(|name| glob::Pattern::new(name))
            .try_collect()
            .map_err(|error| unreadable(&error))?;
        let mut files = vec![];
        for path in glob::glob(&escaped.to_string_lossy()).map_err(|error| unreadable(&error))? {
            let path = path.map_err(|error| unreadable(&error))?;
            let depth = path
                .components()
                .count()
                .saturating_sub(root.components().filter(|part| part.as_os_str() != ".").count());
            let relative: PathBuf = path.components().tail(depth.max(1)).collect();
            if !exclude.iter().any(|pattern| pattern.matches_path(&relative)) {
                let name = sample_id(
                    &relative
                        .with_extension("")
                        .iter()
                        .map(|part| part.to_string_lossy())
                        .join("/"),
                );
                files.push((path, Some(name)));
            }
        }
        files.sort_by(|a, b| {
            natord::compare(a.1.as_deref().unwrap_or_default(), b.1.as_deref().unwrap_or_default())
        });
        match files.array_windows().find(|[a, b]| a.1 == b.1) {
            Some([a, b]) => Err(unreadable(&format!(
                "{} and {} would give their samples the same ids.",
                a.0.display(),
                b.0.display()
            ))),
            None if files.is_empty() => Err(unreadable(&"No file matches this pattern.")),
            None => Ok(Self { files }),
        }
    }
}
