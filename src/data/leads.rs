//! Refuses a forecast whose frames would be held against the truth of another time.

use common::{ReadResult, bail, ensure};
use itertools::Itertools;
use store::Dataset;

use super::axis_names::LEAD_LISTS;
use super::coordinates::Coordinates;
use super::labels::Labels;
use super::starts::Clock;

/// Whether a forecast begins at the lead 0 or one step later cannot be told by counting.
pub(super) fn check_labels(
    labels: Option<&Labels>,
    dataset: &Dataset,
    dimension: usize,
) -> ReadResult<()> {
    let name = Some(&dataset.dimensions[dimension]).filter(|name| !name.is_empty());
    let name = name.map_or("lead", String::as_str);
    match labels {
        Some(labels) if labels.are_dates() => bail!(
            "its `{}` has dates where the layout has the lead; put the dimensions in their stored \
             order, or give it the leads themselves",
            labels.name
        ),
        Some(labels) if !labels.are_plain_index() => Ok(()),
        _ => bail!(
            "`{}` has no lead coordinate; give it a `{name}` with `units`, such as \"hours\"",
            dataset.path
        ),
    }
}

/// `lead` is the dimension that the layout has for the time axis, if it has one.
pub(super) fn check_indexing(coordinates: &Coordinates, lead: Option<usize>) -> ReadResult<()> {
    let Some(lead) = lead else {
        for name in LEAD_LISTS {
            let Some(lone) = coordinates.single(name)?.filter(|it| it.unit().is_some()) else {
                continue;
            };
            ensure!(
                lone.numbers().is_none_or(|all| all == [0.0]),
                "its `{name}` is {}, but the field has no time axis; declare that lead, as in \
                 `nodes(3 day, 3 day, 1)`, and keep `{name}` as a dimension",
                lone.outline()
            );
        }
        return Ok(());
    };
    for name in ["forecast_reference_time", "init_time"] {
        ensure!(
            coordinates.line_of(name, lead)?.is_none_or(|it| it.firsts().iter().all_equal()),
            "its `{name}` changes with the lead, so its rows are valid times; save it by start"
        );
    }
    Ok(())
}

/// Holds the `dates` in one start's file to the `id` in its name.
pub(super) fn check_start(dates: &[Labels], id: &str, clock: &Clock) -> ReadResult<()> {
    let Some(own) = dates.iter().find(|it| !it.name.starts_with("valid")) else { return Ok(()) };
    ensure!(
        clock.times(own)?.is_none_or(|times| times == [clock.parse(id)]),
        "its name makes it the start {id}, but its `{}` is {}",
        own.name,
        own.outline()
    );
    Ok(())
}
