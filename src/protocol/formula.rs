//! Writes a checked term in one spelling, whatever the names, units and layout of its source.
//!
//! It works on the term and never on the plan, so a better planner cannot change a digest.

use std::sync::Arc;

use itertools::Itertools;
use lang::contract::{
    AxisId, Condition, Extent, GridTable, MOST_AXES, Member, Pilot, Reduction, Schema, Term,
    TermKind, Weight,
};
use lang::stack::with_deep_stack;
use ndarray::ArrayD;

use crate::digest;

/// A longer part is written as its digest. Pilots of pilots could otherwise double at each step.
const LONGEST: usize = 2000;

const ROUND: &str = ", round the circle";

pub(super) struct TermFormulas<'a> {
    schema: &'a Schema,
    /// The formula of each of the contract's pilots.
    pub pilots: Vec<String>,
}

impl<'a> TermFormulas<'a> {
    pub fn new(schema: &'a Schema, pilots: &[Pilot]) -> Self {
        let mut formulas = Self { schema, pilots: vec![] };
        for pilot in pilots {
            let text = format!("pilot({}, {})", number(pilot.level), formulas.of(&pilot.of.term));
            formulas.pilots.push(text);
        }
        formulas
    }

    pub fn of(&self, term: &Term) -> String {
        with_deep_stack(|| self.write(term))
    }

    fn write(&self, term: &Term) -> String {
        let field = |id: usize| &self.schema.fields[id].name;
        let text = match &term.kind {
            TermKind::Number(value) if term.extent.points.is_empty() => number(value.value()),
            TermKind::Number(value) => {
                self.on_grid(&GridTable::scalar(value.value()), &term.extent)
            }
            TermKind::Table(table) => self.on_grid(table, &term.extent),
            TermKind::Waiting => "a dataset that is not yet read".to_owned(),
            TermKind::Pilot(index) => self.pilots[*index].clone(),
            TermKind::Answer(id) => field(*id).clone(),
            TermKind::Input(id) => format!("input({})", field(*id)),
            TermKind::Initial(id) => format!("initial({})", field(*id)),
            TermKind::Geometry(axis, part) => part.name(&self.schema.axes[*axis].name),
            TermKind::Member(a, Member { column, entry, .. }) => {
                format!("{}[{} = {entry:?}]", self.operand(a), column.to_lowercase())
            }
            TermKind::Unary(operator, a) => format!("{}({})", operator.name(), self.write(a)),
            TermKind::Binary(operator, a, b) => {
                format!("{} {} {}", self.operand(a), operator.sign(), self.operand(b))
            }
            TermKind::Where(condition, yes, no) => {
                format!("where({})", [condition, yes, no].map(|part| self.write(part)).join(", "))
            }
            TermKind::Select(a, pins) => {
                format!("{}{}", self.operand(a), self.selection(&a.extent, &term.extent, pins))
            }
            TermKind::Reduce(kind, a, over) => {
                let level = match kind {
                    Reduction::Quantile(level) => format!("[{}]", number(*level)),
                    _ => String::new(),
                };
                let how = match kind {
                    Reduction::Quantile(_)
                        if !self.schema.has_format_1_quantile
                            && !self.schema.mean_weights(over).is_empty() =>
                    {
                        ", as xarray weighs it"
                    }
                    _ if over.iter().any(|&axis| self.is_closed_by_itself(axis))
                        && matches!(kind, Reduction::Integral) =>
                    {
                        ROUND
                    }
                    _ => "",
                };
                format!("{}{level}({} over {}{how})", kind.name(), self.write(a), self.names(over))
            }
            TermKind::Derivative(a, axis) => {
                let how = if self.is_closed_by_itself(*axis) { ROUND } else { "" };
                format!("d({}, {}{how})", self.write(a), self.names(&[*axis]))
            }
            TermKind::Longest(a) => format!("longest({})", self.write(a)),
            TermKind::Window { how: kind, operand: a, frames, .. } => {
                let ends = self.selection(&a.extent, &term.extent, &[]);
                format!("{}({} over {frames} frames){ends}", kind.name(), self.write(a))
            }
            TermKind::First(a, otherwise) => {
                format!("first({}, else {})", self.write(a), self.write(otherwise))
            }
        };
        if text.len() > LONGEST { format!("formula({})", short_digest(&text)) } else { text }
    }

    /// A longitude that is periodic though its schema does not say so.
    fn is_closed_by_itself(&self, axis: AxisId) -> bool {
        let axis = &self.schema.axes[axis];
        axis.periodic && !axis.is_declared_periodic
    }

    fn operand(&self, term: &Term) -> String {
        match term.kind {
            TermKind::Binary(..) => format!("({})", self.write(term)),
            _ => self.write(term),
        }
    }

    /// Lists axes in the order of their names, so that the order of a schema's lines has no effect.
    pub fn names(&self, axes: &[AxisId]) -> String {
        axes.iter().map(|&axis| &self.schema.axes[axis].name).sorted().join(", ")
    }

    /// What a selection took away, going from one extent to the other.
    fn selection(&self, from: &Extent, to: &Extent, pins: &[(AxisId, usize)]) -> String {
        let mut parts = pins.iter().map(|&(axis, index)| self.points(axis, &[index])).collect_vec();
        for (&axis, points) in &to.points {
            if from.points.get(&axis) != Some(points) {
                parts.push(self.points(axis, points));
            }
        }
        parts.sort();
        for (word, before, after) in
            [("cells", &from.mask, &to.mask), ("region", &from.region, &to.region)]
        {
            if let Some(table) = after.as_ref().filter(|_| before != after) {
                parts.push(format!("{word} {}", self.table(&to.crop(table))));
            }
        }
        let is_new =
            |it: &&Condition| !from.conditions.iter().any(|old| Arc::ptr_eq(&old.term, &it.term));
        parts.extend(to.conditions.iter().filter(is_new).map(|it| self.write(&it.term)).sorted());
        if parts.is_empty() { String::new() } else { format!("[{}]", parts.join(", ")) }
    }

    /// Their coordinates are for the reader, and their indices make the text exact.
    fn points(&self, axis: AxisId, indices: &[usize]) -> String {
        let axis = &self.schema.axes[axis];
        let (Some(&first), Some(&last)) = (indices.first(), indices.last()) else {
            return format!("no {}", axis.name);
        };
        if axis.is_items() {
            return format!("every {}", axis.name);
        }
        let [from, to] = [first, last].map(|index| rounded(axis.points[index]));
        let which = match indices.len() {
            1 => return format!("{} = {from} (#{first})", axis.name),
            len if len == last - first + 1 => format!("#{first}-{last}"),
            len => format!("{len} points, {}", short_digest(indices.iter().join(" "))),
        };
        format!("{} = {from} to {to} ({which})", axis.name)
    }

    fn on_grid(&self, table: &GridTable, extent: &Extent) -> String {
        self.table(&extent.crop(table)) + &self.selection(&Extent::default(), extent, &[])
    }

    pub fn weight(&self, weight: &Weight) -> String {
        weight.term.as_ref().map_or_else(|| self.table(&weight.table), |term| self.of(term))
    }

    /// A mask by the cells that it keeps and any other table by its extremes, with a digest.
    pub fn table(&self, table: &GridTable) -> String {
        let axes = table.axes().collect_vec();
        let shape = (0..MOST_AXES).map(|axis| table.len_of(axis)).collect_vec();
        let values = ArrayD::from_shape_vec(shape, table.values().collect());
        let values = values.expect("a table has its own shape");
        let name = |axis: &usize| self.schema.axes.get(*axis).map(|axis| &axis.name);
        let by_name = (0..MOST_AXES).sorted_by_key(name).collect_vec();
        let fingerprint = fingerprint(values.view().permuted_axes(by_name).iter().copied());
        let about = if table.values().all(|value| value == 0.0 || value == 1.0) {
            format!("{} of {}", table.values().filter(|&value| value == 1.0).count(), values.len())
        } else {
            let least = table.values().fold(f64::INFINITY, f64::min);
            let most = table.values().fold(f64::NEG_INFINITY, f64::max);
            format!("{} to {}", rounded(least), rounded(most))
        };
        format!("table({}: {about}, {fingerprint})", self.names(&axes))
    }
}

/// The shortest text that reads back as the same number.
pub(super) fn number(value: f64) -> String {
    ryu::Buffer::new().format(value + 0.0).trim_end_matches(".0").to_owned()
}

/// A number to seven significant digits.
pub(super) fn rounded(value: f64) -> String {
    number(format!("{value:.6e}").parse().unwrap_or(value))
}

/// A digest of values to about ten digits, since `cos` and `exp` differ in their last one from
/// system to system.
pub(super) fn fingerprint(values: impl Iterator<Item = f64>) -> String {
    const DROPPED_BITS: u32 = 20;
    let coarse = |value: f64| match value.is_nan() {
        true => u64::MAX,
        false => ((value + 0.0).to_bits() + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS,
    };
    short_digest(values.flat_map(|value| coarse(value).to_le_bytes()).collect_vec())
}

fn short_digest(bytes: impl AsRef<[u8]>) -> String {
    digest::of_bytes(bytes)[..32].to_owned()
}
