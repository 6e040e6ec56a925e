//! The methods of a study, and the artifact file of each run.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use itertools::Itertools;

use super::Budget;
use super::file::{MethodEntry, StudyFile, Text};
use crate::check::{self, Namespace};
use crate::contract::{Field, Layout, Object};
use crate::diagnostic::{Diagnostic, Diagnostics, Span, offer};

pub(crate) struct Method {
    pub name: String,
    /// A deterministic method has one run, with no seed.
    pub seeds: Vec<Option<u64>>,
    /// Those of the study that it is entered for.
    pub objects: Vec<String>,
    pub budget: Budget,
    /// It may have seen the judged samples, as an inherited checkpoint may, so it is ranked apart.
    pub is_secondary: bool,
    /// Where the study names its artifacts.
    pub span: Span,
}

/// One method with one seed, on one object.
#[derive(Clone)]
pub(crate) struct Run {
    pub method: usize,
    pub seed: Option<u64>,
    pub path: PathBuf,
    /// By field.
    pub layouts: Vec<Layout>,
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
        let mut used_keys = HashSet::new();
        let mut claimed: HashMap<(PathBuf, String), &str> = HashMap::new();
        for (object, runs) in
            objects.iter().zip(&mut runs).filter(|(object, _)| is_entered(entry, &object.name))
        {
            let layouts = object
                .schema
                .fields
                .iter()
                .map(|field| layout(entry, object, field, file, &mut used_keys, diagnostics))
                .collect_vec();
            for &seed in &method.seeds {
                let name = entry
                    .artifacts
                    .get_ref()
                    .replace("{object}", &object.name)
                    .replace("{seed}", &seed.unwrap_or(0).to_string());
                let path = file.folder.join(name);
                let dataset = object
                    .schema
                    .answers()
                    .map(|(field, _)| layouts[field].show(&object.schema.axes))
                    .join(" ");
                if claimed
                    .insert((path.clone(), dataset), &object.name)
                    .is_some_and(|other| other != object.name)
                {
                    diagnostics.push(template_fault(
                        entry,
                        file,
                        "gives several objects the same predictions",
                        "put `{object}` in the path",
                    ));
                }
                runs.push(Run { method: index, seed, path, layouts: layouts.clone() });
            }
        }
        // With an object missing through a fault of its own, its keys would look unknown too.
        for key in entry
            .stored
            .keys()
            .filter(|key| !used_keys.contains(key.get_ref()) && objects.len() == file.objects.len())
        {
            unused_key(key, objects, file, namespace)
                .into_iter()
                .for_each(|fault| diagnostics.push(fault));
        }
        methods.push(method);
    }
    (methods, runs)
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
        is_secondary: entry.secondary,
        span: file.span(&entry.artifacts),
    }
}

/// The `stored` keys that can mean a field, from the most particular: each with whether it names
/// the whole vector.
fn keys(object: &Object, field: &Field) -> Vec<(String, bool)> {
    let names = [(&field.name, false)]
        .into_iter()
        .chain(field.component.as_ref().map(|(vector, _)| (vector, true)));
    let prefixes = [format!("{}.", object.name), format!("{}.", object.family), String::new()];
    prefixes
        .iter()
        .cartesian_product(names)
        .map(|(prefix, (name, whole))| (format!("{prefix}{name}"), whole))
        .collect()
}

fn layout(
    entry: &MethodEntry,
    object: &Object,
    field: &Field,
    file: &StudyFile,
    used: &mut HashSet<String>,
    diagnostics: &mut Diagnostics,
) -> Layout {
    let keys = if field.is_input { vec![] } else { keys(object, field) };
    let own = keys.iter().find_map(|(key, whole)| Some((entry.stored.get(key.as_str())?, *whole)));
    used.extend(keys.into_iter().map(|(key, _)| key));
    let own =
        own.and_then(|(text, whole)| {
            let resolved = check::layout(&file.inside(text), field, &object.schema.axes, whole);
            let scope = format!(
                "It is read for `{}`. A layout for one family alone has the key \"{}.{}\".",
                object.name, object.family, field.name
            );
            diagnostics
                .keep(resolved.map_err(|fault| {
                    if file.objects.len() > 1 { fault.note(scope) } else { fault }
                }))
                .ok()
        });
    own.unwrap_or_else(|| field.layout.stacked())
}

/// A key for a schema that the study leaves out is no fault, so objects can be commented out.
fn unused_key(
    key: &Text,
    objects: &[&Object],
    file: &StudyFile,
    namespace: &Namespace,
) -> Option<Diagnostic> {
    let name = key.get_ref();
    let left_out = |known: &&str| objects.iter().all(|object| object.name != *known);
    let qualifies = |known: &str| {
        let family = known.split('.').next().unwrap_or(known);
        name.starts_with(&format!("{known}."))
            || name.starts_with(&format!("{family}."))
                && objects.iter().all(|object| object.family != family)
    };
    let fields = objects
        .iter()
        .flat_map(|object| object.schema.answers().map(|(_, field)| &field.name))
        .unique();
    (!namespace.object_names().filter(left_out).any(qualifies)).then(|| {
        Diagnostic::error(
            "unknown-field",
            format!("none of this method's objects has a predicted field `{name}`"),
        )
        .at(&file.span(key), "not used")
        .help(offer(name, fields, "predicted fields"))
    })
}
