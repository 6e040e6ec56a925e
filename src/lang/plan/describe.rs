//! The plan for people: which cells, frames and sets each claim will use.

use std::fmt::{Display, Write};
use std::sync::Arc;

use common::diagnostic::{count, decimal, listing, printable};
use itertools::Itertools;

use super::formula::{Formulas, axis_names, pilot_name, table};
use crate::contract::{
    Axis, Bound, Conformal, Contract, End, Field, GridTable, Interval, Object, Pilot, Schema,
    Spacing, Standard, TermKind, Unit, Windows, WrittenInterval,
};

pub fn describe(object: &Object) -> String {
    let mut page = Description { text: format!("object {}\n", object.name), indent: "  " };
    page.schema(object);
    page.accuracy(object);
    if !object.waits_for.is_empty() {
        page.line("waits for", listing(&object.waits_for));
    }
    page.indent = "    ";
    for contract in &object.contracts {
        page.contract(object, contract);
    }
    printable(&page.text)
}

struct Description {
    text: String,
    indent: &'static str,
}

impl Description {
    fn line(&mut self, label: &str, value: impl Display) {
        let _ = writeln!(self.text, "{}{label:<10} {value}", self.indent);
    }

    fn schema(&mut self, Object { schema, waits_for, .. }: &Object) {
        for axis in &schema.axes {
            self.line(if axis.is_time { "time" } else { "axis" }, describe_axis(axis));
        }
        if let Some(windows) = schema.windows {
            self.line("windows", describe_windows(windows));
        }
        for field in &schema.fields {
            let label = if field.is_input { "input" } else { "field" };
            self.line(label, describe_field(schema, field));
        }
        if let Some(mask) = &schema.mask {
            self.line("mask", format!("keeps {}", points_kept(schema, mask)));
        }
        let formula = |page: &mut Self, term| {
            if !waits_for.is_empty() {
                return "from the sample".to_owned();
            }
            let formulas = Formulas::new(schema, &[], &[term]);
            formulas.steps.iter().for_each(|step| page.line("let", step));
            formulas.of(term).unwrap_or_default().to_owned()
        };
        if let Some(mask) = &schema.sample_mask {
            let mask = formula(self, mask);
            self.line("mask", format!("keeps {mask}"));
        }
        let sizes = schema.sizes.iter().map(|size| ("size", size));
        for (label, weight) in sizes.chain(schema.weight.iter().map(|weight| ("weight", weight))) {
            let over = axis_names(schema, weight.axes.iter().copied());
            let values = if let Some(term) = &weight.term {
                formula(self, term)
            } else if let Some(size) =
                weight.table.uniform().filter(|_| schema.axes[weight.axes[0]].is_items())
            {
                format!("{} for each of {over}", decimal(size))
            } else if waits_for.is_empty() {
                table(&over, &weight.table.values().collect_vec())
            } else {
                format!("table({over})")
            };
            self.line(label, with_unit(&values, &weight.unit));
        }
    }

    fn accuracy(&mut self, object @ Object { schema, accuracy, waits_for, .. }: &Object) {
        let weighted = if object.has_weighted_accuracy() { "weighted " } else { "" };
        let metric = format!("{weighted}{}", accuracy.metric.name());
        let is_every_field = accuracy.of.len() == schema.answers().count()
            && accuracy.of.iter().all(|term| matches!(term.kind, TermKind::Answer(_)));
        let Some(term) = accuracy.of.first().filter(|_| !is_every_field) else {
            return self.line("accuracy", metric);
        };
        if !waits_for.is_empty() {
            return self.line("accuracy", format!("{metric} of an expression"));
        }
        let formulas = Formulas::new(schema, &[], &[term]);
        formulas.steps.iter().for_each(|step| self.line("let", step));
        let formula = formulas.of(term).unwrap_or_default();
        let region = term.extent.region.as_ref().map(|region| term.extent.crop(region));
        let region = region.map(|region| format!(", on {}", points_kept(schema, &region)));
        self.line("accuracy", format!("{metric} of {formula}{}", region.unwrap_or_default()));
    }

    fn contract(&mut self, object: &Object, contract: &Contract) {
        let _ = writeln!(self.text, "\n  claim {}", contract.claim);
        if let Some(reason) = &contract.not_applicable {
            return self.line("skipped", format!("not applicable: {reason}"));
        }
        let Contract { coordinate, pilots, standards, .. } = contract;
        let mut terms = vec![];
        // Whatever reads a field needs the grid, while thresholds need only their pilots.
        if object.waits_for.is_empty() {
            terms.push(&coordinate.term);
            terms.extend(
                standards
                    .iter()
                    .flat_map(|it| it.scale().into_iter().chain(it.reweight()))
                    .map(|it| &it.term),
            );
            terms.extend(pilots.iter().map(|pilot| &pilot.of.term));
        }
        terms.extend(contract.written.bounds().map(|bound| &bound.term));
        let formulas = Formulas::new(&object.schema, pilots, &terms);

        formulas.steps.iter().for_each(|step| self.line("let", step));
        if let Some(formula) = formulas.of(&coordinate.term) {
            self.line("coordinate", with_unit(formula, &coordinate.unit));
        }
        for (index, pilot) in pilots.iter().enumerate() {
            let meaning = describe_pilot(pilot, contract, &formulas);
            self.line("pilot", format!("{} = {meaning}", pilot_name(index)));
        }
        match &contract.sets {
            Some(sets) => {
                self.line("supported", sets.focal.show(&coordinate.unit));
                for (name, set) in &sets.complements {
                    self.line("refuted", format!("{name} = {}", set.show(&coordinate.unit)));
                }
            }
            None => self.piloted_sets(contract, &formulas),
        }
        for standard in standards {
            self.standard(contract, standard);
            for (label, option) in
                [("  scale", standard.scale()), ("  weight", standard.reweight())]
            {
                if let Some(option) = option
                    && let Some(formula) = formulas.of(&option.term)
                {
                    self.line(label, with_unit(formula, &option.unit));
                }
            }
            if let Some(members) = standard.joint().map(|name| object.joined_as(name)) {
                self.line("  joins", listing(members.iter().map(|member| &member.contract.claim)));
            }
        }
    }

    fn standard(&mut self, contract: &Contract, standard: &Standard) {
        let groups = count(standard.groups_needed(), "calibration group");
        let stratum = match contract.stratum() {
            Some(column) => format!("each `{column}`"),
            None => "the lineage".to_owned(),
        };
        let name = match standard.conformal() {
            Some(Conformal { level, scale: None, .. }) if !standard.is_unusual() => {
                format!("conformal {level}")
            }
            _ => standard.to_string(),
        };
        self.line("evidence", format!("{name}, needs {groups} in {stratum}"));
    }

    /// The sets as formulas of their pilots, in the coordinate's unit.
    fn piloted_sets(&mut self, contract: &Contract, formulas: &Formulas) {
        let written = &contract.written;
        let constant = |bound: &Bound| bound.term.number().map(|number| number.value());
        let is_finite = |bound: &Bound| constant(bound).is_none_or(f64::is_finite);
        let show = |bound: &Bound| match constant(bound) {
            Some(value) => contract.coordinate.unit.show(value),
            None => formulas.of(&bound.term).unwrap_or_default().to_owned(),
        };
        let end =
            |end: &End<Bound>| End { at: show(&end.at), closed: end.closed && is_finite(&end.at) };
        let interval = |WrittenInterval { ends, .. }: &WrittenInterval| Interval {
            lower: end(&ends.lower),
            upper: end(&ends.upper),
        };
        self.line("supported", interval(&written.focal));
        let gap = written.gap.as_ref().filter(|gap| constant(gap) != Some(0.0));
        if let Some(gap) = gap {
            self.line("gap", show(gap));
        }

        let Interval { lower, upper } = &written.focal.ends;
        let side = |name: &str| match (name, gap) {
            ("below", Some(_)) => format!("(-inf, {} - gap]", show(&lower.at)),
            ("below", None) => format!("(-inf, {})", show(&lower.at)),
            (_, Some(_)) => format!("[{} + gap, inf)", show(&upper.at)),
            (_, None) => format!("({}, inf)", show(&upper.at)),
        };
        for (name, end) in [("below", lower), ("above", upper)] {
            if written.complements.is_none() && is_finite(&end.at) {
                self.line("refuted", format!("{name} = {}", side(name)));
            }
        }
        for (name, set) in written.complements.iter().flatten() {
            let set =
                set.as_ref().map_or_else(|| side(name.text()), |set| interval(set).to_string());
            self.line("refuted", format!("{} = {set}", name.text()));
        }
    }
}

fn describe_axis(axis: &Axis) -> String {
    let Some(last) = axis.len().checked_sub(1) else {
        return format!("{}: read from the reference", axis.name);
    };
    let kind = match axis.spacing {
        Spacing::Cells(_) => "cell",
        Spacing::Nodes(_) => "node",
        Spacing::Uneven => "point",
        Spacing::Items => return format!("{}: {}", axis.name, axis.items()),
    };
    let points = count(axis.len(), kind);
    let whole = format!("{}: {points} from {} to {}", axis.name, axis.show(0), axis.show(last));
    // The period of nodes is one step more than their ends suggest.
    let periodic = axis.period().map(|period| match axis.spacing {
        Spacing::Nodes(_) => format!("periodic with period {}", axis.unit.show(period)),
        _ => "periodic".to_owned(),
    });
    let stride = (axis.stride > 1).then(|| format!("stride {}", axis.stride));
    let given = (axis.given > 0).then(|| format!("{} given", axis.given));
    [Some(whole), axis.is_longitude.then(|| "a longitude".to_owned()), periodic, stride, given]
        .into_iter()
        .flatten()
        .join(", ")
}

fn describe_windows(Windows { first, every, count: number }: Windows) -> String {
    let number = number.map_or("as many as fit".to_owned(), |number| number.to_string());
    format!("{number}, from stored frame {first}, {} apart", count(every, "frame"))
}

fn describe_field(schema: &Schema, field: &Field) -> String {
    let unit = if field.unit.is_plain() { String::new() } else { format!(" in {}", field.unit) };
    let place = field.label.as_ref().map_or(field.layout.show(&schema.axes), ToString::to_string);
    let place = field.layout.file.iter().fold(place, |place, file| format!("{place} in {file}"));
    format!("{}{unit} from {place}", field.name)
}

fn describe_pilot(pilot: &Pilot, contract: &Contract, formulas: &Formulas) -> String {
    let of = match formulas.of(&pilot.of.term) {
        _ if Arc::ptr_eq(&pilot.of.term, &contract.coordinate.term) => "the coordinate".to_owned(),
        Some(formula) => with_unit(formula, &pilot.of.unit),
        None => format!("`{}`", pilot.of.span.quote()),
    };
    format!("{}% quantile of {of}", decimal(pilot.level * 100.0))
}

fn points_kept(schema: &Schema, mask: &GridTable) -> String {
    let kept = mask.values().filter(|&value| value == 1.0).count();
    let all = count(mask.values().count(), "point");
    format!("{kept} of {all} over {}", axis_names(schema, mask.axes()))
}

fn with_unit(formula: &str, unit: &Unit) -> String {
    if unit.is_plain() { formula.to_owned() } else { format!("{formula}  [{unit}]") }
}
