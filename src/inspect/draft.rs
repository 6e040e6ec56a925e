//! Collects the clauses of a schema. Whatever a file calls its datasets, the text passes `check`.

use itertools::Itertools;
use lang::contract::Metric;

use super::overview::{DatasetEntry, one_line};
use crate::data::parse_unit;

/// Words that mean something else in a layout or an expression.
const RESERVED: [&str; 10] =
    ["and", "or", "not", "in", "sample", "component", "pi", "inf", "last", "else"];

pub(super) struct Draft {
    name: String,
    pub accuracy: Metric,
    taken: Vec<String>,
    axes: Vec<String>,
    fields: Vec<String>,
    /// The conditions under which a cell does not count.
    pub dropped: Vec<String>,
    /// The factors of the weight, each with the guess that it rests on.
    pub weight: Vec<(String, String)>,
    has_answer: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FieldRole {
    Field,
    Input,
    Map,
}

/// What one dimension of a dataset is written as.
#[derive(Clone, PartialEq)]
pub(super) enum Place {
    Sample,
    Axis(String),
    Index(usize),
    /// The components of a vector, by name.
    Component(Vec<String>),
    /// A series' dates or a forecast's starts, with the name of the time axis.
    Date(String),
    /// A forecast's leads or members, by the name of their slot. The truth has none.
    OfForecast(String),
}

impl Draft {
    pub fn new(name: &str, accuracy: Metric) -> Self {
        let name = identifier(name, "data");
        let (taken, axes, fields, dropped, weight) = Default::default();
        Self { name, accuracy, taken, axes, fields, dropped, weight, has_answer: false }
    }

    /// A name like this one that nothing else has.
    pub fn name(&mut self, wanted: &str) -> String {
        let mut name = identifier(wanted, "u");
        while self.taken.contains(&name) {
            name.push('_');
        }
        self.taken.push(name.clone());
        name
    }

    pub fn axis(&mut self, clause: String, comments: &[String]) {
        self.axes.extend(comments.iter().map(|text| comment(text)));
        self.axes.push(clause);
    }

    /// A comment above the next field.
    pub fn note(&mut self, text: &str) {
        self.fields.push(comment(text));
    }

    pub fn leave_out(&mut self, entry: &DatasetEntry, why: &str) {
        self.note(&format!("Left out: `{}`, {why}.", entry.template));
    }

    pub fn label(&mut self, attribute: &str) {
        let name = self.name(attribute);
        self.fields.push(format!("input {name} from attribute \"{attribute}\""));
    }

    pub fn list(&mut self, entry: &DatasetEntry, axis: &str) {
        let name = self.name(entry.name());
        self.note("A guess: these whole numbers are indices of nodes.");
        self.fields.push(format!("input {name}({axis}) from list \"{}\"", entry.template));
    }

    pub fn field(&mut self, role: FieldRole, name: &str, entry: &DatasetEntry, places: &[Place]) {
        self.field_at(role, name, entry, &entry.template, places);
    }

    /// The same, where the layout is to have another `path` for the dataset.
    pub fn field_at(
        &mut self,
        role: FieldRole,
        name: &str,
        entry: &DatasetEntry,
        path: &str,
        places: &[Place],
    ) {
        if !can_be_written(entry) {
            return self.leave_out(entry, "whose name cannot stand in a layout");
        }
        self.has_answer |= role == FieldRole::Field;
        let (mut axes, mut components, mut slots) = (vec![], String::new(), Vec::<String>::new());
        for place in places {
            slots.push(match place {
                Place::Sample => "sample".to_owned(),
                Place::Date(lead) => {
                    axes.insert(0, lead.as_str());
                    "date".to_owned()
                }
                Place::OfForecast(slot) => slot.clone(),
                Place::Index(index) => index.to_string(),
                Place::Axis(axis) => {
                    axes.push(axis.as_str());
                    axis.clone()
                }
                Place::Component(names) => {
                    components = format!(" components({})", names.join(", "));
                    "component".to_owned()
                }
            });
        }
        let keyword = match role {
            FieldRole::Field => "field",
            FieldRole::Input => "input",
            FieldRole::Map => "map",
        };
        let name = self.name(name);
        let axes = if axes.is_empty() { String::new() } else { format!("({})", axes.join(", ")) };
        let unit = unit(entry).map_or(String::new(), |unit| format!(": {unit}"));
        let has_samples = places.iter().any(|it| matches!(it, Place::Sample | Place::Date(_)));
        let is_shared = role == FieldRole::Map || entry.is_grouped() || has_samples;
        let is_of_forecast = |place: &Place| matches!(place, Place::OfForecast(_));
        if places.iter().any(is_of_forecast) {
            let own =
                slots.iter().map(|slot| if slot == "date" { "sample" } else { slot }).join(", ");
            self.note(&format!(
                "In its method: stored = {{ {name} = \"{}[{own}]\" }}",
                entry.template
            ));
            slots = slots
                .into_iter()
                .zip(places)
                .filter(|(_, it)| !is_of_forecast(it))
                .map(|(slot, _)| slot)
                .collect();
        }
        let prefix = if is_shared { "" } else { "{file}/" };
        let layout = format!("{prefix}{path}[{}]", slots.join(", "));
        self.fields.push(format!("{keyword} {name}{axes}{unit}{components} stored \"{layout}\""));
    }

    pub fn text(self) -> Option<String> {
        let mut last = vec![];
        if !self.dropped.is_empty() {
            last.push(format!("mask drop {}", self.dropped.join(" or ")));
        }
        if !self.weight.is_empty() {
            let (factors, guesses): (Vec<_>, Vec<_>) = self.weight.into_iter().unzip();
            last.push(comment(&format!("A guess: {}.", guesses.join("; "))));
            last.push(format!("weight {}", factors.join(" * ")));
        }
        last.push(format!("accuracy {}", self.accuracy.name()));
        let blocks = [self.axes, self.fields, last];
        let indented =
            |lines: &Vec<String>| lines.iter().map(|line| format!("  {line}\n")).join("");
        let body = blocks.iter().filter(|lines| !lines.is_empty()).map(indented).join("\n");
        self.has_answer.then(|| format!("schema {} {{\n{body}}}\n", self.name))
    }
}

fn comment(text: &str) -> String {
    format!("# {}", one_line(text))
}

fn identifier(text: &str, fallback: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = format!("{:.40}", words.format("_").to_string());
    match name.chars().next() {
        None => fallback.to_owned(),
        Some(first) if first.is_ascii_digit() => format!("{fallback}_{name}"),
        Some(_) if RESERVED.contains(&name.as_str()) => name + "_",
        Some(_) => name,
    }
}

/// Whether an entry's path can stand between the quotes of `stored`.
pub(super) fn can_be_written(entry: &DatasetEntry) -> bool {
    let has_inner_series = entry.template.matches('*').count() > entry.path.matches('*').count();
    is_plain_text(&entry.path) && !has_inner_series
}

pub(super) fn is_plain_text(text: &str) -> bool {
    one_line(text) == text
        && !text.is_empty()
        && text.trim() == text
        && !text.contains(['"', '\\', '[', '{', '}', '#'])
}

/// A dataset's unit as the language spells it.
pub(super) fn unit(entry: &DatasetEntry) -> Option<String> {
    let written = entry.dataset.as_ref().ok()?.unit.as_ref()?;
    let unit = parse_unit(written).filter(|unit| !unit.is_plain())?.to_string();
    // `%` can only stand alone.
    (unit == "%" || !unit.contains('%')).then_some(unit)
}
