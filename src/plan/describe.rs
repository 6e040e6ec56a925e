//! The plan for people: which cells, frames and sets each claim will use.

use std::collections::HashMap;
use std::fmt::Write;

use itertools::Itertools;

use super::{Fold, NodeId, Op, Origin, Pick, Plan};
use crate::contract::{Axis, AxisId, Binary, Contract, Object, Schema, Spacing, Unary};
use crate::diagnostic::{count, decimal, listing, printable};

pub(crate) fn describe(object: &Object) -> String {
    let mut text = format!("object {}\n", object.name);
    let schema = &object.schema;
    for axis in &schema.axes {
        line(&mut text, 1, if axis.is_time { "time" } else { "axis" }, describe_axis(axis));
    }
    for field in &schema.fields {
        let place =
            field.label.as_ref().map_or(field.layout.show(&schema.axes), ToString::to_string);
        let unit =
            if field.unit.is_plain() { String::new() } else { format!(" in {}", field.unit) };
        line(
            &mut text,
            1,
            if field.is_input { "input" } else { "field" },
            format!("{}{unit} from {place}", field.name),
        );
    }
    line(&mut text, 1, "accuracy", object.accuracy.metric.name());
    if !object.waits_for.is_empty() {
        line(&mut text, 1, "waits for", listing(&object.waits_for));
    }
    for contract in &object.contracts {
        let _ = writeln!(text, "\n  claim {}", contract.claim);
        describe_contract(&mut text, object, contract);
    }
    printable(&text)
}

fn line(text: &mut String, depth: usize, label: &str, value: impl std::fmt::Display) {
    let _ = writeln!(text, "{}{label:<10} {value}", "  ".repeat(depth));
}

fn describe_axis(axis: &Axis) -> String {
    let Some(last) = axis.len().checked_sub(1) else {
        return format!("{}: read from the reference", axis.name);
    };
    let kind = match axis.spacing {
        Spacing::Cells(_) => "cell",
        Spacing::Nodes(_) => "node",
        Spacing::Uneven => "point",
    };
    let remarks = [
        axis.periodic.then(|| "periodic".to_owned()),
        (axis.stride > 1).then(|| format!("stride {}", axis.stride)),
        (axis.given > 0).then(|| format!("{} given", axis.given)),
    ];
    let whole = format!(
        "{}: {} from {} to {}",
        axis.name,
        count(axis.len(), kind),
        axis.show(0),
        axis.show(last)
    );
    [whole].into_iter().chain(remarks.into_iter().flatten()).join(", ")
}

fn describe_contract(text: &mut String, object: &Object, contract: &Contract) {
    if let Some(reason) = &contract.not_applicable {
        return line(text, 2, "skipped", format!("not applicable: {reason}"));
    }
    let unit = &contract.coordinate.unit;
    if object.waits_for.is_empty() {
        let plan = Plan::of_coordinates(&object.schema, [(contract, &contract.coordinate.term)]);
        let (steps, formula) = Formula::write(&plan, &object.schema, plan.coordinates[0]);
        steps.into_iter().for_each(|step| line(text, 2, "let", step));
        line(
            text,
            2,
            "coordinate",
            if unit.is_plain() { formula } else { format!("{formula}  [{unit}]") },
        );
    }
    let (written, level) = (&contract.written, &contract.level);
    match &contract.sets {
        Some(sets) => {
            line(text, 2, "supported", sets.focal.show(unit));
            sets.complements.iter().for_each(|(name, set)| {
                line(text, 2, "refuted", format!("{name} = {}", set.show(unit)))
            });
        }
        None => {
            let gap = written
                .gap
                .as_ref()
                .map_or(String::new(), |gap| format!(", gap {}", gap.span.quote()));
            line(text, 2, "supported", format!("{}{gap}", written.focal.span.quote()));
            for (name, set) in written.complements.iter().flatten() {
                line(
                    text,
                    2,
                    "refuted",
                    [name]
                        .into_iter()
                        .chain(set.as_ref().map(|set| &set.span))
                        .map(|span| span.quote())
                        .join(" = "),
                );
            }
        }
    }
    let stratum = contract
        .stratum
        .as_ref()
        .map_or("the lineage".to_owned(), |(column, _)| format!("each `{column}`"));
    line(
        text,
        2,
        "evidence",
        format!(
            "conformal {level}, needs {} in {stratum}",
            count(level.groups_needed(), "calibration group")
        ),
    );
}

/// Writes a node as a formula, naming each part that is used twice.
struct Formula<'a> {
    plan: &'a Plan,
    schema: &'a Schema,
    /// Each node's text, and whether it needs parentheses as an operand.
    written: HashMap<NodeId, (String, bool)>,
}

impl Formula<'_> {
    fn write(plan: &Plan, schema: &Schema, root: NodeId) -> (Vec<String>, String) {
        let mut uses = vec![0; root + 1];
        uses[root] = 1;
        for id in (0..=root).rev() {
            if uses[id] > 0 {
                plan.nodes[id].op.operands().into_iter().for_each(|operand| uses[operand] += 1);
            }
        }
        let mut formula = Formula { plan, schema, written: HashMap::new() };
        let mut steps = vec![];
        for id in (0..=root).filter(|&id| uses[id] > 0) {
            let mut written = formula.node(id);
            if id != root && written.0.len() > if uses[id] > 1 { 16 } else { 72 } {
                let name = format!("v{}", steps.len() + 1);
                steps.push(format!("{name} = {}", written.0));
                written = (name, false);
            }
            formula.written.insert(id, written);
        }
        (steps, formula.text(root).to_owned())
    }

    fn text(&self, node: NodeId) -> &str {
        &self.written[&node].0
    }

    fn operand(&self, node: NodeId) -> String {
        let (text, compound) = &self.written[&node];
        if *compound { format!("({text})") } else { text.clone() }
    }

    fn node(&self, id: NodeId) -> (String, bool) {
        let node = &self.plan.nodes[id];
        let names = |axes: &mut dyn Iterator<Item = AxisId>| {
            axes.map(|axis| &self.schema.axes[axis].name).join(", ")
        };
        let text = match &node.op {
            Op::Number { value } => decimal(value.0),
            Op::Pilot { text } => text.clone(),
            Op::Table { values } => {
                let over = names(&mut node.shape.iter().map(|&(axis, _)| axis));
                let ones = values.iter().filter(|value| value.0 == 1.0).count();
                match values.iter().map(|value| value.0).minmax().into_option() {
                    _ if values.iter().all(|value| value.0 == 0.0 || value.0 == 1.0) => {
                        format!("mask({over}: {ones} of {})", values.len())
                    }
                    Some((low, high)) => {
                        format!("table({over}: {} to {})", decimal(low), decimal(high))
                    }
                    None => format!("table({over})"),
                }
            }
            Op::Read { origin, field, at } => {
                let prefix = if *origin == Origin::Input { "input " } else { "" };
                format!("{prefix}{}{}", self.plan.fields[*field].name, self.picks(at))
            }
            Op::Take { of, at } => format!("{}{}", self.operand(*of), self.picks(at)),
            Op::Unary { operator: Unary::Negate, of } => {
                return (format!("-{}", self.operand(*of)), true);
            }
            Op::Unary { operator: Unary::Square, of } => format!("{}^2", self.operand(*of)),
            Op::Unary { operator, of } => {
                format!("{}({})", format!("{operator:?}").to_lowercase(), self.text(*of))
            }
            Op::Binary { operator, left, right } => {
                return (
                    format!("{} {} {}", self.operand(*left), sign(*operator), self.operand(*right)),
                    true,
                );
            }
            Op::Where { condition, yes, no } => {
                format!("where({}, {}, {})", self.text(*condition), self.text(*yes), self.text(*no))
            }
            Op::Reduce { of, over, .. } if over.is_empty() => return self.written[of].clone(),
            Op::Reduce { fold, of, over, .. } => {
                let name = match fold {
                    Fold::Sum => "sum",
                    Fold::Min => "min",
                    Fold::Max => "max",
                };
                format!("{name}({} over {})", self.text(*of), names(&mut over.iter().copied()))
            }
            Op::Quantile { of, weights, over, level } => {
                let weights = weights.map_or(String::new(), |weights| {
                    format!(" weighted by {}", self.text(weights))
                });
                format!(
                    "quantile({}, {}{weights} over {})",
                    self.text(*of),
                    decimal(level.0),
                    names(&mut over.iter().copied())
                )
            }
        };
        (text, false)
    }

    /// Indices as NumPy slices, so `x 16:24` is 16 to 23.
    fn picks(&self, at: &[(AxisId, Pick)]) -> String {
        let slices = |pick: &Pick| {
            let runs = pick.indices().chunk_by(|a, b| a + 1 == *b).map(|run| match pick {
                Pick::Point(index) => index.to_string(),
                Pick::Points(_) => format!("{}:{}", run[0], run[0] + run.len()),
            });
            match runs.collect_vec() {
                runs if runs.len() > 4 => format!(
                    "{} from {} to {}",
                    count(pick.indices().len(), "point"),
                    runs[0],
                    runs[runs.len() - 1]
                ),
                runs => runs.join("+"),
            }
        };
        let picks = at
            .iter()
            .map(|(axis, pick)| format!("{} {}", self.schema.axes[*axis].name, slices(pick)))
            .join(", ");
        if at.is_empty() { picks } else { format!("[{picks}]") }
    }
}

fn sign(operator: Binary) -> &'static str {
    match operator {
        Binary::Add => "+",
        Binary::Subtract => "-",
        Binary::Multiply => "*",
        Binary::Divide => "/",
        Binary::Power => "^",
        Binary::Less => "<",
        Binary::LessOrEqual => "<=",
        Binary::Equal => "==",
        Binary::NotEqual => "!=",
        Binary::And => "and",
        Binary::Or => "or",
    }
}
