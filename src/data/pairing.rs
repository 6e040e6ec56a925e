//! Pairs the rows of an artifact with the samples of the reference.
//!
//! A mispairing raises no error later on: it just gives wrong results. So wherever a file leaves
//! room for doubt, it is refused here.

use itertools::Itertools;
use lang::contract::{Layout, Slot};
use store::{Container, Fault, sample_id};

use super::Catalogue;
use super::catalogue::Address;
use super::locate::{Contents, IDS, length_as_list, subset_without_ids};

pub(super) struct Pairing {
    /// For each sample of the reference, where the artifact has it.
    pub addresses: Vec<Result<Address, &'static str>>,
    /// Ids that the reference does not have.
    pub unknown_ids: Vec<String>,
}

/// `layout` is that of a predicted field.
pub(super) fn pair(
    file: &dyn Container,
    contents: &Contents,
    layout: &Layout,
    reference: &Catalogue,
) -> Result<Pairing, Fault> {
    let ids = match contents.groups.is_empty() {
        true => contents.listed_ids(file)?,
        false => Some((0..contents.rows).map(|row| contents.id(row)).collect()),
    };
    let has_every_sample = contents.rows == reference.ids.len();
    let ids = match ids {
        // The artifact has copied the reference's own list, so their rows are in the same order.
        Some(ids) if Some(&ids) == reference.unused_ids.as_ref() && has_every_sample => {
            return Ok(in_order(contents.rows));
        }
        Some(ids) => ids,
        None => {
            check_order(file, contents.rows, layout, reference)?;
            return Ok(in_order(contents.rows));
        }
    };
    by_id(&ids, reference, |row| Address { file: 0, row, frame: 0 })
}

/// `ids` has the id of each of the artifact's samples, and `address` tells where the nth lies.
pub(super) fn by_id(
    ids: &[String],
    reference: &Catalogue,
    address: impl Fn(usize) -> Address,
) -> Result<Pairing, Fault> {
    if reference.unused_ids.is_some() {
        return Err(format!(
            "its ids could mean the reference's row numbers, which are its ids, or the \
             entries of the reference's own dataset `{IDS}`; rename that one, \
             and list row numbers"
        ));
    }
    let all = reference.ids.len();
    let mut pairing =
        Pairing { addresses: vec![Err("the file lacks this sample"); all], unknown_ids: vec![] };
    let mut seen = vec![false; all];
    for (row, id) in ids.iter().enumerate() {
        let Some(at) = reference.position(id) else {
            pairing.unknown_ids.push(id.clone());
            continue;
        };
        pairing.addresses[at] =
            if seen[at] { Err("the file lists this sample twice") } else { Ok(address(row)) };
        seen[at] = true;
    }
    let is_one_too_far = pairing.unknown_ids == [all.to_string()]
        && reference.position("0").is_some_and(|at| !seen[at]);
    if is_one_too_far && ids.len() == all {
        return Err(format!("its ids run from 1 to {all}, but the reference's are counted from 0"));
    }
    if pairing.unknown_ids.len() == ids.len() {
        let span = |ids: &[String]| format!("from {} to {}", ids[0], ids[ids.len() - 1]);
        return Err(format!(
            "its ids run {}, and the reference's {}",
            span(ids),
            span(&reference.ids)
        ));
    }
    Ok(pairing)
}

fn in_order(rows: usize) -> Pairing {
    Pairing {
        addresses: (0..rows).map(|row| Ok(Address { file: 0, row, frame: 0 })).collect(),
        unknown_ids: vec![],
    }
}

/// Whether a file that lists no ids can be taken to follow the reference's order.
fn check_order(
    file: &dyn Container,
    rows: usize,
    layout: &Layout,
    reference: &Catalogue,
) -> Result<(), Fault> {
    let all = reference.ids.len();
    if rows != all {
        return Err(subset_without_ids(rows, all));
    }
    if let Some((a, b)) = &reference.disorder {
        return Err(format!(
            "it needs a dataset `{IDS}` of ids, since the reference's files have no one order: \
             {a} comes before {b} by number, and after it by spelling"
        ));
    }
    let beside = layout.dataset.rsplit_once('/').map(|(group, _)| format!("{group}/{IDS}"));
    // xarray keeps ids under the name of their dimension, whatever that is.
    let names = file.dataset(&layout.dataset).map(|dataset| dataset.dimensions).unwrap_or_default();
    let own = layout.slots.iter().zip(&names).find(|(slot, _)| **slot == Slot::Sample);
    let own = own.map(|(_, name)| name.as_str()).filter(|name| !name.is_empty());
    let others = file.members("").unwrap_or_default();
    for name in others.iter().map(String::as_str).chain(beside.as_deref()).chain(own) {
        if name != layout.dataset && lists_shuffled_ids(file, name, reference) {
            return Err(format!(
                "`{name}` looks like its samples' ids, out of order; if it is, save it as `{IDS}` \
                 at the file's root, and if not, save that too"
            ));
        }
    }
    Ok(())
}

/// Whether a dataset holds each of the reference's ids once, but in another order.
fn lists_shuffled_ids(file: &dyn Container, dataset: &str, reference: &Catalogue) -> bool {
    if file.shape(dataset).and_then(|shape| length_as_list(&shape)) != Some(reference.ids.len()) {
        return false;
    }
    let ids = file.list(dataset).unwrap_or_default();
    let positions: Option<Vec<_>> =
        ids.iter().map(|id| reference.position(&sample_id(id))).collect();
    let Some(positions) = positions else { return false };
    positions.len() == reference.ids.len()
        && positions.iter().all_unique()
        && !positions.is_sorted()
}
