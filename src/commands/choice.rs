//! Flags that name one of a study's parts, and may be left out where it has only one.

use common::diagnostic::{Diagnostic, listing, offer};
use itertools::Itertools;

use crate::study::{Run, Study, Subject};

/// Makes a command's own error from a flag, and from the name that was given for it, if any.
pub(super) struct Chooser(pub fn(&str, Option<&str>) -> Diagnostic);

impl Chooser {
    /// The option that a flag names, or the only one. A guess could apply another model's radius.
    pub fn choose<T>(
        &self,
        flag: &str,
        wanted: Option<&str>,
        options: Vec<(String, T)>,
    ) -> Result<T, Diagnostic> {
        let names = options.iter().map(|(name, _)| name.clone()).collect_vec();
        let is_meant =
            |(name, _): &(String, T)| wanted.map_or(names.len() == 1, |wanted| wanted == name);
        if let Some((_, option)) = options.into_iter().find(is_meant) {
            return Ok(option);
        }
        let kinds = if flag == "stratum" { "strata".to_owned() } else { format!("{flag}s") };
        let help = match wanted {
            Some(name) => offer(name, &names, &kinds),
            None if names.is_empty() => format!("there are no {kinds}"),
            None => {
                format!("the {kinds} are {}", listing(names.iter().map(|name| format!("`{name}`"))))
            }
        };
        Err(self.0(flag, wanted).help(help))
    }

    /// A method's runs on a subject.
    pub fn method<'a>(
        &self,
        wanted: Option<&str>,
        study: &Study,
        subject: &'a Subject,
    ) -> Result<Vec<&'a Run>, Diagnostic> {
        let runs = subject.runs.iter();
        let methods = runs.clone().map(|run| (study.methods[run.method].name.clone(), run.method));
        let method = self.choose("method", wanted, methods.dedup().collect())?;
        Ok(runs.filter(|run| run.method == method).collect())
    }

    /// One of a method's runs.
    pub fn seed<'a>(&self, wanted: Option<u64>, runs: &[&'a Run]) -> Result<&'a Run, Diagnostic> {
        if runs[0].seed.is_none() && wanted.is_none() {
            return Ok(runs[0]);
        }
        let seeds = runs.iter().filter_map(|&run| Some((run.seed?.to_string(), run)));
        self.choose("seed", wanted.map(|seed| seed.to_string()).as_deref(), seeds.collect())
    }
}
