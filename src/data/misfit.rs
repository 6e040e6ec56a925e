//! Verifies a field's dataset, and finds the `stored` lines that would fit one that fails.
//!
//! These are only ever offered. A shape cannot tell which reading is meant, so none is taken.

use itertools::Itertools;
use lang::contract::{Field, Layout, Slot};
use store::{Container, Dataset, Fault};

use super::shape::{Fit, Kind, MOST_DIMENSIONS};
use super::units::check_unit;

const MOST_OFFERED: usize = 4;

/// How many of a file's datasets are looked at, for one that would do instead.
const MOST_TRIED: usize = 20;

/// The dataset as its layout sees it. It must hold `rows` samples; if the layout is wrong, it
/// probably holds `likely`.
pub(super) fn verify(
    fit: Fit,
    field: &Field,
    dataset: Dataset,
    rows: usize,
    likely: Option<usize>,
) -> Result<Dataset, Fault> {
    let spare = fit.check(&dataset, rows);
    let spare = spare.and_then(|spare| fit.check_names(&dataset, &spare).map(|()| spare));
    let spare = spare.map_err(|fault| {
        fault + &offer(fit, field, alternatives(fit, &fit.layout.dataset, &dataset, likely))
    })?;
    check_unit(&dataset, &field.name, &field.unit)?;
    Ok(dataset.without(spare))
}

/// A layout's dataset. If the file lacks it, the fault says which others would fit.
pub(super) fn find(
    file: &dyn Container,
    fit: Fit,
    field: &Field,
    likely: Option<usize>,
) -> Result<Dataset, Fault> {
    file.dataset(&fit.layout.dataset).map_err(|fault| {
        // A scalar field would fit any list, and a wrong hint is worse than none.
        if file.has(&fit.layout.dataset) || field.axes.is_empty() || fault.ends_with('?') {
            return fault;
        }
        let names = file.members("").unwrap_or_default().into_iter().take(MOST_TRIED);
        let others = names.filter_map(|name| file.dataset(&name).ok());
        let layouts = others.flat_map(|other| alternatives(fit, &other.path, &other, likely));
        fault + &offer(fit, field, layouts.collect())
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
        fit.allows(slot, shape[at]) && !fit.contradicts(&dataset.dimensions[at], slot)
    };
    for places in placings(&axes, shape.len(), &suits) {
        // What is left over is of length 1, or holds channels: those of the layout, or one more.
        let mut channels = indices.iter().copied().pad_using(1, |_| Slot::Index(0));
        let slot = |at: usize| match places.iter().position(|&place| place == at) {
            Some(axis) => Some(axes[axis]),
            None if shape[at] == 1 => Some(Slot::Index(0)),
            None => channels.next().filter(|&channel| suits(channel, at)),
        };
        let slots: Option<Vec<_>> = (0..shape.len()).map(slot).collect();
        // A layout that reads another channel must not become one that reads the only one.
        let lost = channels.any(|channel| channel != Slot::Index(0));
        found.extend(
            slots.filter(|_| !lost).map(|slots| Layout { dataset: path.to_owned(), slots }),
        );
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

/// The end of a fault, or nothing.
fn offer(fit: Fit, field: &Field, layouts: Vec<Layout>) -> String {
    let mut lines = layouts.iter().take(MOST_OFFERED).map(|layout| line(fit, field, layout));
    match layouts.len() {
        0 => String::new(),
        1 => format!("; {} would fit", lines.join("")),
        all => format!(
            "; {all} layouts would fit, and the shape cannot tell which is right: {}{}",
            lines.join(" or "),
            if all > MOST_OFFERED { " or others" } else { "" }
        ),
    }
}

/// A layout as a study or a schema has it.
fn line(fit: Fit, field: &Field, layout: &Layout) -> String {
    let own_file = if *layout == layout.stacked() { "" } else { "{file}/" };
    let mut text = format!("{own_file}{}", layout.show(&fit.schema.axes));
    let mut name = field.name.as_str();
    if let Some((vector, index)) = &field.component
        && let Some(at) = layout.slots.iter().rposition(|&slot| slot == Slot::Index(*index))
        && let Some((path, slots)) = text.trim_end_matches(']').rsplit_once('[')
    {
        let mut slots = slots.split(", ").collect_vec();
        slots[at] = "component";
        (text, name) = (format!("{path}[{}]", slots.join(", ")), vector);
    }
    match fit.kind {
        Kind::Artifact if name.contains('.') => format!("`stored = {{ {name:?} = {text:?} }}`"),
        Kind::Artifact => format!("`stored = {{ {name} = {text:?} }}`"),
        _ => format!("`stored {text:?}`"),
    }
}
