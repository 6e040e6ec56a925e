//! Drafts the schema of a reference, with what the methods' files hold as its predicted fields.

use std::collections::BTreeMap;
use std::path::Path;

use common::diagnostic::{Diagnostic, listing};
use itertools::Itertools;
use lang::contract::Metric;
use store::{Indices, StoreFormat};

use super::counterpart::{Counterpart, counterpart, distance, sample_dimension, values};
use super::draft::{Draft, DraftField, FieldRole, Line, Place, can_be_written};
use super::guess;
use super::overview::{DatasetEntry, Overview};
use crate::data::Labels;
use crate::study::RowSlice;

pub(crate) struct Matched {
    pub name: String,
    pub schema: String,
    pub predicted: Vec<String>,
    /// A number for each sample, to start a claim from.
    pub coordinate: String,
    /// For each method, the layout of each predicted field.
    pub stored: Vec<Vec<(String, String)>>,
    /// The first method's dataset of start dates, and those dates.
    pub starts: Option<(String, Vec<String>)>,
}

/// By the name of the field.
type Counterparts = BTreeMap<String, Counterpart>;

struct Reference<'a> {
    overview: &'a Overview,
    draft: &'a Draft,
    rows: Option<RowSlice>,
}

pub(crate) fn match_files(
    reference: &Path,
    methods: &[&Path],
    rows: Option<RowSlice>,
) -> Result<Matched, Diagnostic> {
    let overview = Overview::of(reference)?;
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
    let gaps = draft.fields().filter(|it| predicted.contains(&it.name) && known.has_gaps(it));
    let gaps = gaps.map(|field| format!("missing({})", first_component(field))).next();
    draft.dropped.extend(gaps);
    let starts = is_dated.then(|| take_leads(&mut draft, &methods[0])).flatten();
    if let Some((axis, given)) = &found[0][&predicted[0]].shorter {
        give_frames(&mut draft, axis, *given);
    }
    assign_roles(&mut draft, &predicted);
    if draft.accuracy == Metric::Nrmse {
        draft.accuracy = Metric::RelativeL2;
    }
    let layouts = |found: &Counterparts| {
        predicted.iter().map(|it| (it.clone(), found[it].layout.clone())).collect()
    };
    let (stored, coordinate) = (found.iter().map(layouts).collect(), coordinate(&draft));
    let name = draft.name.clone();
    Ok(Matched {
        name,
        schema: draft.text().unwrap_or_default(),
        predicted,
        coordinate,
        stored,
        starts,
    })
}

impl Reference<'_> {
    fn entry(&self, field: &DraftField) -> &DatasetEntry {
        self.overview.entry(&field.path).expect("a field is drafted from an entry")
    }

    /// The dimension that counts a field's samples, and its length.
    fn samples(&self, field: &DraftField) -> Option<(usize, usize)> {
        let at = field.places.iter().position(|it| matches!(it, Place::Sample | Place::Date(_)))?;
        Some((at, self.entry(field).shape[at]))
    }

    fn last_in_use(&self, all: usize) -> usize {
        self.rows.and_then(|rows| rows.within(all)).map_or(all, |it| it.end) - 1
    }

    /// Those of the last sample in use, or of the first file.
    fn values(&self, field: &DraftField) -> Vec<f64> {
        values(self.entry(field), self.samples(field).map(|(at, all)| (at, self.last_in_use(all))))
    }

    fn is_on_mesh(&self) -> bool {
        self.draft.axes.iter().any(|(_, clause)| clause.contains("(mesh"))
    }

    fn has_gaps(&self, field: &DraftField) -> bool {
        field.axes.iter().any(|it| Some(it.as_str()) != time(self.draft))
            && self.values(field).iter().any(|it| it.is_nan())
    }

    /// A dataset predicts the field of its name. One of the largest may have any name, and then
    /// predicts the field whose values are most like its own.
    fn predictions(&self, method: &Overview) -> Counterparts {
        let has_names = !matches!(method.store.format(), StoreFormat::Npy | StoreFormat::ZarrArray);
        let entries = method
            .entries
            .iter()
            .filter(|it| it.dataset.is_ok() && it.size() > 0 && can_be_written(it));
        let entries = entries.filter(|it| !["sample", "Points"].contains(&&*it.path)).collect_vec();
        let largest = entries.iter().map(|it| it.size()).max().unwrap_or(0);
        let mut found = Counterparts::new();
        for entry in entries {
            let sample = sample_dimension(entry, method.files.is_some());
            let is_namesake =
                |field: &DraftField| has_names && self.entry(field).name() == entry.name();
            let has_namesake = self.draft.fields().any(is_namesake);
            let fields = self.draft.fields().filter(|it| it.role != FieldRole::Map);
            let fields = fields
                .filter(|it| if has_namesake { is_namesake(it) } else { entry.size() == largest });
            let fitting = fields.filter_map(|it| {
                Some((it, counterpart((it, self.entry(it)), (entry, sample), self.is_on_mesh())?))
            });
            let mut lengths = self.draft.fields().filter_map(|it| Some(self.samples(it)?.1));
            let last = sample.map(|at| match entry.shape[at] {
                rows if lengths.any(|all| all == rows) => (at, self.last_in_use(rows)),
                rows => (at, rows - 1),
            });
            let own = values(entry, last);
            let rank = |field: &DraftField| {
                let truth = self.values(field);
                // The nodes and the cells of a mesh may have fields of one name.
                (
                    self.is_on_mesh() && self.entry(field).shape.first() != entry.shape.first(),
                    distance([own.clone(), truth]),
                )
            };
            let fitting = fitting.map(|(field, found)| (rank(field), field, found)).collect_vec();
            let best =
                fitting.iter().min_by(|a, b| a.0.0.cmp(&b.0.0).then(a.0.1.total_cmp(&b.0.1)));
            // A copy of an input is no prediction.
            let Some(path) = best.filter(|it| it.0.1 > 0.0).map(|it| it.1.path.clone()) else {
                continue;
            };
            for (_, field, counterpart) in fitting.into_iter().filter(|it| it.1.path == path) {
                if has_namesake || !found.contains_key(&field.name) {
                    found.insert(field.name.clone(), counterpart);
                }
            }
        }
        found
    }

    /// A forecast predicts the series of its name, or the only one.
    fn forecasts(&self, method: &Overview) -> Counterparts {
        let own = guess::of_any_file(method);
        let [forecasts, series] = [&own, self.draft]
            .map(|it| it.fields().filter(|it| date_of(it).is_some()).collect_vec());
        let is_only = forecasts.len() == 1 && series.len() == 1;
        let pairs = series
            .iter()
            .cartesian_product(&forecasts)
            .filter(|(a, b)| is_only || a.name == b.name);
        let found = pairs.filter_map(|(a, b)| {
            Some((a.name.clone(), Counterpart { layout: b.as_forecast.clone()?, shorter: None }))
        });
        found.collect()
    }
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

fn date_of(field: &DraftField) -> Option<usize> {
    field.places.iter().position(|place| matches!(place, Place::Date(_)))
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
