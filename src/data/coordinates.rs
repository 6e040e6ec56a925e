//! Finds the labels that a store has for the dimensions of a dataset.

use common::{Optional, ReadResult, ensure};
use itertools::{Itertools, chain};
use lang::contract::GridTable;
use store::{Dataset, Indices, Store, StoreFormat};

use super::axis_names::{CHANNEL_LISTS, LEVEL_LISTS, last_part};
use super::fit::MOST_SAMPLES;
use super::labels::Labels;

pub(super) struct Coordinates<'a> {
    pub store: &'a dyn Store,
    pub dataset: &'a Dataset,
    /// The paths that hold fields, and so are no labels whatever their names.
    pub fields: Vec<&'a str>,
}

impl Coordinates<'_> {
    /// The list that has the dimension's own name, as in netCDF, or else its HDF5 scale.
    pub fn of_dimension(&self, dimension: usize) -> ReadResult<Option<Labels>> {
        let mut own = self.named(&self.dataset.dimensions[dimension], dimension)?;
        if own.is_none()
            && let Some(scale) = self.dataset.scale(dimension).optional()?.flatten()
        {
            own = numbers_along(scale, "")?;
        }
        Ok(own.filter(|labels| labels.len() == self.dataset.shape[dimension]))
    }

    /// The names of the further coordinates that the dataset has by CF's attribute.
    pub fn auxiliary(&self) -> Vec<String> {
        let names = self.dataset.text("coordinates").unwrap_or_default();
        names.split_whitespace().map(str::to_owned).collect()
    }

    /// The lists of these names that are as long as the dimension.
    pub fn lists<S: AsRef<str>>(
        &self,
        names: impl IntoIterator<Item = S>,
        dimension: usize,
    ) -> ReadResult<Vec<Labels>> {
        let found =
            names.into_iter().filter_map(|name| self.named(name.as_ref(), dimension).transpose());
        found.filter_ok(|labels| labels.len() == self.dataset.shape[dimension]).collect()
    }

    /// The list with this name, unless it lies along another dimension.
    pub fn named(&self, name: &str, dimension: usize) -> ReadResult<Option<Labels>> {
        let Some((path, _)) = self.find(name)?.filter(|(_, shape)| shape.len() == 1) else {
            return Ok(None);
        };
        let along = self
            .store
            .dataset(&path)
            .optional()?
            .and_then(|list| list.dimensions.into_iter().next());
        let (along, own) = (along.unwrap_or_default(), &self.dataset.dimensions[dimension]);
        // A dimension's own coordinates name none, as they stand for one.
        let is_other =
            |name: &str| name != own && self.dataset.dimensions.iter().any(|it| it == name);
        match is_other(name) || !own.is_empty() && !along.is_empty() && along != *own {
            true => Ok(None),
            false => read_labels(self.store, &path, ""),
        }
    }

    /// The first line along the dimension of a table with this name, as `lat(y, x)` has one along `y`.
    pub fn line_of(&self, name: &str, dimension: usize) -> ReadResult<Option<Labels>> {
        let own = &self.dataset.dimensions[dimension];
        let table = self.find(name)?.filter(|(_, shape)| shape.len() == 2 && !own.is_empty());
        let table = table.map(|(path, _)| self.store.dataset(&path).optional()).transpose()?;
        let table = table.flatten().filter(|table| table.dimensions.contains(own));
        table.map_or(Ok(None), |table| numbers_along(table, own))
    }

    /// The one label with this name, as xarray leaves it when one level is selected.
    pub fn single(&self, name: &str) -> ReadResult<Option<Labels>> {
        let found = self.find(name)?.filter(|(_, shape)| shape.iter().all(|&len| len == 1));
        found.map_or(Ok(None), |(path, _)| read_labels(self.store, &path, ""))
    }

    /// netCDF looks for a name beside the dataset, and then in each group above.
    fn find(&self, name: &str) -> ReadResult<Option<(String, Vec<usize>)>> {
        let own = &self.dataset.path;
        let groups = own.rmatch_indices('/').map(|(slash, _)| &own[..=slash]).chain([""]);
        let paths = groups.map(|group| format!("{group}{name}")).filter(|_| !name.is_empty());
        for path in paths.filter(|path| path != own && !self.fields.contains(&path.as_str())) {
            if let Some(shape) = self.store.shape(&path)? {
                return Ok(Some((path, shape)));
            }
        }
        Ok(None)
    }
}

/// The first line of a dataset, `along` the dimension of that name or else its last. Nothing if it
/// holds neither numbers nor texts.
pub(super) fn read_labels(
    store: &dyn Store,
    path: &str,
    along: &str,
) -> ReadResult<Option<Labels>> {
    let Some(shape) = store.shape(path)? else { return Ok(None) };
    // A table's column of words fails only when it is read, and may have gaps.
    let is_table = store.format() == StoreFormat::Table;
    match store.dataset(path).optional()?.map(|list| numbers_along(list, along)) {
        Some(Err(_)) if is_table => {}
        Some(numbers) => return numbers,
        None => {}
    }
    let texts = match shape[..] {
        // To pass over a list that is damaged would pair the entries by their places.
        [1..=MOST_SAMPLES] if !is_table => Some(store.texts(path)?),
        [] | [1..=MOST_SAMPLES] => store.texts(path).optional()?,
        _ => None,
    };
    Ok(texts.map(|texts| Labels::of_texts(last_part(path), &texts)))
}

fn numbers_along(list: Dataset, along: &str) -> ReadResult<Option<Labels>> {
    let (list, mut shape) = (list.without_valid_range(), vec![]);
    let named = list.dimensions.iter().position(|name| name == along && !along.is_empty());
    for (at, &len) in list.shape.iter().enumerate() {
        shape.push(if at == named.unwrap_or(list.shape.len() - 1) { len } else { 1 });
    }
    if !(1..=MOST_SAMPLES).contains(&shape.iter().product()) {
        return Ok(None);
    }
    let (name, calendar) = (last_part(&list.path), list.text("calendar"));
    let labels = |numbers| {
        Labels::of_numbers(name, numbers, list.unit.clone(), calendar.as_deref(), list.encoding())
    };
    labels(list.values(&Indices::whole(&shape))?).map(Some)
}

/// A region of a dataset that describes the grid.
pub(super) fn read_grid(dataset: &Dataset, region: &[Indices]) -> ReadResult<Vec<f64>> {
    let size = region.iter().map(|indices| indices.count).fold(1, usize::saturating_mul);
    let (path, most) = (&dataset.path, GridTable::MOST_POINTS);
    ensure!(
        (1..=most).contains(&size),
        "`{path}` has {size} values; a grid's dataset has 1 to {most}"
    );
    dataset.values(region)
}

/// The labels of a dimension that is no axis. The reference has them under the name `known`.
pub(super) fn channel_labels(
    coordinates: &Coordinates,
    dimension: usize,
    known: Option<&str>,
) -> ReadResult<Option<Labels>> {
    let mut found = Vec::from_iter(coordinates.of_dimension(dimension)?);
    found.extend(coordinates.lists(known, dimension)?);
    found.extend(match coordinates.dataset.dimensions[dimension].is_empty() {
        true => coordinates.lists(chain(LEVEL_LISTS, CHANNEL_LISTS), dimension)?,
        false => coordinates.lists(coordinates.auxiliary(), dimension)?,
    });
    Ok(found.into_iter().find(|labels| !labels.are_plain_index()))
}
