//! Holds the names that a file gives to its dimensions against a layout. On a square grid, only
//! they can tell that x and y are swapped.

use itertools::Itertools;
use lang::contract::{Axis, AxisId, Slot};
use store::{Dataset, Fault};

use super::locate::IDS;
use super::shape::Fit;

const SYNONYMS: [[&str; 2]; 2] = [["lat", "latitude"], ["lon", "longitude"]];

/// What a file may call an axis.
pub(super) fn names_of(axis: &Axis) -> impl Iterator<Item = &str> {
    let name = axis.name.as_str();
    let synonyms = SYNONYMS.into_iter().filter(move |pair| pair.contains(&name)).flatten();
    [name].into_iter().chain(synonyms).unique()
}

/// The axis that a dimension with this name must be.
pub(crate) fn axis_named(axes: &[Axis], name: &str) -> Option<AxisId> {
    let only = |is_it: &dyn Fn(&Axis) -> bool| axes.iter().positions(is_it).exactly_one().ok();
    // The schema's word on where an axis is recorded outweighs the axis's own name.
    let recorded = |axis: &Axis| {
        axis.dataset.as_ref().is_some_and(|path| path.rsplit('/').next() == Some(name))
    };
    only(&recorded)
        .or_else(|| only(&|axis| axis.name == name))
        .or_else(|| only(&|axis| names_of(axis).any(|own| own.eq_ignore_ascii_case(name))))
}

impl Fit<'_> {
    /// What a dimension's name says that it holds. Most names say nothing.
    fn meaning(&self, name: &str) -> Option<Slot> {
        axis_named(&self.schema.axes, name)
            .map(Slot::Axis)
            .or((name == IDS).then_some(Slot::Sample))
    }

    /// Whether a dimension with this name cannot be this slot.
    pub fn contradicts(&self, name: &str, slot: Slot) -> bool {
        if name.is_empty() {
            return false;
        }
        let meaning = match self.meaning(name) {
            Some(meaning) => Some(meaning),
            // Forecasts are often one sample for each `time`, over an axis of lead times.
            None if name == "time" && slot != Slot::Sample => self.schema.time().map(Slot::Axis),
            None => None,
        };
        match (meaning, slot) {
            (None, _) => false,
            // One index of another axis is a slice, such as the surface.
            (Some(meaning), Slot::Index(_)) => self.layout.slots.contains(&meaning),
            (Some(meaning), _) => meaning != slot,
        }
    }

    /// `spare` are the dimensions that the layout passes over.
    pub fn check_names(&self, dataset: &Dataset, spare: &[usize]) -> Result<(), Fault> {
        let kept = (0..dataset.shape.len()).filter(|dimension| !spare.contains(dimension));
        // The order of dimensions of length 1 makes no difference.
        let mut long = kept.zip(&self.layout.slots).filter(|(at, _)| dataset.shape[*at] > 1);
        if !long.any(|(at, &slot)| self.contradicts(&dataset.dimensions[at], slot)) {
            return Ok(());
        }
        let mut names =
            dataset.dimensions.iter().map(|name| if name.is_empty() { "?" } else { name });
        Err(format!(
            "`{}` has the shape ({}) and names its dimensions ({}), but the layout is {}",
            dataset.path,
            dataset.shape.iter().join(", "),
            names.join(", "),
            self.layout.show(&self.schema.axes)
        ))
    }
}
