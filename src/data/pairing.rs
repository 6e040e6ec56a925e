//! Pairs the rows of an artifact with the samples of the reference.
//!
//! A mispairing raises no error later on: it just gives wrong results. So wherever a file leaves
//! the pairing open, it is refused here.

use common::{Optional, ReadError, ReadResult, Sparse, bail, ensure};
use itertools::Itertools;
use lang::contract::Slot;
use store::{Store, sample_id};

use super::catalogue::Catalogue;
use super::contents::{Address, Addresses, Contents, length_as_list, subset_without_ids};
use super::fit::{Fit, IDS};
use super::labels::Labels;
use super::sample_labels;

pub(super) struct SamplePairing {
    pub addresses: Addresses,
    /// Ids that the reference does not have.
    pub unknown_ids: Vec<String>,
}

/// Pairs the rows of one store. `fit` is that of a predicted field.
pub(super) fn pair(
    store: &dyn Store,
    contents: &Contents,
    fit: Fit,
    reference: &Catalogue,
) -> ReadResult<SamplePairing> {
    let ids = match contents.groups.is_empty() {
        true => contents.listed_ids(store)?,
        false => Some((0..contents.rows).map(|row| contents.id(row)).collect()),
    };
    let labels = sample_labels::of_store(store, contents, fit)?;
    if let Some(ids) = reference.ids_by_dates(&labels, ids.as_deref())? {
        return by_known_id(&ids, reference, Address::of_row);
    }
    let (all, in_use) = (0..reference.ids.len(), reference.in_use());
    let held = if contents.rows == in_use.len() { in_use } else { all.clone() };
    match &ids {
        None => {
            if contents.rows != held.len() {
                return Err(wrong_count(contents.rows, reference));
            }
            check_order(store, held.len(), fit, reference)?;
            labels
                .iter()
                .filter(|it| it.are_dates() && fit.schema.windows.is_some())
                .try_for_each(|it| check_windows(it, held.start, reference))?;
        }
        // The artifact has copied the reference's list, so their rows are in the same order.
        Some(ids)
            if reference.unused_ids.as_ref().and_then(|it| it.get(held.clone())) == Some(ids) => {}
        Some(ids) => return by_id(ids, reference, Address::of_row),
    }
    let addresses = match held == all {
        true => Addresses::InOrder,
        false => {
            Addresses::Listed(Sparse::with(lacking(), held.zip((0..).map(Address::of_row).map(Ok))))
        }
    };
    Ok(SamplePairing { addresses, unknown_ids: vec![] })
}

fn lacking() -> ReadResult<Address> {
    Err(ReadError::of_sample("the file lacks this sample"))
}

fn wrong_count(rows: usize, reference: &Catalogue) -> ReadError {
    let (all, in_use) = (reference.ids.len(), reference.in_use().len());
    let more = match all.checked_sub(rows).filter(|_| !reference.has_windows) {
        _ if in_use < all => format!(", or else just the {in_use} of `rows`"),
        Some(first) => format!(", or `rows = \"{first}:\"` in the object if they are the last"),
        None => String::new(),
    };
    subset_without_ids(rows, all).reworded(|why| format!("{why}{more}"))
}

/// `ids` has the id of each of the artifact's samples, and `address` tells where the nth lies.
pub(super) fn by_id(
    ids: &[String],
    reference: &Catalogue,
    address: impl Fn(usize) -> Address,
) -> ReadResult<SamplePairing> {
    ensure!(
        reference.unused_ids.is_none(),
        "its ids could mean the reference's row numbers, which are its ids, or the entries of \
         the reference's own dataset `{IDS}`; rename that one, and list row numbers"
    );
    by_known_id(ids, reference, address)
}

fn by_known_id(
    ids: &[String],
    reference: &Catalogue,
    address: impl Fn(usize) -> Address,
) -> ReadResult<SamplePairing> {
    let all = reference.ids.len();
    let mut addresses = Sparse::new(lacking());
    let (mut seen, mut unknown_ids) = (Sparse::new(false), vec![]);
    for (row, id) in ids.iter().enumerate() {
        let Some(at) = reference.position(id) else {
            unknown_ids.push(id.clone());
            continue;
        };
        addresses[at] = match std::mem::replace(&mut seen[at], true) {
            true => Err(ReadError::of_sample("the file lists this sample twice")),
            false => Ok(address(row)),
        };
    }
    let lacks_zero = reference.position("0").is_some_and(|at| !seen[at]);
    if lacks_zero && unknown_ids == [all.to_string()] && ids.len() == all {
        bail!("its ids run from 1 to {all}, but the reference's are counted from 0");
    }
    if unknown_ids.len() == ids.len() {
        let [first, last] = [&ids[0], &ids[ids.len() - 1]];
        bail!("its ids run from {first} to {last}, and the reference's {}", reference.ids.span());
    }
    // A forecast may well have more starts than a study uses.
    unknown_ids.retain(|_| reference.starts.is_none());
    Ok(SamplePairing { addresses: Addresses::Listed(addresses), unknown_ids })
}

/// Whether a store that lists no ids can be taken to follow the reference's order.
fn check_order(store: &dyn Store, rows: usize, fit: Fit, reference: &Catalogue) -> ReadResult<()> {
    if let Some((a, b)) = &reference.disorder {
        bail!(
            "it needs a dataset `{IDS}` of ids, since the reference's files have no one order: \
             {a} comes before {b} by number, and after it by spelling"
        );
    }
    let path = &fit.layout.dataset;
    let mut lists = store.list("").optional()?.unwrap_or_default();
    lists.extend(path.rsplit_once('/').map(|(group, _)| format!("{group}/{IDS}")));
    // xarray keeps ids under the name of their dimension, whatever that is.
    if let (Some(at), Some(dataset)) =
        (fit.dimension_of(Slot::Sample), store.dataset(path).optional()?)
    {
        lists.extend(dataset.dimensions.into_iter().nth(at).filter(|name| !name.is_empty()));
    }
    for name in lists.iter().filter(|name| *name != path) {
        if store.shape(name)?.and_then(|shape| length_as_list(&shape)) == Some(rows) {
            let ids = store.texts(name).optional()?.unwrap_or_default();
            ensure!(
                !are_shuffled(&ids, reference),
                "`{name}` looks like its samples' ids, out of order; if it is, save it as `{IDS}` \
                 at the file's root, and if not, save that too"
            );
        }
    }
    Ok(())
}

/// The windows of one trajectory follow each other in time.
fn check_windows(dates: &Labels, first: usize, reference: &Catalogue) -> ReadResult<()> {
    let trajectories =
        reference.ids.iter().skip(first).map(|id| id.rsplit_once('/').map(|(of, _)| of));
    let mut pairs = trajectories.zip(dates.numbers().unwrap_or_default()).tuple_windows();
    ensure!(
        pairs.all(|((a, earlier), (b, later))| a != b || earlier <= later),
        "its `{}` is not in the order of the reference's windows, so it needs a dataset `{IDS}` of \
         their ids",
        dates.name
    );
    Ok(())
}

/// Whether these are the reference's ids, each once, but in another order.
fn are_shuffled(ids: &[String], reference: &Catalogue) -> bool {
    let positions = ids.iter().map_while(|id| reference.position(&sample_id(id))).collect_vec();
    !ids.is_empty()
        && positions.len() == ids.len()
        && positions
            .iter()
            .all(|at| ids.len() == reference.ids.len() || reference.in_use().contains(at))
        && positions.iter().all_unique()
        && !positions.is_sorted()
}
