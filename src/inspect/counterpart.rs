//! Whether a dataset of a method could predict a field of the reference, and how well it does.

use itertools::Itertools;
use store::Indices;

use super::draft::{DraftField, Place};
use super::overview::DatasetEntry;

/// No more of a sample is read to compare it.
pub(super) const MOST_VALUES: usize = 1 << 22;

pub(super) struct Counterpart {
    pub layout: String,
    /// The axis along which it is shorter than the field, and by how much.
    pub shorter: Option<(String, usize)>,
}

/// The dimension that counts a dataset's samples, unless each has its own file or group.
pub(super) fn sample_dimension(entry: &DatasetEntry, is_one_of_many: bool) -> Option<usize> {
    let named = entry.dimensions().iter().position(|name| name == "sample");
    named.or(Some(0)).filter(|_| !(is_one_of_many || entry.is_grouped() || entry.shape.is_empty()))
}

/// Dimensions are paired by their names, else by their places, else by their lengths. The `truth` is
/// the field's dataset, and on a mesh its length may be another sample's.
pub(super) fn counterpart(
    (field, truth): (&DraftField, &DatasetEntry),
    (entry, sample): (&DatasetEntry, Option<usize>),
    is_on_mesh: bool,
) -> Option<Counterpart> {
    let ours = (0..field.places.len())
        .filter(|&at| field.places[at] != Place::Sample && truth.shape[at] > 1)
        .collect_vec();
    let theirs = (0..entry.shape.len())
        .filter(|&at| Some(at) != sample && entry.shape[at] > 1)
        .collect_vec();
    let is_alike = |our: usize, their: usize| match &field.places[our] {
        Place::Axis(_) if is_on_mesh => true,
        Place::Component(names) => [names.len(), truth.shape[our]].contains(&entry.shape[their]),
        _ => truth.shape[our] == entry.shape[their],
    };
    let paired = |fits: &dyn Fn(usize, usize) -> bool| {
        let mut left = ours.clone();
        let order = theirs
            .iter()
            .map(|&their| Some(left.remove(left.iter().position(|&our| fits(our, their))?)));
        order.collect::<Option<Vec<_>>>()
    };
    let is_named_alike = |our: usize, their: usize| {
        let name = &entry.dimensions()[their];
        !name.is_empty() && truth.dimensions()[our] == *name
    };
    let orders = [paired(&is_named_alike), Some(ours.clone()), paired(&is_alike)];
    orders.into_iter().flatten().filter(|_| ours.len() == theirs.len()).find_map(|order| {
        let pairs = order.into_iter().zip(theirs.iter().copied()).collect_vec();
        let shorter =
            match pairs.iter().filter(|&&(our, their)| !is_alike(our, their)).at_most_one().ok()? {
                Some(&(our, their)) => {
                    let Place::Axis(axis) = &field.places[our] else { return None };
                    Some((axis.clone(), truth.shape[our].checked_sub(entry.shape[their])?))
                }
                None => None,
            };
        let slot = |at: usize| match pairs
            .iter()
            .find(|(_, their)| *their == at)
            .map(|&(our, _)| &field.places[our])
        {
            _ if Some(at) == sample => "sample".to_owned(),
            Some(Place::Axis(axis)) => axis.clone(),
            Some(Place::Component(_)) => "component".to_owned(),
            Some(Place::Index(index)) => index.to_string(),
            _ => "0".to_owned(),
        };
        let own_file = (sample.is_none() && !entry.is_grouped()).then(|| "sample".to_owned());
        let slots = own_file.into_iter().chain((0..entry.shape.len()).map(slot)).join(", ");
        Some(Counterpart { layout: format!("{}[{slots}]", entry.template), shorter })
    })
}

/// The values of one row, or of a whole dataset that has no dimension of samples.
pub(super) fn values(entry: &DatasetEntry, row: Option<(usize, usize)>) -> Vec<f64> {
    let mut region = Indices::whole(&entry.shape);
    row.inspect(|&(dimension, row)| region[dimension] = Indices::over(row..row + 1));
    let mut room = MOST_VALUES;
    for indices in region.iter_mut().rev() {
        indices.count = indices.count.min(room).max(1);
        room /= indices.count;
    }
    entry.dataset.as_ref().ok().and_then(|it| it.values(&region).ok()).unwrap_or_default()
}

/// How unlike two sets of values are distributed. It needs no order, and is 0 for a copy, even
/// in single precision.
pub(super) fn distance(sets: [Vec<f64>; 2]) -> f64 {
    let [a, b] = sets.map(|values| {
        let sorted =
            values.into_iter().filter(|it| it.is_finite()).sorted_by(f64::total_cmp).collect_vec();
        (0..64)
            .filter_map(|at| sorted.get((2 * at + 1) * sorted.len() / 128).copied())
            .collect_vec()
    });
    let gaps =
        a.iter().zip(&b).map(|(a, b)| ((a - b).abs() - f64::from(f32::EPSILON) * a.abs()).max(0.0));
    if a.len() == b.len() { gaps.sum() } else { f64::INFINITY }
}
