//! `claimc init --reference`: a schema, a claim and a study for the user's own files.

use std::fs::File;
use std::io::Write;
use std::path::{Component, Path, PathBuf, absolute};

use common::diagnostic::{Diagnostic, Diagnostics, count, listing, sentence};
use itertools::Itertools;

use super::method_files::MethodFiles;
use crate::inspect::{Matched, match_files};
use crate::session::{Log, SubjectFiles};
use crate::study::{RowSlice, Study};

/// With fewer, some role would have too few for any level.
const FEWEST_SAMPLES: usize = 6;

#[derive(clap::Args)]
#[command(next_help_heading = "Your own files")]
pub(crate) struct OwnFiles {
    /// The true solutions: a file, a folder of them, or a glob
    #[arg(
        long,
        value_name = "FILE",
        required = false,
        requires = "methods",
        conflicts_with = "benchmark"
    )]
    reference: PathBuf,
    /// A method's predictions, with `{seed}` for each seed's number; repeat the flag for each method
    #[arg(long = "method", value_name = "NAME=FILE", requires = "reference")]
    methods: Vec<MethodFiles>,
    /// The rows of the reference that no method was trained on, as in `180:`
    #[arg(long, value_name = "START:STOP", requires = "reference", allow_hyphen_values = true)]
    rows: Option<RowSlice>,
}

/// What is known of the samples once the files have been opened.
struct Usable {
    groups: usize,
    /// The ids that every method has, unless those are all.
    ids: Option<Vec<String>>,
}

pub(crate) fn init_from(dir: &Path, files: &OwnFiles, log: &Log) -> Result<(), Diagnostics> {
    let methods = files.methods.iter().map(|it| it.first.as_path()).collect_vec();
    if let Some(name) = files.methods.iter().map(|it| &it.name).duplicates().next() {
        let fault = Diagnostic::error("nothing-predicted", format!("`{name}` is named twice"));
        return Err(fault.help("name its seeds with one path, as in `fno=run{seed}.npy`").into());
    }
    let matched = match_files(&files.reference, &methods, files.rows)?;
    let usable = files.try_out(&matched)?;
    std::fs::create_dir_all(dir).map_err(|cause| Diagnostic::cannot_write(dir, cause))?;
    let texts = files.texts(&matched, &usable, dir);
    if let Some(path) = texts.iter().map(|(path, _)| path).find(|it| it.symlink_metadata().is_ok())
    {
        let fault =
            Diagnostic::error("folder-in-use", format!("{} exists already", path.display()));
        return Err(fault.help("remove it, or name another folder; nothing was written").into());
    }
    write_all(&texts)?;
    let [claims, study] =
        [0, 1].map(|at| texts[at].0.strip_prefix(".").unwrap_or(&texts[at].0).display());
    let trained = match (&matched.starts, files.rows, &usable.ids) {
        (None, None, None) => {
            "All samples are used. If a method was trained on some, set `rows` to the others."
        }
        _ => "See that no method was trained on the samples that it uses.",
    };
    let place = if dir == Path::new(".") { String::new() } else { format!(" {study}") };
    let sources = files.methods.iter().zip(&matched.stored).map(|(method, stored)| {
        let layouts = listing(stored.iter().map(|it| format!("`{}`", it.layout)));
        format!("  {} as {layouts} in {}\n", method.name, method.pattern.display())
    });
    log.progress.say(&format!(
        "Wrote {claims} and {study}. The methods predict {}:\n{}\n\
         `claimc run{place}` works now. Before you rely on it:\n  \
         1. In {study}: {trained}\n  \
         2. In {claims}: Check each line marked \"A guess\", and put your own claim in the place of `starter`.",
        listing(matched.predicted.iter().map(|name| format!("`{name}`"))),
        sources.collect::<String>()
    ));
    Ok(())
}

fn write_all(texts: &[(PathBuf, String)]) -> Result<(), Diagnostic> {
    texts.iter().try_for_each(|(path, text)| {
        let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.map_err(|cause| Diagnostic::cannot_write(path, cause))
    })
}

impl OwnFiles {
    /// Opens a study of the fewest samples in a temporary folder, so that nothing is written that cannot run.
    fn try_out(&self, matched: &Matched) -> Result<Usable, Diagnostics> {
        let dir = tempfile::tempdir()
            .map_err(|cause| Diagnostic::cannot_write(&std::env::temp_dir(), cause))?;
        let texts = self.texts(matched, &Usable { groups: 4, ids: None }, dir.path());
        write_all(&texts)?;
        let mut found = Diagnostics::default();
        let Ok(study) = Study::open(&texts[1].0, &mut found) else { return Err(found) };
        let subject = &study.subjects[0];
        let (all, files) =
            (subject.reference.in_use(), SubjectFiles::open(subject, &subject.runs)?);
        let mut held = all.clone().collect_vec();
        for (run, artifact) in subject.runs.iter().zip(&files.artifacts) {
            let artifact = artifact.as_ref().map_err(|fault| {
                let why = sentence(fault);
                let flag =
                    why.contains("`rows").then_some("Here, `--rows` gives the object its `rows`.");
                Diagnostic::cannot_read(&self.methods[run.method].pattern, why).notes(flag)
            })?;
            held.retain(|&sample| artifact.lacks(sample).is_none());
        }
        if held.len() < FEWEST_SAMPLES {
            let title = format!("the methods predict only {}", count(held.len(), "sample"));
            let help = format!(
                "a study needs {FEWEST_SAMPLES} at the very least, and 23 for a level of 90%"
            );
            let why = "If a file lists ids in `sample`, they must be the reference's, whatever `--rows` is.";
            let fault = Diagnostic::error("nothing-predicted", title);
            return Err(fault.notes((held.len() < all.len()).then_some(why)).help(help).into());
        }
        let is_part = held.len() < all.len() && matched.starts.is_none();
        let ids =
            is_part.then(|| held.iter().map(|&at| subject.reference.ids[at].clone()).collect());
        Ok(Usable { groups: held.len(), ids })
    }

    /// The claims, the study, and any table of samples.
    fn texts(&self, matched: &Matched, usable: &Usable, dir: &Path) -> Vec<(PathBuf, String)> {
        let Matched { name, schema, coordinate, .. } = matched;
        let validation = (usable.groups / 5).max(2);
        let calibration = (usable.groups - validation) / 2;
        let level =
            [(9, 90), (4, 80)].into_iter().find(|it| calibration >= it.0).map_or(50, |it| it.1);
        let claims = format!(
            "{schema}\n# A claim to start from. The pilot sets its threshold to the median over the validation samples.\n\
             claim starter {{\n  object      {name}\n  \
             assume      \"The calibration and evaluation samples are drawn alike.\"\n  \
             coordinate  {coordinate}\n  focal       [pilot(50%), inf)\n  evidence    conformal({level}%)\n}}\n"
        );
        let from_dir = |path: &Path| quoted(&relative(path, dir).to_string_lossy());
        let mut lines =
            vec![format!("contracts = [\"{name}.claim\"]\n\n[[object]]\nname = \"{name}\"")];
        lines.push(format!("reference = {}", from_dir(&self.reference)));
        lines.push("# A guess: no method was trained or tuned on these samples.".to_owned());
        lines.extend(self.rows.map(|rows| format!("rows = \"{rows}\"")));
        lines.extend(usable.ids.as_ref().map(|_| "samples = \"samples.csv\"".to_owned()));
        let shares = match &matched.starts {
            Some((dataset, dates)) => {
                let file = from_dir(&self.methods[0].first);
                lines.push(format!("starts = {{ file = {file}, dataset = {} }}", quoted(dataset)));
                let date = |fifths: usize, back: usize| {
                    &dates[(dates.len() * fifths / 5).saturating_sub(back)]
                };
                [(0, 1), (1, 3), (3, 5)]
                    .map(|(from, to)| format!("[\"{}\", \"{}\"]", date(from, 0), date(to, 1)))
            }
            None => [validation, calibration, usable.groups - validation - calibration]
                .map(|it| it.to_string()),
        };
        let [validation, calibration, evaluation] = shares;
        lines.push(format!("split = {{ validation = {validation}, calibration = {calibration}, evaluation = {evaluation} }}"));
        for (MethodFiles { name, pattern, seeds, .. }, stored) in
            self.methods.iter().zip(&matched.stored)
        {
            let stored = stored
                .iter()
                .filter_map(|it| Some(format!("{} = {}", it.field, quoted(it.own_part.as_ref()?))))
                .join(", ");
            let (name, artifacts) = (quoted(name), from_dir(pattern));
            lines.push(format!("\n[[method]]\nname = {name}\nartifacts = {artifacts}"));
            lines.extend((!stored.is_empty()).then(|| format!("stored = {{ {stored} }}")));
            lines.extend((!seeds.is_empty()).then(|| format!("seeds = {seeds:?}")));
        }
        let cell = |id: &String| format!("\"{}\"\n", id.replace('"', "\"\""));
        let table = usable.ids.as_ref().map(|ids| {
            ("samples.csv".into(), format!("sample\n{}", ids.iter().map(cell).join("")))
        });
        let texts =
            [(format!("{name}.claim"), claims), ("study.toml".to_owned(), lines.join("\n") + "\n")];
        texts.into_iter().chain(table).map(|(name, text)| (dir.join(name), text)).collect()
    }
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

/// A path as a study in `dir` names it: from there if they share a folder, and whole otherwise.
fn relative(path: &Path, dir: &Path) -> PathBuf {
    let whole = absolute(path).unwrap_or(path.to_owned());
    let dir = dir.canonicalize().unwrap_or(dir.to_owned());
    let shared = whole.components().zip(dir.components()).take_while(|(a, b)| a == b).count();
    let up = dir.components().skip(shared).map(|_| Component::ParentDir);
    if shared < 3 && !whole.starts_with(&dir) {
        whole
    } else {
        up.chain(whole.components().skip(shared)).collect()
    }
}
