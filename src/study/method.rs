//! The methods of a study, and the artifact file of each run.

use std::collections::HashMap;
use std::path::PathBuf;

use common::diagnostic::{Diagnostic, Diagnostics, Span, offer};
use itertools::Itertools;
use lang::contract::{Layout, Object, names_object};
use lang::syntax::parse_layout;

use super::budget::Budget;
use super::file::{MethodEntry, StudyFile};
use super::layouts::Layouts;
use super::spread::Spread;

pub(crate) struct Method {
    pub name: String,
    /// A deterministic method has one run, with no seed.
    pub seeds: Vec<Option<u64>>,
    /// The names of the objects that it is entered for.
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
    /// Where each field lies in the artifact.
    pub layouts: Vec<Layout>,
    /// The method's spread, with the layouts of its ensemble or of each end of its interval.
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
    diagnostics: &mut Diagnostics,
) -> (Vec<Method>, Vec<Vec<Run>>) {
    let mut methods = vec![];
    let mut runs: Vec<Vec<Run>> = objects.iter().map(|_| vec![]).collect();
    for (index, entry) in file.methods.iter().enumerate() {
        let method = method(entry, file, objects, diagnostics);
        let mut tables = Layouts::of_method(entry, file, method.spread);
        let mut claimed: HashMap<(PathBuf, String), &str> = HashMap::new();
        let entered =
            objects.iter().zip(&mut runs).filter(|(object, _)| is_entered(entry, &object.name));
        for (object, runs) in entered {
            let mut written =
                tables.iter_mut().map(|table| table.of(object, diagnostics)).collect_vec();
            let layouts = match method.spread {
                Some(spread @ Spread::Ensemble { members: None }) => spread.mean_layouts(&written),
                _ => written.remove(0),
            };
            let answers = object.schema.answers();
            let dataset = answers.map(|(id, _)| layouts[id].show(&object.schema.axes)).join(" ");
            let template = entry.artifacts.get_ref().replace("{object}", &object.name);
            for &seed in &method.seeds {
                let name = template.replace("{seed}", &seed.unwrap_or(0).to_string());
                let path = file.folder.join(name);
                let earlier = claimed.insert((path.clone(), dataset.clone()), &object.name);
                if earlier.is_some_and(|other| other != object.name) {
                    let label = "gives several objects the same predictions";
                    let help = "put `{object}` in the path";
                    diagnostics.push(template_fault(entry, file, label, help));
                }
                let spread = method.spread.map(|spread| (spread, written.clone()));
                let (id, layouts) = (runs.len(), layouts.clone());
                runs.push(Run { id, method: index, seed, path, layouts, spread });
            }
        }
        // With an object missing through a fault of its own, its keys would look unknown too.
        if objects.len() == file.objects.len() {
            diagnostics.push_all(tables.iter().flat_map(|table| table.unused_keys(objects)));
        }
        methods.push(method);
    }
    (methods, runs)
}

fn spread(
    entry: &MethodEntry,
    file: &StudyFile,
    objects: &[&Object],
) -> Result<Option<Spread>, Diagnostic> {
    let is_an_axis =
        objects.iter().flat_map(|it| &it.schema.axes).any(|axis| axis.name == "member");
    let has_members = |text| {
        parse_layout(&file.inside(text))
            .is_ok_and(|it| it.slots.iter().any(|slot| slot.text() == "member"))
    };
    let declared = [
        entry.ensemble.as_ref().map(|it| Spread::Ensemble { members: Some(it.members.0) }),
        entry.interval.as_ref().map(|_| Spread::Interval),
        (!is_an_axis && entry.stored.values().any(has_members))
            .then_some(Spread::Ensemble { members: None }),
    ];
    declared.into_iter().flatten().at_most_one().map_err(|_| {
        let title =
            "a method has one spread: an `ensemble`, an `interval`, or `member` in `stored`";
        Diagnostic::error("spread", title)
            .at(&file.span(&entry.name), "has several")
            .help("to judge each, enter it again under another name")
    })
}

fn is_entered(entry: &MethodEntry, object: &str) -> bool {
    let names = entry.objects.as_ref();
    names.is_none_or(|names| names.iter().any(|name| names_object(name.get_ref(), object)))
}

fn template_fault(entry: &MethodEntry, file: &StudyFile, label: &str, help: &str) -> Diagnostic {
    let title = format!("the path of `{}`'s artifacts does not fit", entry.name);
    Diagnostic::error("artifacts-path", title).at(&file.span(&entry.artifacts), label).help(help)
}

/// What is wrong with the placeholders in a method's path, and how to mend it.
fn misfit(entry: &MethodEntry) -> Option<(&'static str, &'static str)> {
    let template = entry.artifacts.get_ref();
    let fixed = template.replace("{object}", "").replace("{seed}", "").replace(Layout::SAMPLE, "");
    let seeds = entry.seeds.as_ref().map(|seeds| seeds.get_ref().len());
    Some(match (seeds, template.contains("{seed}")) {
        _ if fixed.contains(['{', '}']) => (
            "has an unknown placeholder",
            "the placeholders are `{object}`, `{seed}` and `{sample}`",
        ),
        (Some(2..), false) => ("is the same for every seed", "put `{seed}` in the path"),
        (None, true) => ("needs a seed", "list them, as in `seeds = [0, 1, 2]`"),
        _ => return None,
    })
}

fn method(
    entry: &MethodEntry,
    file: &StudyFile,
    objects: &[&Object],
    diagnostics: &mut Diagnostics,
) -> Method {
    let (name, at_name) = (entry.name.get_ref(), file.span(&entry.name));
    if name.trim().is_empty()
        || name.starts_with(['=', '+', '-', '@'])
        || name.contains(char::is_control)
    {
        diagnostics.push(
            Diagnostic::error("method-name", "this cannot be a method's name")
                .at(&at_name, "is empty, or a spreadsheet or terminal would act on it")
                .help("start it with a letter or a digit"),
        );
    }
    let mut seeds = vec![None];
    if let Some(written) = &entry.seeds {
        seeds = written.get_ref().iter().copied().map(Some).collect();
        if seeds.is_empty() || !seeds.iter().all_unique() {
            let title = format!("`{name}` needs one or more seeds, all different");
            let fault = Diagnostic::error("seeds", title).at(&file.span(written), "");
            diagnostics.push(fault.help("for a deterministic method, leave `seeds` out"));
        }
    }
    diagnostics.push_all(misfit(entry).map(|(why, help)| template_fault(entry, file, why, help)));
    if entry.objects.as_ref().is_some_and(Vec::is_empty) {
        diagnostics.push(
            Diagnostic::error("no-objects", format!("`{name}` is entered for no object"))
                .at(&at_name, "its list of `objects` is empty")
                .help("leave `objects` out to enter it for all"),
        );
    }
    let known = || file.objects.iter().map(|object| object.name.get_ref());
    for written in entry.objects.iter().flatten() {
        if !known().any(|object| names_object(written.get_ref(), object)) {
            let title = format!("`{written}` is not an object of this study");
            let fault = Diagnostic::error("not-in-study", title)
                .at(&file.span(written), "has no `[[object]]`");
            diagnostics.push(fault.help(offer(written.get_ref(), known(), "objects")));
        }
    }
    Method {
        name: name.clone(),
        seeds,
        objects: known().filter(|object| is_entered(entry, object)).cloned().collect(),
        budget: entry.budget.clone(),
        spread: diagnostics.keep(spread(entry, file, objects)).unwrap_or_default(),
        is_secondary: entry.secondary,
        span: file.span(&entry.artifacts),
    }
}
