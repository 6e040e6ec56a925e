//! The methods of a study, and the artifact file of each run.

use std::collections::HashMap;
use std::path::PathBuf;

use common::diagnostic::{Diagnostic, Diagnostics, Span, offer};
use itertools::Itertools;
use lang::check::Namespace;
use lang::contract::{Layout, Object};

use super::file::{MethodEntry, StudyFile};
use super::layouts::{LayoutUse, Layouts};
use super::{Budget, Spread};

pub(crate) struct Method {
    pub name: String,
    /// A deterministic method has one run, with no seed.
    pub seeds: Vec<Option<u64>>,
    /// Those of the study that it is entered for.
    pub objects: Vec<String>,
    pub budget: Budget,
    pub spread: Option<Spread>,
    /// It may have seen the judged samples, as an inherited checkpoint may, so it is ranked apart.
    pub is_secondary: bool,
    /// Where the study names its artifacts.
    pub span: Span,
}

/// One method with one seed, on one object.
#[derive(Clone)]
pub(crate) struct Run {
    /// Its place among its subject's runs.
    pub id: usize,
    pub method: usize,
    pub seed: Option<u64>,
    pub path: PathBuf,
    /// By field.
    pub layouts: Vec<Layout>,
    /// With its layouts as they are written.
    pub spread: Option<(Spread, Vec<Vec<Layout>>)>,
}

impl Run {
    pub fn spread(&self) -> Option<Spread> {
        self.spread.as_ref().map(|(spread, _)| *spread)
    }

    /// The layouts of one member of its spread, by field.
    pub fn member(&self, member: usize) -> Vec<Layout> {
        self.spread.iter().flat_map(|(spread, written)| spread.layouts(written, member)).collect()
    }
}

/// The methods, and for each object its runs.
pub(super) fn check_all(
    file: &StudyFile,
    objects: &[&Object],
    namespace: &Namespace,
    diagnostics: &mut Diagnostics,
) -> (Vec<Method>, Vec<Vec<Run>>) {
    let mut methods = vec![];
    let mut runs: Vec<Vec<Run>> = objects.iter().map(|_| vec![]).collect();
    for (index, entry) in file.methods.iter().enumerate() {
        let method = method(entry, file, diagnostics);
        let mut tables = layout_tables(entry, file);
        let mut claimed: HashMap<(PathBuf, String), &str> = HashMap::new();
        let entered = objects.iter().zip(&mut runs).filter(|(own, _)| is_entered(entry, &own.name));
        for (object, runs) in entered {
            let mut written =
                tables.iter_mut().map(|own| own.of(object, diagnostics)).collect_vec();
            let layouts = written.remove(0);
            let answers = object.schema.answers();
            let dataset = answers.map(|(own, _)| layouts[own].show(&object.schema.axes)).join(" ");
            for &seed in &method.seeds {
                let path = artifact_path(entry, file, object, seed);
                let earlier = claimed.insert((path.clone(), dataset.clone()), &object.name);
                if earlier.is_some_and(|other| other != object.name) {
                    let label = "gives several objects the same predictions";
                    diagnostics.push(template_fault(
                        entry,
                        file,
                        label,
                        "put `{object}` in the path",
                    ));
                }
                let spread = method.spread.map(|spread| (spread, written.clone()));
                runs.push(Run {
                    id: runs.len(),
                    method: index,
                    seed,
                    path,
                    layouts: layouts.clone(),
                    spread,
                });
            }
        }
        // With an object missing through a fault of its own, its keys would look unknown too.
        if objects.len() == file.objects.len() {
            diagnostics.push_all(tables.iter().flat_map(|own| own.unused_keys(objects, namespace)));
        }
        methods.push(method);
    }
    (methods, runs)
}

/// That of the point estimate, and then any of the spread.
fn layout_tables<'a>(entry: &'a MethodEntry, file: &'a StudyFile) -> Vec<Layouts<'a>> {
    let mut tables = vec![(&entry.stored, LayoutUse::Estimate)];
    tables.extend(entry.ensemble.iter().map(|own| (&own.stored, LayoutUse::Ensemble)));
    let ends = entry.interval.iter().flat_map(|own| [&own.lower, &own.upper]);
    tables.extend(ends.map(|end| (end, LayoutUse::IntervalEnd)));
    tables.into_iter().map(|(stored, part)| Layouts::new(file, &entry.name, stored, part)).collect()
}

fn artifact_path(
    entry: &MethodEntry,
    file: &StudyFile,
    object: &Object,
    seed: Option<u64>,
) -> PathBuf {
    let name = entry.artifacts.get_ref().replace("{object}", &object.name);
    file.folder.join(name.replace("{seed}", &seed.unwrap_or(0).to_string()))
}

fn spread(entry: &MethodEntry, file: &StudyFile) -> Result<Option<Spread>, Diagnostic> {
    match (&entry.ensemble, &entry.interval) {
        (Some(_), Some(_)) => Err(Diagnostic::error(
            "spread",
            "a method has an `ensemble` or an `interval`, not both",
        )
        .at(&file.span(&entry.name), "has both")
        .help("to judge both, enter it twice under two names")),
        (Some(ensemble), None) => Ok(Some(Spread::Ensemble { members: ensemble.members.0 })),
        (None, interval) => Ok(interval.as_ref().map(|_| Spread::Interval)),
    }
}

pub(super) fn names_object(written: &str, object: &str) -> bool {
    object == written || object.split('.').next() == Some(written)
}

fn is_entered(entry: &MethodEntry, object: &str) -> bool {
    entry
        .objects
        .as_ref()
        .is_none_or(|names| names.iter().any(|name| names_object(name.get_ref(), object)))
}

fn template_fault(entry: &MethodEntry, file: &StudyFile, label: &str, help: &str) -> Diagnostic {
    Diagnostic::error(
        "artifacts-path",
        format!("the path of `{}`'s artifacts does not fit", entry.name.get_ref()),
    )
    .at(&file.span(&entry.artifacts), label)
    .help(help)
}

fn method(entry: &MethodEntry, file: &StudyFile, diagnostics: &mut Diagnostics) -> Method {
    let (name, template) = (entry.name.get_ref(), entry.artifacts.get_ref());
    let seeds = entry
        .seeds
        .as_ref()
        .map_or(vec![None], |seeds| seeds.get_ref().iter().copied().map(Some).collect());
    if name.trim().is_empty()
        || name.starts_with(['=', '+', '-', '@'])
        || name.contains(char::is_control)
    {
        let fault = Diagnostic::error("method-name", "this cannot be a method's name");
        diagnostics.push(
            fault
                .at(
                    &file.span(&entry.name),
                    "is empty, or a spreadsheet or terminal would act on it",
                )
                .help("start it with a letter or a digit"),
        );
    }
    if let Some(written) =
        entry.seeds.as_ref().filter(|_| seeds.is_empty() || !seeds.iter().all_unique())
    {
        let fault =
            Diagnostic::error("seeds", format!("`{name}` needs one or more seeds, all different"));
        diagnostics.push(
            fault.at(&file.span(written), "").help("for a deterministic method, leave `seeds` out"),
        );
    }
    let fixed = template.replace("{object}", "").replace("{seed}", "").replace(Layout::SAMPLE, "");
    if fixed.contains(['{', '}']) {
        diagnostics.push(template_fault(
            entry,
            file,
            "has an unknown placeholder",
            "the placeholders are `{object}`, `{seed}` and `{sample}`",
        ));
    } else if seeds.len() > 1 && !template.contains("{seed}") {
        diagnostics.push(template_fault(
            entry,
            file,
            "is the same for every seed",
            "put `{seed}` in the path",
        ));
    } else if entry.seeds.is_none() && template.contains("{seed}") {
        diagnostics.push(template_fault(
            entry,
            file,
            "needs a seed",
            "list them, as in `seeds = [0, 1, 2]`",
        ));
    }
    if entry.objects.as_ref().is_some_and(Vec::is_empty) {
        diagnostics.push(
            Diagnostic::error("no-objects", format!("`{name}` is entered for no object"))
                .at(&file.span(&entry.name), "its list of `objects` is empty")
                .help("leave `objects` out to enter it for all"),
        );
    }
    let known = || file.objects.iter().map(|object| object.name.get_ref());
    for written in entry
        .objects
        .iter()
        .flatten()
        .filter(|written| !known().any(|object| names_object(written.get_ref(), object)))
    {
        diagnostics.push(
            Diagnostic::error(
                "not-in-study",
                format!("`{}` is not an object of this study", written.get_ref()),
            )
            .at(&file.span(written), "has no `[[object]]`")
            .help(offer(written.get_ref(), known(), "objects")),
        );
    }
    Method {
        name: name.clone(),
        seeds,
        objects: known().filter(|object| is_entered(entry, object)).cloned().collect(),
        budget: entry.budget.clone(),
        spread: diagnostics.keep(spread(entry, file)).unwrap_or_default(),
        is_secondary: entry.secondary,
        span: file.span(&entry.artifacts),
    }
}
