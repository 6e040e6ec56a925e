//! Verifies a field's dataset, and finds the `stored` lines that would fit one that fails.
//!
//! These are only ever offered. A shape cannot tell which reading is meant, so none is taken.

use common::{ReadError, ReadResult, Remedy};
use itertools::Itertools;
use lang::contract::{Layout, Slot};
use store::{Dataset, Store, StoreFormat};

use super::axis_names::{LEAD_LISTS, MEMBER_LISTS};
use super::fit::{FileKind, Fit, MOST_DIMENSIONS};

const MOST_OFFERED: usize = 4;

/// How many of a file's datasets are looked at, for one that would do instead.
const MOST_TRIED: usize = 20;

/// The dataset as its layout sees it. It must hold `rows` samples; if the layout is wrong, it
/// probably holds `likely`.
pub(super) fn verify(
    fit: Fit,
    dataset: Dataset,
    rows: usize,
    likely: Option<usize>,
) -> ReadResult<Dataset> {
    let others = || alternatives(fit, &fit.layout.dataset, &dataset, likely);
    let spare = fit.check(&dataset, rows).map_err(|error| offer(error, fit, &others()))?;
    Ok(dataset.without(spare))
}

/// A layout's dataset in an artifact, where the fields have `layouts`. If the store lacks it, the
/// error says which others would fit.
pub(super) fn find(
    store: &dyn Store,
    fit: Fit,
    layouts: &[Layout],
    likely: Option<usize>,
) -> ReadResult<Dataset> {
    store.dataset(&fit.layout.dataset).or_else(|error| {
        if error.is_of_machine() || store.has(&fit.layout.dataset)? {
            return Err(error);
        }
        // To offer another field's dataset would have one field scored against the other's truth.
        let names = store.list("").unwrap_or_default().into_iter();
        let (taken, mut free): (Vec<_>, Vec<_>) =
            names.partition(|name| layouts.iter().any(|layout| layout.dataset == *name));
        // A scalar field would fit any list, and a wrong hint is worse than none.
        if error.remedy == Some(Remedy::Spelling) || fit.field.axes.is_empty() {
            free.clear();
        }
        let others = free.iter().take(MOST_TRIED).filter_map(|name| store.dataset(name).ok());
        let fitting = others.flat_map(|other| alternatives(fit, &other.path, &other, likely));
        Err(match fitting.collect_vec().as_slice() {
            [] if !taken.is_empty() => offer_input(error, fit, store.format()),
            fitting => offer(error, fit, fitting),
        })
    })
}

/// An artifact that has only some of the fields may lack those that methods are given.
fn offer_input(error: ReadError, fit: Fit, format: StoreFormat) -> ReadError {
    // An .npy file's array has no name to tell which field it is.
    let fields = fit.schema.answers().map(|(_, field)| field);
    let fields = fields.filter(|field| format.is_one_array() || field.name == fit.field.name);
    let names = fields.map(|field| field.component.as_ref().map_or(&field.name, |(name, _)| name));
    let clauses = names.unique().map(|name| format!("`input {name}`")).join(" or ");
    error.reworded(|why| {
        format!("{why}; for a field that methods are given, write {clauses} in the schema")
    })
}

/// The layouts of the same axes that fit a dataset's shape and the names of its dimensions.
fn alternatives(fit: Fit, path: &str, dataset: &Dataset, likely: Option<usize>) -> Vec<Layout> {
    let shape = &dataset.shape;
    let (indices, axes): (Vec<Slot>, Vec<Slot>) =
        fit.layout.slots.iter().partition(|slot| matches!(slot, Slot::Index(_)));
    let mut found = vec![];
    if shape.len() > MOST_DIMENSIONS {
        return found;
    }
    let suits = |slot: Slot, at: usize| {
        let name = dataset.dimensions[at].as_str();
        let are_members = fit.schema.is_dated()
            && fit.meaning(name, slot).is_none()
            && MEMBER_LISTS.contains(&name);
        // A forecast may have spare leads.
        let are_leads = fit.schema.is_dated() && LEAD_LISTS.contains(&name);
        let fits = match are_leads {
            true => Some(slot) == fit.schema.time().map(Slot::Axis),
            false => fit.allows(slot, shape[at]),
        };
        fits && !fit.contradicts(name, slot) && !are_members
    };
    for places in placings(&axes, shape.len(), &suits) {
        // What is left over is of length 1, or holds members or channels: those of the layout, or one more.
        let mut channels = indices.iter().copied().pad_using(1, |_| Slot::Index(0));
        let are_members = |at: &usize| {
            shape[*at] > 1
                && !places.contains(at)
                && MEMBER_LISTS.contains(&&*dataset.dimensions[*at])
        };
        let members = (0..shape.len()).find(are_members).filter(|_| fit.kind == FileKind::Artifact);
        let slot = |at: usize| match places.iter().position(|&place| place == at) {
            Some(axis) => Some(axes[axis]),
            None if shape[at] == 1 || members == Some(at) => Some(Slot::Index(0)),
            None => channels.next().filter(|&channel| suits(channel, at)),
        };
        let slots: Option<Vec<_>> = (0..shape.len()).map(slot).collect();
        // A layout that reads another channel must not become one that reads the only one.
        let lost = channels.any(|channel| channel != Slot::Index(0));
        let layout = slots.map(|slots| Layout {
            dataset: path.to_owned(),
            slots,
            members,
            ..fit.layout.clone()
        });
        found.extend(layout.filter(|_| !lost));
    }
    found.retain(|layout| layout != fit.layout);
    let holds = |layout: &Layout, rows: &dyn Fn(usize) -> bool| {
        layout.slots.iter().zip(shape).all(|(&slot, &len)| slot != Slot::Sample || rows(len))
    };
    for rows in [&|len| Some(len) == likely, &|len| len > 1] as [&dyn Fn(usize) -> bool; 2] {
        if found.iter().any(|layout| holds(layout, rows)) {
            found.retain(|layout| holds(layout, rows));
        }
    }
    found
}

/// Every way to give each slot a dimension of its own that suits it.
fn placings(slots: &[Slot], rank: usize, suits: &dyn Fn(Slot, usize) -> bool) -> Vec<Vec<usize>> {
    let mut ways = vec![vec![]];
    for &slot in slots {
        let places = (0..rank).filter(|&at| suits(slot, at)).collect_vec();
        let longer = |way: &Vec<usize>| {
            let free = places.iter().filter(|at| !way.contains(at));
            free.map(|&at| [way.as_slice(), &[at]].concat()).collect_vec()
        };
        ways = ways.iter().flat_map(longer).collect();
    }
    ways
}

/// Adds to an error the `stored` lines of the layouts that would fit.
fn offer(error: ReadError, fit: Fit, layouts: &[Layout]) -> ReadError {
    let lines = layouts.iter().take(MOST_OFFERED).map(|layout| line(fit, layout)).join(" or ");
    let more = if layouts.len() > MOST_OFFERED { " or others" } else { "" };
    let offer = match layouts.len() {
        0 => return error,
        1 => format!("{lines} would fit"),
        all => format!(
            "{all} layouts would fit, and the shape cannot tell which is right: {lines}{more}"
        ),
    };
    error.reworded(|why| format!("{why}; {offer}")).with(Remedy::OfferedLayout)
}

/// A layout as a study or a schema has it.
fn line(fit: Fit, layout: &Layout) -> String {
    let prefix = if *layout == layout.stacked() { "" } else { "{file}/" };
    let mut text = format!("{prefix}{}", layout.show(&fit.schema.axes));
    let mut name = fit.field.name.as_str();
    if let Some((vector, index)) = &fit.field.component
        && let Some(at) = layout.slots.iter().rposition(|&slot| slot == Slot::Index(*index))
        && let Some((path, slots)) = text.trim_end_matches(']').rsplit_once('[')
    {
        let mut slots = slots.split(", ").collect_vec();
        slots[at] = "component";
        (text, name) = (format!("{path}[{}]", slots.join(", ")), vector);
    }
    match fit.kind {
        FileKind::Artifact if name.contains('.') => format!("`stored = {{ {name:?} = {text:?} }}`"),
        FileKind::Artifact => format!("`stored = {{ {name} = {text:?} }}`"),
        _ => format!("`stored {text:?}`"),
    }
}
