//! A claim's footprint: the cells and frames of the predicted fields that its coordinate reads.
//!
//! The grid alone decides it. An event's footprint has every frame at which it could occur.

mod patch;

use itertools::Itertools;
use patch::Patch;

use crate::contract::{
    AxisId, Binary, Contract, FieldId, GridRegion, GridTable, Schema, Term, TermKind, truth,
};
use crate::stack::with_deep_stack;

/// A union of patches, each of one field. Masked cells are never in it.
pub struct Footprint<'a> {
    pub schema: &'a Schema,
    patches: Vec<(FieldId, Patch)>,
}

/// One field at one time. A field that has no time is one frame.
#[derive(Clone, Copy)]
pub struct Frame {
    pub field: FieldId,
    /// Its index on the time axis.
    pub index: Option<usize>,
    /// How many cells are in the footprint, and how many are not masked.
    pub inside: f64,
    pub cells: f64,
}

impl<'a> Footprint<'a> {
    pub fn of(schema: &'a Schema, contract: &Contract) -> Self {
        let mut footprint = Self { schema, patches: vec![] };
        with_deep_stack(|| footprint.add(&contract.coordinate.term, Patch::default()));
        footprint
    }

    /// Adds what it takes to know a term at the `wanted` points.
    fn add(&mut self, term: &Term, wanted: Patch) {
        if !term.reads_answer {
            return;
        }
        let axes = &self.schema.axes;
        let wanted = wanted.within(&term.extent, axes);
        let unless_zero =
            |table: &GridTable| wanted.clone().and(table.map(|value| truth(value != 0.0)));
        match &term.kind {
            TermKind::Answer(field) => {
                let patch = (*field, wanted);
                if !self.patches.contains(&patch) {
                    self.patches.push(patch);
                }
            }
            TermKind::Select(operand, pins) => {
                let pin =
                    |patch: Patch, &(id, index): &(AxisId, _)| patch.at(id, &axes[id], &[index]);
                self.add(operand, pins.iter().fold(wanted, pin));
            }
            TermKind::Derivative(operand, id) => {
                self.add(operand, wanted.stencil(*id, &axes[*id], &operand.extent));
            }
            TermKind::Window { operand, frames, .. } => {
                let time = self.schema.time().expect("a window has a time axis");
                let points = (frames - 1) * operand.frame_step(time) + 1;
                self.add(operand, wanted.reaching_back(time, &axes[time], points));
            }
            // A condition on the grid, or a window, selects as a region does.
            TermKind::Where(condition, yes, no) if let Some(holds) = condition.table() => {
                self.add(yes, unless_zero(&holds));
                self.add(no, unless_zero(&holds.map(|holds| 1.0 - holds)));
            }
            TermKind::Binary(Binary::Multiply, a, b)
                if let Some(window) = a.table().or(b.table()) =>
            {
                [a, b].into_iter().for_each(|factor| self.add(factor, unless_zero(&window)));
            }
            other => {
                for operand in other.operands() {
                    self.add(operand, wanted.clone());
                }
            }
        }
    }

    /// The predicted fields that it touches.
    pub fn fields(&self) -> Vec<FieldId> {
        self.patches.iter().map(|(field, _)| *field).sorted().dedup().collect()
    }

    pub(super) fn patches(&self, field: FieldId) -> impl Iterator<Item = &Patch> {
        self.patches.iter().filter(move |(of, _)| *of == field).map(|(_, patch)| patch)
    }

    /// 1 at its cells in a region of a field, and 0 at the others.
    pub fn over(&self, field: FieldId, region: &GridRegion) -> GridTable {
        union(self.patches(field), region)
    }

    /// Every predicted frame of every field.
    pub fn frames(&self) -> Vec<Frame> {
        self.schema.answers().flat_map(|(field, _)| self.frames_of(field)).collect()
    }

    /// Its share of the predicted cells.
    pub fn cell_share(&self) -> f64 {
        let frames = self.frames();
        let total = |count: fn(&Frame) -> f64| frames.iter().map(count).sum::<f64>();
        total(|frame| frame.inside) / total(|frame| frame.cells)
    }

    fn frames_of(&self, field: FieldId) -> Vec<Frame> {
        let (schema, axes) = (self.schema, &self.schema.fields[field].axes);
        let whole: GridRegion = std::array::from_fn(|axis| match axes.contains(&axis) {
            true => schema.axes[axis].predicted(),
            false => 0..1,
        });
        let unmasked = Patch::default().within(&schema.extent(axes.iter().copied()), &schema.axes);
        let frame = |index: Option<usize>, region: &GridRegion| Frame {
            field,
            index,
            inside: count(&self.patches(field).collect_vec(), region),
            cells: count(&[&unmasked], region),
        };
        let Some(time) = schema.time().filter(|time| axes.contains(time)) else {
            return vec![frame(None, &whole)];
        };
        let at = |index: usize| {
            let mut region = whole.clone();
            region[time] = index..index + 1;
            frame(Some(index), &region)
        };
        whole[time].clone().map(at).collect()
    }
}

fn union<'p>(patches: impl Iterator<Item = &'p Patch>, region: &GridRegion) -> GridTable {
    let tables = patches.filter_map(|patch| patch.over(region));
    tables.fold(GridTable::scalar(0.0), |union, table| union.zip(&table, f64::max))
}

/// How many points of a region lie in some patch. A large one is counted in halves.
fn count(patches: &[&Patch], region: &GridRegion) -> f64 {
    const LARGEST: usize = 1 << 21;
    let size = region.iter().map(|range| range.len()).fold(1, usize::saturating_mul);
    let Some(axis) = region.iter().position(|range| size > LARGEST && range.len() > 1) else {
        let table = union(patches.iter().copied(), region);
        return table.values().sum::<f64>() * (size / table.values().count()) as f64;
    };
    let middle = region[axis].start.midpoint(region[axis].end);
    let (mut first, mut second) = (region.clone(), region.clone());
    (first[axis].end, second[axis].start) = (middle, middle);
    count(patches, &first) + count(patches, &second)
}
