//! Collects the clauses of a schema. Whatever a file calls its datasets, the text passes `check`.

use itertools::Itertools;
use lang::contract::Metric;

use super::overview::{DatasetEntry, one_line};
use crate::data::parse_unit;

/// Words that mean something else in a layout or an expression.
const RESERVED: [&str; 10] =
    ["and", "or", "not", "in", "sample", "component", "pi", "inf", "last", "else"];

pub(super) struct Draft {
    pub name: String,
    pub accuracy: Metric,
    taken: Vec<String>,
    /// Each one's comments, and its clause.
    pub axes: Vec<(Vec<String>, String)>,
    pub lines: Vec<Line>,
    /// The conditions under which a cell does not count.
    pub dropped: Vec<String>,
    /// The factors of the weight, each with the guess that it rests on.
    pub weight: Vec<(String, String)>,
}

/// What stands between the axes and the last clauses.
pub(super) enum Line {
    Text(String),
    /// A comment on what is predicted.
    RoleNote(String),
    Field(DraftField),
}

pub(super) struct DraftField {
    pub role: FieldRole,
    pub name: String,
    pub axes: Vec<String>,
    /// The path of its entry, and what each of that one's dimensions is.
    pub path: String,
    pub places: Vec<Place>,
    pub layout: String,
    /// Its layout for a method, if the file is a forecast.
    pub as_forecast: Option<String>,
    /// The clause, after its keyword.
    clause: String,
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
        let (taken, axes, lines, dropped, weight) = Default::default();
        Self { name, accuracy, taken, axes, lines, dropped, weight }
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
        self.axes.push((comments.to_vec(), clause));
    }

    /// A comment above the next field.
    pub fn note(&mut self, text: &str) {
        self.lines.push(Line::Text(comment(text)));
    }

    pub fn role_note(&mut self, text: &str) {
        self.lines.push(Line::RoleNote(text.to_owned()));
    }

    pub fn fields(&self) -> impl Iterator<Item = &DraftField> {
        self.lines
            .iter()
            .filter_map(|line| if let Line::Field(field) = line { Some(field) } else { None })
    }

    pub fn leave_out(&mut self, entry: &DatasetEntry, why: &str) {
        self.note(&format!("Left out: `{}`, {why}.", entry.template));
    }

    pub fn label(&mut self, attribute: &str) {
        let name = self.name(attribute);
        self.lines.push(Line::Text(format!("input {name} from attribute \"{attribute}\"")));
    }

    pub fn list(&mut self, entry: &DatasetEntry, axis: &str) {
        let name = self.name(entry.name());
        self.note("A guess: these whole numbers are indices of nodes.");
        self.lines
            .push(Line::Text(format!("input {name}({axis}) from list \"{}\"", entry.template)));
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
        let name = self.name(name);
        let listed = if axes.is_empty() { String::new() } else { format!("({})", axes.join(", ")) };
        let unit = unit(entry).map_or(String::new(), |unit| format!(": {unit}"));
        let has_samples = places.iter().any(|it| matches!(it, Place::Sample | Place::Date(_)));
        let is_shared = role == FieldRole::Map || entry.is_grouped() || has_samples;
        let is_of_forecast = |place: &Place| matches!(place, Place::OfForecast(_));
        let as_forecast = places.iter().any(is_of_forecast).then(|| {
            let own =
                slots.iter().map(|slot| if slot == "date" { "sample" } else { slot }).join(", ");
            format!("{}[{own}]", entry.template)
        });
        if let Some(layout) = &as_forecast {
            self.note(&format!("In its method: stored = {{ {name} = \"{layout}\" }}"));
            slots = slots
                .into_iter()
                .zip(places)
                .filter(|(_, it)| !is_of_forecast(it))
                .map(|(slot, _)| slot)
                .collect();
        }
        let prefix = if is_shared { "" } else { "{file}/" };
        let layout = format!("{prefix}{path}[{}]", slots.join(", "));
        let clause = format!("{name}{listed}{unit}{components} stored \"{layout}\"");
        let (axes, path, places) =
            (axes.into_iter().map_into().collect(), entry.path.clone(), places.to_vec());
        self.lines.push(Line::Field(DraftField {
            role,
            name,
            axes,
            path,
            places,
            layout,
            as_forecast,
            clause,
        }));
    }

    pub fn text(self) -> Option<String> {
        let has_answer = self.fields().any(|field| field.role == FieldRole::Field);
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
        let axes = self.axes.into_iter().flat_map(|(comments, clause)| {
            comments.into_iter().map(|it| comment(&it)).chain([clause])
        });
        let fields = self.lines.into_iter().map(|line| match line {
            Line::Text(text) => text,
            Line::RoleNote(text) => comment(&text),
            Line::Field(DraftField { role: FieldRole::Field, clause, .. }) => {
                format!("field {clause}")
            }
            Line::Field(DraftField { role: FieldRole::Input, clause, .. }) => {
                format!("input {clause}")
            }
            Line::Field(DraftField { clause, .. }) => format!("map {clause}"),
        });
        let blocks = [axes.collect(), fields.collect(), last];
        let indented =
            |lines: &Vec<String>| lines.iter().map(|line| format!("  {line}\n")).join("");
        let body = blocks.iter().filter(|lines| !lines.is_empty()).map(indented).join("\n");
        has_answer.then(|| format!("schema {} {{\n{body}}}\n", self.name))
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
