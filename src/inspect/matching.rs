//! Drafts the schema of a reference, with what the methods' files hold as its predicted fields.

use std::path::Path;

use common::diagnostic::{Diagnostic, listing};
use itertools::Itertools;
use lang::contract::{Layout, Metric};
use store::Indices;

use super::draft::{Draft, DraftField, FieldRole, Line, Place};
use super::guess;
use super::overview::Overview;
use super::pairing::{Counterparts, Reference, date_of, has_word};
use crate::data::Labels;
use crate::study::RowSlice;

pub(crate) struct Matched {
    pub name: String,
    pub schema: String,
    /// The fields, as in `u(t, x)`.
    pub predicted: Vec<String>,
    /// A number for each sample, to start a claim from.
    pub coordinate: String,
    /// For each method, where it has each predicted field.
    pub stored: Vec<Vec<Stored>>,
    /// The first method's dataset of start dates, and those dates.
    pub starts: Option<(String, Vec<String>)>,
}

pub(crate) struct Stored {
    pub field: String,
    pub layout: String,
    /// As much of the layout as the schema does not say. So a study names no axes where it need
    /// not, and the methods follow when the user corrects the schema's.
    pub own_part: Option<String>,
}

impl Stored {
    fn new(field: &DraftField, layout: &str, method: &Overview) -> Self {
        let [ours, theirs] =
            [&field.layout, layout].map(|it| it.split_once('[').unwrap_or_default());
        let own_part = match theirs {
            (_, slots) if slots != ours.1 => Some(layout),
            (dataset, _) if dataset == ours.0 || method.store.format().is_one_array() => None,
            (dataset, _) if dataset.contains(Layout::SAMPLE) => Some(layout),
            (dataset, _) => Some(dataset),
        };
        let own_part = own_part.map(str::to_owned);
        Self { field: field.name.clone(), layout: layout.to_owned(), own_part }
    }
}

pub(crate) fn match_files(
    reference: &Path,
    methods: &[&Path],
    rows: Option<RowSlice>,
) -> Result<Matched, Diagnostic> {
    let mut overview = Overview::of(reference)?;
    // Beside `y_test`, an array such as `y_train` holds other samples.
    if overview.entries.iter().any(|it| has_word(&it.path, &["test"])) {
        overview.entries.retain(|it| !has_word(&it.path, &["train", "val", "valid", "validation"]));
    }
    let methods: Vec<_> = methods.iter().map(|path| Overview::of(path)).try_collect()?;
    let mut draft = guess::of_any_file(&overview);
    let is_dated = draft.fields().any(|field| date_of(field).is_some());
    let known = Reference { overview: &overview, draft: &draft, rows };
    let found = methods
        .iter()
        .map(|it| if is_dated { known.forecasts(it) } else { known.predictions(it) })
        .collect_vec();
    let mut predicted = draft.fields().map(|field| field.name.clone()).collect_vec();
    for (method, found) in methods.iter().zip(&found) {
        predicted.retain(|name| found.contains_key(name));
        if predicted.is_empty() {
            return Err(nothing_predicted(&overview, method, !found.is_empty(), is_dated));
        }
    }
    let has_gaps = |field: &DraftField| {
        field.axes.iter().any(|it| Some(it.as_str()) != time(&draft))
            && known.values(field).iter().any(|it| it.is_nan())
    };
    let gaps = draft.fields().filter(|it| predicted.contains(&it.name) && has_gaps(it));
    let gaps = gaps.map(|field| format!("missing({})", first_component(field))).next();
    draft.dropped.extend(gaps);
    let starts = is_dated.then(|| take_leads(&mut draft, &methods[0])).flatten();
    let shorter = found.iter().filter_map(|it| it[&predicted[0]].shorter.as_ref());
    if let Some((axis, given)) = shorter.max_by_key(|(_, given)| given) {
        give_frames(&mut draft, axis, *given);
    }
    assign_roles(&mut draft, &predicted);
    if draft.accuracy == Metric::Nrmse {
        draft.accuracy = Metric::RelativeL2;
    }
    let layouts = |(found, method): (&Counterparts, &Overview)| {
        let fields = draft.fields().filter(|it| predicted.contains(&it.name));
        fields.map(|it| Stored::new(it, &found[&it.name].layout, method)).collect()
    };
    let stored = found.iter().zip(&methods).map(layouts).collect();
    let coordinate = coordinate(&draft);
    let name = draft.name.clone();
    let with_axes = |field: &DraftField| match field.axes.join(", ") {
        axes if axes.is_empty() => field.name.clone(),
        axes => format!("{}({axes})", field.name),
    };
    let predicted =
        draft.fields().filter(|it| it.role == FieldRole::Field).map(with_axes).collect();
    Ok(Matched {
        name,
        schema: draft.text().unwrap_or_default(),
        predicted,
        coordinate,
        stored,
        starts,
    })
}

fn nothing_predicted(
    reference: &Overview,
    method: &Overview,
    has_some: bool,
    is_dated: bool,
) -> Diagnostic {
    let held = |file: &Overview| {
        let all = file
            .entries
            .iter()
            .take(8)
            .map(|it| format!("`{}` ({})", it.template, it.shape.iter().join(", ")));
        format!("{} holds {}.", file.path.display(), listing(all))
    };
    let (what, help) = match (has_some, is_dated) {
        (true, _) => ("that the other methods predict", "make a study for each field"),
        (_, true) => (
            "of the reference",
            "a forecast needs dimensions of start dates and of leads, with coordinates",
        ),
        _ if method.files.is_some() && reference.files.is_none() => (
            "of the reference",
            "each of these files is taken for one sample; if they are seeds, write `{seed}` for the number",
        ),
        _ => (
            "of the reference",
            "give a prediction the shape of its truth, with the samples first; an exact copy does not count",
        ),
    };
    let title = format!("{} predicts no field {what}", method.path.display());
    Diagnostic::error("nothing-predicted", title)
        .note(held(reference))
        .note(held(method))
        .help(help)
}

fn time(draft: &Draft) -> Option<&str> {
    draft.axes.iter().find_map(|(_, clause)| clause.strip_prefix("time ")?.split(' ').next())
}

/// Gives a series the leads of a forecast, and tells that one's starts.
fn take_leads(draft: &mut Draft, method: &Overview) -> Option<(String, Vec<String>)> {
    let own = guess::of_any_file(method);
    *draft.axes.first_mut()? = own.axes.first()?.clone();
    let (field, at) = own.fields().find_map(|field| Some((field, date_of(field)?)))?;
    let name = &method.entry(&field.path)?.dimensions()[at];
    let entry = method.entries.iter().find(|it| it.name() == name)?;
    let list = entry.dataset.as_ref().ok()?;
    let numbers = list
        .values(&Indices::whole(&list.shape))
        .ok()?
        .into_iter()
        .sorted_by(f64::total_cmp)
        .collect();
    let dates = Labels::of_numbers(
        "",
        numbers,
        list.unit.clone(),
        list.text("calendar").as_deref(),
        list.encoding(),
    );
    Some((entry.path.clone(), dates.ok()?.spellings()))
}

/// Makes an axis the time, of which so many frames are given.
fn give_frames(draft: &mut Draft, axis: &str, given: usize) {
    for (comments, clause) in &mut draft.axes {
        let rest = clause.split_once(' ').map_or("", |(_, rest)| rest);
        if rest.split(' ').next() == Some(axis) {
            comments
                .iter_mut()
                .for_each(|it| *it = it.replace("; no frames are `given` to the model", ""));
            comments.push(format!(
                "A guess: this is time, and the predictions lack its first {given} frames."
            ));
            *clause = format!("time {rest} given {given}");
        } else {
            *clause = format!("axis {rest}");
        }
    }
}

fn assign_roles(draft: &mut Draft, predicted: &[String]) {
    draft.lines.retain(|line| !matches!(line, Line::RoleNote(_)));
    for line in &mut draft.lines {
        if let Line::Field(field) = line
            && field.role != FieldRole::Map
        {
            field.role =
                if predicted.contains(&field.name) { FieldRole::Field } else { FieldRole::Input };
        }
    }
    let note = "A guess: each `field` is what the methods' files hold, and each `input` was given.";
    draft.lines.insert(0, Line::RoleNote(note.to_owned()));
}

fn first_component(field: &DraftField) -> String {
    let parts = field
        .places
        .iter()
        .filter_map(|it| if let Place::Component(names) = it { names.first() } else { None });
    [&field.name].into_iter().chain(parts).join(".")
}

fn coordinate(draft: &Draft) -> String {
    let field =
        draft.fields().find(|it| it.role == FieldRole::Field).expect("a field is predicted");
    let (times, space): (Vec<_>, Vec<_>) =
        field.axes.iter().partition(|it| Some(it.as_str()) == time(draft));
    let last =
        first_component(field) + &times.iter().map(|time| format!("[{time} = last]")).join("");
    match space.is_empty() {
        true => last,
        false if date_of(field).is_some() => format!("mean({last})"),
        false => format!("rms({last})"),
    }
}
