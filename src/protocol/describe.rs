//! Puts a study into the protocol's words. Paths, layouts and the order of things are left out.

use std::collections::BTreeMap;

use itertools::Itertools;
use lang::contract::{Axis, Contract, End, Guarantee, Interval, Object, Slot, Spacing, Standard};
use serde_json::{Value, json};

use super::formula::{TermFormulas, fingerprint, number, rounded};
use super::{Entries, Protocol, ProtocolPart};
use crate::data::Ids;
use crate::study::{
    Analysis, Bootstrap, Comparisons, Frontier, Method, Outline, Role, Samples, Spread, Study,
};

/// Stands for what only the validation references can tell.
const UNRESOLVED: &str = "left to a new pilot";

impl Protocol {
    pub fn of(study: &Study) -> Self {
        let mut protocol = Self::of_settings(study.bootstrap, &study.methods, &study.comparisons);
        for object in study.objects() {
            protocol.add_object(object);
        }
        for subject in &study.subjects {
            protocol.add_samples(&subject.object, &subject.reference.ids, &subject.samples);
        }
        protocol
    }

    /// What is known without the data. Whatever is not is taken from `frozen`.
    pub fn of_outline(outline: &Outline, frozen: &Protocol) -> Self {
        let mut protocol =
            Self::of_settings(outline.bootstrap, &outline.methods, &outline.comparisons);
        for (object, listed) in outline.objects.iter().zip(&outline.samples) {
            protocol.add_object(object);
            if let Some((ids, samples)) = listed {
                protocol.add_samples(object, ids, samples);
            }
        }
        let object = |name: &str| outline.objects.iter().find(|object| object.name == name);
        let waits = |name: &str| object(name).is_some_and(|object| !object.waits_for.is_empty());
        for (section, entries) in &frozen.0 {
            let is_known = protocol.0.contains_key(section);
            let is_unknown = match section {
                ProtocolPart::Samples(name) => !is_known && object(name).is_some(),
                ProtocolPart::Object(name) | ProtocolPart::Contract(name, _) => {
                    is_known && waits(name)
                }
                _ => false,
            };
            if is_unknown {
                protocol.0.insert(section.clone(), entries.clone());
            }
        }
        protocol
    }

    fn of_settings(bootstrap: Bootstrap, methods: &[Method], comparisons: &Comparisons) -> Self {
        let word = |value: Value| value.as_str().unwrap_or_default().to_owned();
        let settings = vec![
            entry("draws", bootstrap.draws),
            entry("seed", bootstrap.seed),
            entry("resample", word(json!(bootstrap.resample()))),
            entry("inference", word(json!(bootstrap.inference()))),
        ];
        let mut parts = BTreeMap::from([
            (ProtocolPart::Bootstrap, settings),
            (ProtocolPart::Analysis, analysis(&comparisons.analysis)),
        ]);
        for entered in methods {
            parts.insert(ProtocolPart::Method(entered.name.clone()), method(entered));
        }
        for board in &comparisons.boards {
            let mut entries = vec![
                entry("methods", names(board.methods.iter().map(|&index| &methods[index].name))),
                entry("objects", names(board.objects.iter())),
            ];
            entries.extend(board.claims.iter().map(|claims| entry("claims", names(claims.iter()))));
            entries.extend(board.is_headline.then(|| entry("headline", true)));
            parts.insert(ProtocolPart::Leaderboard(board.name.clone()), entries);
        }
        for contrast in &comparisons.contrasts {
            let [first, second] = contrast.methods.map(|index| &methods[index].name);
            let name = format!("`{first}` minus `{second}` on `{}`", contrast.leaderboard);
            let bands = [("q_band", contrast.q_band), ("least_s", contrast.least_s)];
            let bands = bands.map(|(key, band)| entry(key, number(band)));
            parts.insert(ProtocolPart::Contrast(name), bands.to_vec());
        }
        Self(parts)
    }

    pub fn digest_of(object: &Object) -> String {
        let mut protocol = Self::default();
        protocol.add_object(object);
        let entries = protocol.0.values().flatten();
        crate::digest::of_bytes(entries.map(|(key, value)| format!("{key} = {value}\n")).join(""))
    }

    fn add_object(&mut self, object: &Object) {
        // Nothing is read of an object that is set aside, not even its grid.
        let is_judged = object.applicable().next().is_some() && object.waits_for.is_empty();
        let grid = if is_judged { schema(object) } else { vec![] };
        self.0.insert(ProtocolPart::Object(object.name.clone()), grid);
        for contract in &object.contracts {
            let section = ProtocolPart::Contract(object.name.clone(), contract.claim.clone());
            let mut entries = statement(contract);
            if is_judged && contract.not_applicable.is_none() {
                entries.extend(meaning(object, contract));
            }
            self.0.insert(section, entries);
        }
    }

    fn add_samples(&mut self, object: &Object, ids: &Ids, samples: &Samples) {
        let strata = object
            .applicable()
            .filter_map(|contract| Some((contract.stratum()?, samples.strata(contract))))
            .unique_by(|(column, _)| column.clone())
            .sorted_by_key(|(column, _)| column.clone())
            .collect_vec();
        let inputs = samples.inputs.iter().map(|(&id, it)| (&object.schema.fields[id].name, it));
        let inputs: BTreeMap<_, _> = inputs.collect();
        let compared = object.members().into_iter().map(|member| member.column.to_lowercase());
        let compared = compared.sorted().dedup().collect_vec();
        let by_role =
            Role::ALL.map(|role| samples.of(role).iter().map(move |&sample| (role, sample)));
        let mut entries = vec![];
        for (role, sample) in by_role.into_iter().kmerge_by(|a, b| a.1.position < b.1.position) {
            let (id, group) = (&ids[sample.position], &samples.groups[sample.group]);
            let mut text = role.name().to_owned();
            if group != id {
                text += &format!(", group `{group}`");
            }
            // Only the judged roles are divided into strata.
            for (column, strata) in strata.iter().filter(|_| role.is_judged()) {
                text += &format!(", {column} `{}`", strata.names[strata.of_group[sample.group]]);
            }
            for (name, numbers) in inputs.iter().filter(|_| role != Role::Fit) {
                text += &format!(", {name} {}", number(numbers[sample.position]));
            }
            for column in compared.iter().filter(|_| role != Role::Fit) {
                text += &format!(
                    ", {column} `{}`",
                    samples.entry(sample.position, column).unwrap_or("")
                );
            }
            text.extend(samples.shifts_of(&sample).map(|shift| format!(", shifted as `{shift}`")));
            text.extend(samples.stated_block(sample.group).map(|block| format!(", {block}")));
            entries.push((id.clone(), text));
        }
        entries.sort_by(|(a, _), (b, _)| natord::compare(a, b).then(a.cmp(b)));
        self.0.insert(ProtocolPart::Samples(object.name.clone()), entries);
    }
}

fn entry(key: impl ToString, value: impl ToString) -> (String, String) {
    (key.to_string(), value.to_string())
}

fn names<'a>(names: impl Iterator<Item = &'a String>) -> String {
    names.sorted().map(|name| format!("`{name}`")).join(", ")
}

fn analysis(analysis: &Analysis) -> Entries {
    let levels = analysis.levels.iter().map(|level| number(level.0.value()));
    let frontier = |Frontier(caps): &Frontier| {
        caps.iter().map(|(part, &cap)| format!("{part} {}", number(cap))).join(", ")
    };
    vec![
        entry("q_band", number(analysis.q_band.0)),
        entry("least_s", number(analysis.least_s.0)),
        entry("boundary_shift", number(analysis.boundary_shift.0)),
        entry("levels", levels.sorted().join(", ")),
        entry("budgets", analysis.budgets.iter().map(frontier).sorted().join("; ")),
        entry("widening", number(analysis.widening.0)),
    ]
}

fn method(method: &Method) -> Entries {
    // The bootstrap pairs seeds by their position, so their order counts.
    let seeds = method.seeds.iter().flatten().join(", ");
    let mut entries = vec![
        entry("seeds", if seeds.is_empty() { "none" } else { &seeds }),
        entry("objects", names(method.objects.iter())),
    ];
    entries.extend(method.spread.map(|spread| match spread {
        Spread::Ensemble { members: Some(members) } => {
            entry("native", format!("ensemble of {members}"))
        }
        Spread::Ensemble { members: None } => {
            entry("native", "ensemble, with its mean as the estimate")
        }
        Spread::Interval => entry("native", "interval"),
    }));
    entries.extend(method.is_secondary.then(|| entry("secondary", true)));
    entries
        .extend(method.budget.declared().map(|(part, cost)| entry(format!("budget.{part}"), cost)));
    entries
}

fn schema(object: &Object) -> Entries {
    let (schema, accuracy) = (&object.schema, &object.accuracy);
    let formulas = TermFormulas::new(schema, &[]);
    let axes = schema.axes.iter();
    let mut entries =
        axes.map(|axis| entry(format!("axis.{}", axis.name), grid(axis))).collect_vec();
    for field in &schema.fields {
        let kind = if field.is_input { "input" } else { "predicted" };
        let mut text =
            format!("{kind} over ({}), unit {}", formulas.names(&field.axes), field.unit);
        // Another channel is another quantity. Index 0 is also how an axis of length 1 is passed.
        for slot in &field.layout.slots {
            if let Slot::Index(channel @ 1..) = slot {
                text += &format!(", channel {channel}");
            }
        }
        for (_, part) in &field.layout.looked_up {
            text += &format!(", by {}", part.name());
        }
        entries.push(entry(format!("field.{}", field.name), text));
    }
    entries.sort();
    if let Some(mask) = &schema.mask {
        entries.push(entry("mask", formulas.table(mask)));
    }
    entries.extend(schema.sample_mask.iter().map(|mask| entry("mask", formulas.of(mask))));
    if let Some(weight) = &schema.weight {
        let (table, axes) = (formulas.weight(weight), formulas.names(&weight.axes));
        entries.push(entry("weight", format!("{table} over ({axes}), unit {}", weight.unit)));
    }
    for size in &schema.sizes {
        let text = format!("{}, unit {}", formulas.weight(size), size.unit);
        entries.push(entry(format!("size over ({})", formulas.names(&size.axes)), text));
    }
    if let Some(windows) = schema.windows {
        let count = windows.count.map_or("all".to_owned(), |count| count.to_string());
        let text = format!("first {}, every {}, count {count}", windows.first, windows.every);
        entries.push(entry("windows", text));
    }
    let weighted = if object.has_weighted_accuracy() { ", weighted" } else { "" };
    let compared = accuracy.of.iter().map(|term| formulas.of(term)).sorted().join(", ");
    entries.push(entry("accuracy", format!("{} of {compared}{weighted}", accuracy.metric.name())));
    entries
}

fn grid(axis: &Axis) -> String {
    let kind = match axis.spacing {
        Spacing::Cells(width) => format!("cells of {}", rounded(width)),
        Spacing::Nodes(_) => "nodes".to_owned(),
        Spacing::Uneven => "points".to_owned(),
        Spacing::Items => return format!("{}, unit {}", axis.items(), axis.unit),
    };
    let [from, to] = [0, axis.len() - 1].map(|index| rounded(axis.points[index]));
    let mut parts = vec![format!("{} {kind} from {from} to {to}", axis.len())];
    parts.push(format!("unit {}", axis.unit));
    parts.extend(axis.is_declared_periodic.then(|| "periodic".to_owned()));
    parts.extend(axis.is_time.then(|| format!("time with {} given", axis.given)));
    parts.push(fingerprint(axis.points.iter().copied()));
    parts.join(", ")
}

/// What a contract says in words.
fn statement(contract: &Contract) -> Entries {
    let mut entries = vec![];
    entries.extend(contract.sentence.iter().map(|sentence| entry("sentence", sentence)));
    if !contract.assumptions.is_empty() {
        entries.push(entry("assumptions", contract.assumptions.iter().sorted().join(" | ")));
    }
    entries.extend(contract.not_applicable.iter().map(|reason| entry("not_applicable", reason)));
    entries
}

/// What decides a contract's verdicts.
fn meaning(object: &Object, contract: &Contract) -> Entries {
    let formulas = TermFormulas::new(&object.schema, &contract.pilots);
    let mut entries = vec![
        entry("coordinate", formulas.of(&contract.coordinate.term)),
        entry("unit", &contract.coordinate.unit),
    ];
    let values = contract.pilots.iter().map(|pilot| pilot.value.map(number));
    let pilots = formulas.pilots.iter().zip(values).sorted().dedup();
    entries.extend(pilots.map(|(pilot, value)| entry(pilot, value.unwrap_or("unresolved".into()))));

    let [focal, gap, complements] = match &contract.sets {
        Some(sets) => {
            let named =
                sets.complements.iter().map(|(name, set)| format!("{name} {}", interval(set)));
            [interval(&sets.focal), number(sets.gap), named.sorted().join(", ")]
        }
        None => [UNRESOLVED; 3].map(str::to_owned),
    };
    let stratum = contract.stratum().map(|column| format!("by {column}"));
    entries.extend([
        entry("focal", focal),
        entry("gap", gap),
        entry("complements", complements),
        entry("stratum", stratum.as_deref().unwrap_or("lineage")),
        entry(
            "evidence",
            contract.standards.iter().map(|each| standard(each, &formulas)).join("; "),
        ),
    ]);
    entries
}

/// A standard's name with its checked scale and weight. The written ones count too, since they name
/// a leaderboard.
fn standard(standard: &Standard, formulas: &TermFormulas) -> String {
    let mut standard = standard.clone();
    if let Guarantee::Conformal(conformal) = &mut standard.guarantee {
        for option in conformal.scale.iter_mut().chain(&mut conformal.reweight) {
            option.text = format!("{} meaning {}", option.text, formulas.of(&option.term));
        }
    }
    standard.to_string()
}

fn interval(set: &Interval) -> String {
    let end = |end: &End| End { at: number(end.at), closed: end.closed && end.at.is_finite() };
    Interval { lower: end(&set.lower), upper: end(&set.upper) }.to_string()
}
