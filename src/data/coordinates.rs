//! Finds the coordinates that a store has for each axis, and holds them against the schema.

use common::{Optional, ReadResult, bail, ensure};
use itertools::{Itertools, izip};
use lang::contract::{Axis, AxisId, GridTable, Schema, Slot};
use store::{Dataset, Indices, Store};

use super::contents::Contents;
use super::fit::{FileKind, Fit};
use super::labels::{AxisLabels, LabelKind, is_point, names_of, rearrangement};
use super::units::check_unit;

/// An axis, and how a store contradicts it.
pub(super) type Contradiction = Option<(AxisId, String)>;

/// Where each sample has a group, only the first is looked at.
pub(super) struct StoredGrid<'a> {
    pub store: &'a dyn Store,
    pub contents: &'a Contents,
    pub schema: &'a Schema,
    pub kind: FileKind,
}

impl StoredGrid<'_> {
    /// The axes whose coordinates can be compared. A window's times count from its start.
    pub fn axes(schema: &Schema, kind: FileKind) -> impl Iterator<Item = (AxisId, &Axis)> {
        let skips_time = schema.windows.is_some() || kind == FileKind::Inputs;
        schema.axes.iter().enumerate().filter(move |(_, axis)| !(axis.is_time && skips_time))
    }

    pub fn verify(&self, fits: &[Fit]) -> ReadResult<()> {
        let Some((_, why)) = self.contradiction(fits)? else { return Ok(()) };
        bail!("its grid contradicts the schema: {why}")
    }

    pub fn contradiction(&self, fits: &[Fit]) -> ReadResult<Contradiction> {
        let mut unrecorded = vec![];
        for (id, axis) in Self::axes(self.schema, self.kind) {
            let why = match self.recorded(axis)? {
                Some(dataset) => self.compare_recorded(axis, &dataset)?,
                None => {
                    unrecorded.push(id);
                    self.compare_namesake(axis)?
                }
            };
            if let Some(why) = why {
                return Ok(Some((id, why)));
            }
        }
        let has_axes = |fit: &&Fit| fit.field.axes.iter().any(|axis| unrecorded.contains(axis));
        let fits = fits.iter().filter(has_axes).unique_by(|fit| &fit.layout.dataset);
        let mut found = fits.map(|fit| self.compare_dimensions(fit, &unrecorded));
        found.find_map(Result::transpose).transpose()
    }

    /// The dataset that the schema names for an axis. Only a reference must have it.
    fn recorded(&self, axis: &Axis) -> ReadResult<Option<Dataset>> {
        let Some(path) = &axis.dataset else { return Ok(None) };
        let dataset = self.store.dataset(&self.contents.dataset_path(path, 0));
        if self.kind == FileKind::Reference { dataset.map(Some) } else { dataset.optional() }
    }

    /// Outside a reference, the points may also be the study's, or the predicted frames alone.
    fn compare_recorded(&self, axis: &Axis, dataset: &Dataset) -> ReadResult<Option<String>> {
        check_unit(&dataset.path, dataset.unit.as_deref(), &axis.name, &axis.unit)?;
        let as_stored = compare_points(axis, dataset, axis.stored_len, axis.stride)?;
        if as_stored.is_none() || self.kind == FileKind::Reference {
            return Ok(as_stored);
        }
        let predicted = Axis { points: axis.points[axis.predicted()].to_vec(), ..axis.clone() };
        let as_predicted = compare_points(&predicted, dataset, predicted.len(), 1)?;
        Ok(as_predicted.and(compare_points(axis, dataset, axis.len(), 1)?))
    }

    /// How a list that merely has an axis's name contradicts it, if it does.
    fn compare_namesake(&self, axis: &Axis) -> ReadResult<Option<String>> {
        let capitalised = |name: &str| {
            name.split_at_checked(1).map_or(String::new(), |(a, b)| a.to_uppercase() + b)
        };
        let names = names_of(axis).chain(axis.is_time.then_some("time"));
        let names =
            names.flat_map(|name| [name.to_owned(), capitalised(name), name.to_uppercase()]);
        let lengths = [axis.len(), axis.stored_len, axis.predicted().len()];
        let Some((list, values)) = self.read_list(names.unique(), &lengths)? else {
            return Ok(None);
        };
        let (name, first, last) = (&axis.name, axis.show(0), axis.show(axis.len() - 1));
        let runs = format!("the axis `{name}` runs from {first} to {last}");
        let how = rearrangement(axis, &values, list.rounding);
        Ok(how.map(|how| format!("{runs}, and the file's `{}` {how}", list.path)))
    }

    /// Holds the labels of a field's dimensions against some axes, where they are named for them.
    fn compare_dimensions(&self, fit: &Fit, axes: &[AxisId]) -> ReadResult<Contradiction> {
        // A field that is absent or has a wrong shape is reported when it is read.
        let path = self.contents.dataset_path(&fit.layout.dataset, 0);
        let Some(field) = self.store.dataset(&path).optional()? else { return Ok(None) };
        let Some(spare) = fit.spare_dimensions(&field.shape) else { return Ok(None) };
        let field = field.without(spare);
        // netCDF looks for a dimension's labels beside the field, and then in each group above.
        let groups = path.rmatch_indices('/').map(|(slash, _)| &path[..=slash]).chain([""]);
        for (&slot, name, &len) in izip!(&fit.layout.slots, &field.dimensions, &field.shape) {
            let paths = groups.clone().map(|group| format!("{group}{name}"));
            if let Slot::Axis(id) = slot
                && axes.contains(&id)
                && fit.meaning(name, slot) == Some(slot)
                && let Some((list, values)) = self.read_list(paths, &[len])?
            {
                let values = &values.into_iter().step_by(fit.stride(id)).collect_vec();
                let (unit, rounding) = (list.unit.as_deref(), list.rounding);
                let kind = unit.map_or(LabelKind::Number, LabelKind::of_unit);
                let labels = AxisLabels { holder: "file", name, values, kind, unit, rounding };
                if let Err(error) = labels.check(self.schema, &self.schema.axes[id], false) {
                    return Ok(Some((id, error.to_string())));
                }
            }
        }
        Ok(None)
    }

    /// The first of some datasets that is a list with one of these lengths, if it holds numbers.
    fn read_list(
        &self,
        paths: impl Iterator<Item = String>,
        lengths: &[usize],
    ) -> ReadResult<Option<(Dataset, Vec<f64>)>> {
        for path in paths {
            if let Some(&[len]) = self.store.shape(&path)?.as_deref()
                && lengths.contains(&len)
            {
                let read = |dataset| read_corner(&dataset, &[len]).map(|values| (dataset, values));
                return self.store.dataset(&path).and_then(read).optional();
            }
        }
        Ok(None)
    }
}

/// The first `shape` entries along each dimension.
pub(super) fn read_corner(dataset: &Dataset, shape: &[usize]) -> ReadResult<Vec<f64>> {
    let size = shape.iter().copied().fold(1, usize::saturating_mul);
    let (path, most) = (&dataset.path, GridTable::MOST_POINTS);
    ensure!(
        (1..=most).contains(&size),
        "`{path}` has {size} values; a grid's dataset has 1 to {most}"
    );
    let values = dataset.values(&Indices::whole(shape))?;
    dataset.check_written(|| Indices::whole(shape)).map(|()| values)
}

/// How a dataset that should have `len` entries, `stride` to a point, contradicts an axis.
fn compare_points(
    axis: &Axis,
    dataset: &Dataset,
    len: usize,
    stride: usize,
) -> ReadResult<Option<String>> {
    let (name, path) = (&axis.name, &dataset.path);
    let found = dataset.shape.last().copied().unwrap_or(1);
    // PDEBench's generators write one time more than there are frames.
    if found != len && !(axis.is_time && found == len + 1) {
        return Ok(Some(format!(
            "the file's `{path}` has {found} entries, but the axis `{name}` has {len} points"
        )));
    }
    let first_row = dataset.shape.iter().skip(1).map(|_| 1).chain([len]).take(dataset.shape.len());
    let values: Vec<f64> =
        read_corner(dataset, &first_row.collect_vec())?.into_iter().step_by(stride).collect();
    let Some(i) = (0..axis.len()).find(|&i| !is_point(axis, i, values[i], dataset.rounding)) else {
        return Ok(None);
    };
    let [first, last, there] = [0, axis.len() - 1, i].map(|i| axis.unit.show(values[i]));
    let thinned = if stride > 1 { format!("at a stride of {stride}, ") } else { String::new() };
    let mut found = format!(
        "{thinned}the file's `{path}` runs from {first} to {last}, and the axis `{name}` \
         from {} to {}",
        axis.show(0),
        axis.show(axis.len() - 1)
    );
    if i > 0 {
        found += &format!("; point {i} is {there}, not {}", axis.show(i));
    }
    Ok(Some(found))
}
