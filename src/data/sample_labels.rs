//! Pairs rows with the reference's samples by their dates or other labels.

use std::collections::HashMap;

use common::{Optional, ReadResult, bail};
use itertools::Itertools;
use lang::contract::Slot;
use store::Store;

use super::coordinates::Coordinates;
use super::fit::{Fit, IDS};
use super::labels::Labels;

/// What a list of the samples' dates may be called, though nothing ties it to their dimension.
const DATE_LISTS: [&str; 7] = [IDS, "time", "times", "date", "dates", "init_time", "valid_time"];

/// The lists that label a store's rows, from the one that says most. Ids are not among them.
pub(super) fn of_store(store: &dyn Store, fit: Fit) -> ReadResult<Vec<Labels>> {
    let is_stacked = fit.schema.windows.is_none() && fit.dimension_of(Slot::Sample).is_some();
    let dataset = is_stacked.then(|| store.dataset(&fit.layout.dataset).optional()).transpose()?;
    let Some(dataset) = dataset.flatten() else { return Ok(vec![]) };
    let places = fit.dimensions(&dataset);
    let Some(&(at, _)) = places.iter().find(|(_, slot)| *slot == Slot::Sample) else {
        return Ok(vec![]);
    };
    let coordinates = Coordinates { store, dataset: &dataset, fields: vec![] };
    // With no names of dimensions, as many dates as there are frames may be those of the frames.
    let time = places.iter().find(|(_, slot)| Some(*slot) == fit.schema.time().map(Slot::Axis));
    let is_in_doubt = time.is_some_and(|&(time, _)| {
        dataset.dimensions[at].is_empty() && dataset.shape[time] == dataset.shape[at]
    });
    let usual = DATE_LISTS.into_iter().filter(|name| !(is_in_doubt && name.starts_with("time")));
    let names = usual.map(str::to_owned).chain(coordinates.auxiliary());
    let dates = coordinates.lists(names, at)?.into_iter().filter(Labels::are_dates);
    let own = coordinates.of_dimension(at)?.filter(|labels| labels.name != IDS);
    let lists = own.into_iter().chain(dates).unique_by(|labels| labels.name.clone());
    Ok(lists.sorted_by_key(|labels| (labels.name != IDS, !labels.are_dates())).collect())
}

/// The reference's samples, as far as labels concern them.
pub(super) struct KnownSamples<'a> {
    pub ids: &'a [String],
    pub labels: Option<&'a Labels>,
    /// Each id's position, unless a file's ids could mean other ones.
    pub positions: Option<&'a HashMap<String, usize>>,
}

/// The reference's id for each row, if labels decide it. A row that the reference lacks gets its label.
/// Where the rows have `listed` ids, or the reference's labels recur, those only have to agree.
pub(super) fn ids(
    found: &[Labels],
    listed: Option<&[String]>,
    reference: KnownSamples,
) -> ReadResult<Option<Vec<String>>> {
    let Some(wanted) = reference.labels else { return Ok(None) };
    let listed = listed.filter(|_| found.iter().all(|labels| labels.name != IDS));
    let is_counterpart = |labels: &&Labels| match labels.name == wanted.name {
        true => {
            !labels.are_plain_index()
                || wanted
                    .find(labels)
                    .ok()
                    .flatten()
                    .is_some_and(|all| all.len() == wanted.len() && !all.contains(&None))
        }
        false => listed.is_none() && labels.are_dates() && wanted.are_dates(),
    };
    let mut candidates = vec![];
    for labels in found.iter().filter(is_counterpart) {
        match wanted.find(labels)? {
            Some(positions) => candidates.push((labels, positions)),
            // A reference that only counts its rows says nothing against any labels.
            None if wanted.are_plain_index() => {}
            None => bail!("{}", unlike(labels, wanted)),
        }
    }
    // A forecast may have both its start and the time that it is valid for.
    let strays = |(labels, all): &(&Labels, Vec<Option<usize>>)| {
        (all.iter().filter(|at| at.is_none()).count(), labels.name != wanted.name)
    };
    let Some((labels, positions)) = candidates.into_iter().min_by_key(strays) else {
        return Ok(None);
    };
    if wanted.are_plain_index() && (listed.is_some() || positions.contains(&None)) {
        return Ok(None);
    }
    let firsts = wanted.firsts();
    if listed.is_none() && firsts.iter().all_unique() {
        if positions.iter().all(Option::is_none) {
            bail!("{}", unlike(labels, wanted));
        }
        let id = |(row, position): (usize, Option<usize>)| match position {
            Some(position) => reference.ids[position].clone(),
            None => format!("{} = {}", labels.name, labels.show(row)),
        };
        return Ok(Some(positions.into_iter().enumerate().map(id).collect()));
    }
    let sample_of = |row: usize| match listed.zip(reference.positions) {
        Some((ids, positions)) => positions.get(&ids[row]).copied(),
        None => (positions.len() == firsts.len()).then_some(row),
    };
    let mut pairs = (0..positions.len()).filter_map(|row| Some((row, sample_of(row)?)));
    match pairs.find(|&(row, sample)| positions[row] != firsts[sample]) {
        Some((row, sample)) => bail!(
            "its sample {} has {} as its `{}`, but in the reference it has {}",
            reference.ids[sample],
            labels.show(row),
            labels.name,
            wanted.show(sample)
        ),
        None => Ok(None),
    }
}

fn unlike(labels: &Labels, wanted: &Labels) -> String {
    format!(
        "its samples have {} as their `{}`, but the reference's have {} as their `{}`",
        labels.outline(),
        labels.name,
        wanted.outline(),
        wanted.name
    )
}
