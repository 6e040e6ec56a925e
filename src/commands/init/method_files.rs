//! The flag `--method NAME=FILE`.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use itertools::Itertools;

const SEED: &str = "{seed}";

#[derive(Clone)]
pub(super) struct MethodFiles {
    pub name: String,
    /// As a study's `artifacts` has it.
    pub pattern: PathBuf,
    pub seeds: Vec<u64>,
    /// The predictions of the first seed, or the only ones.
    pub first: PathBuf,
}

impl FromStr for MethodFiles {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let stem = || Path::new(text).file_stem()?.to_str().map(|stem| (stem, text));
        let named = text.split_once('=').filter(|_| !Path::new(text).exists()).or_else(stem);
        let (name, path) = named
            .filter(|(name, path)| !name.is_empty() && !path.is_empty())
            .ok_or("expected NAME=FILE")?;
        let (pattern, seeds) = (path.replacen('*', "{sample}", 1), seeds(path));
        let first = match seeds.first() {
            Some(seed) => path.replace(SEED, &seed.to_string()),
            None if path.contains(SEED) => {
                return Err("no file has a number in the place of {seed}");
            }
            None => path.to_owned(),
        };
        Ok(Self { name: name.into(), pattern: pattern.into(), seeds, first: first.into() })
    }
}

/// The numbers for which a path with `{seed}` exists.
fn seeds(path: &str) -> Vec<u64> {
    let Some((before, _)) = path.split_once(SEED) else { return vec![] };
    let (folder, start) = before.split_at(before.rfind('/').map_or(0, |slash| slash + 1));
    let entries = Path::new(folder).join(".").read_dir().into_iter().flatten().flatten();
    let numbers = entries.filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        name.strip_prefix(start)?.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u64>().ok()
    });
    let exists = |seed: &u64| {
        let own = path.replace(SEED, &seed.to_string());
        Path::new(&own)
            .ancestors()
            .find(|it| !it.to_string_lossy().contains(['*', '{']))
            .is_some_and(Path::exists)
    };
    numbers.filter(exists).sorted().dedup().collect()
}
