//! Recognises a series along dates, and a forecast by start, lead and member.

use common::diagnostic::decimal;
use itertools::Itertools;
use store::Indices;

use super::coordinates::{Coordinates, MOST_POINTS, round_ends};
use super::draft::{Draft, Place, unit};
use super::overview::{DatasetEntry, Overview};
use crate::data::{LEAD_LISTS, Labels, MEMBER_LISTS, parse_unit};

/// Dimensions that may come before a series' dates. Any other is more likely to count samples.
const STATIONS: [&str; 3] = ["station", "site", "location"];

/// What a dated file calls its dimensions.
pub(super) struct Dating<'a> {
    date: &'a DatasetEntry,
    lead: Option<&'a str>,
    /// The time axis, as the draft has it.
    axis: String,
}

impl<'a> Dating<'a> {
    /// Adds the time axis to the draft, if the file's `largest` dataset lies along dates.
    pub fn of(
        overview: &'a Overview,
        largest: &'a DatasetEntry,
        draft: &mut Draft,
    ) -> Option<Self> {
        let names = largest.dimensions();
        let list = |name: &str| {
            overview.entries.iter().find(|it| it.name() == name && it.shape.len() == 1)
        };
        let is_lead = |name: &&String| {
            let unit = list(name).and_then(unit).and_then(|unit| parse_unit(&unit));
            let is_duration =
                unit.is_some_and(|it| it.exponent_of("s") == 1.0 || it.has_symbol("month"));
            !list(name).is_some_and(holds_dates)
                && (is_duration || LEAD_LISTS.contains(&name.as_str()))
        };
        let at = names.iter().position(|name| list(name).is_some_and(holds_dates))?;
        let may_lead = |name: &String| {
            is_lead(&name)
                || MEMBER_LISTS.contains(&&**name)
                || STATIONS.iter().any(|it| name.to_lowercase().contains(it))
        };
        (!largest.is_grouped() && names[..at].iter().all(may_lead)).then_some(())?;
        let (date, lead) = (list(&names[at])?, names.iter().find(is_lead).map(String::as_str));
        let leads = lead.and_then(list).and_then(|list| Coordinates::of(&*overview.store, list));
        let (grid, guess) = match leads.as_ref().and_then(grid_of_leads) {
            Some(grid) => {
                (grid, "The leads are this forecast's, as far as they are evenly spaced and not 0.")
            }
            None => (
                made_up_leads(date),
                "A guess: the leads are made up. If methods do not forecast, remove this axis.",
            ),
        };
        let axis = draft.name("lead");
        draft.axis(format!("time {axis} = {grid}"), &[guess.to_owned()]);
        draft.note(match lead {
            Some(_) => "This file is a forecast, to be a method's `artifacts`. Each layout is a guess at the truth's.",
            None => "A guess: this is one series, and each sample is a start date in it.",
        });
        Some(Self { date, lead, axis })
    }

    pub fn place(&self, dimension: &str) -> Option<Place> {
        match dimension {
            _ if dimension == self.date.name() => Some(Place::Date(self.axis.clone())),
            _ if Some(dimension) == self.lead => Some(Place::OfForecast(self.axis.clone())),
            _ if self.lead.is_some() && MEMBER_LISTS.contains(&dimension) => {
                Some(Place::OfForecast("member".into()))
            }
            _ => None,
        }
    }

    /// Whether it only tells the time, as a valid time and a cell's bounds do.
    pub fn is_coordinate(&self, entry: &DatasetEntry) -> bool {
        let is_bounds = ["_bnds", "_bounds"].iter().any(|end| entry.name().ends_with(end));
        is_bounds || holds_dates(entry) || self.place(entry.name()).is_some()
    }
}

pub(super) fn holds_dates(entry: &DatasetEntry) -> bool {
    let unit = entry.dataset.as_ref().ok().and_then(|dataset| dataset.unit.as_ref());
    unit.is_some_and(|unit| unit.to_lowercase().contains(" since "))
}

fn grid_of_leads(list: &Coordinates) -> Option<String> {
    let (unit, points) = (list.unit()?, list.points.strip_prefix(&[0.0]).unwrap_or(&list.points));
    let step = points.get(1).map_or(points[0], |second| second - points[0]);
    let is_even = |[a, b]: &&[f64; 2]| (b - a - step).abs() < step / 1000.0;
    let points = &points[..=points.array_windows().take_while(is_even).count()];
    // Means over each step are stamped at its middle.
    let are_cells = (points[0] - step / 2.0).abs() < step / 1000.0;
    let (kind, margin) = if are_cells { ("cells", 0.5) } else { ("nodes", 0.0) };
    let ends = round_ends(points, margin)?.1.map(|end| format!("{} {unit}", decimal(end)));
    Some(format!("{kind}({}, {})", ends.join(", "), points.len()))
}

/// Four steps of the series.
fn made_up_leads(dates: &DatasetEntry) -> String {
    const HOUR: f64 = 3600.0;
    let step = dates.dataset.as_ref().ok().and_then(|list| {
        let numbers = list.values(&[Indices::over(0..list.shape[0].min(MOST_POINTS))]).ok()?;
        let (unit, calendar) = (list.unit.clone(), list.text("calendar"));
        let times = Labels::of_numbers("", numbers, unit, calendar.as_deref(), list.encoding())
            .ok()?
            .numbers()?;
        times
            .array_windows()
            .map(|[a, b]| (b - a).abs().round())
            .filter(|&it| it > 0.0)
            .reduce(f64::min)
    });
    let (step, unit) = match step.unwrap_or(24.0 * HOUR) / HOUR {
        hours if hours >= 28.0 * 24.0 => ((hours / 730.5).round(), "month"),
        hours if hours % 24.0 == 0.0 => (hours / 24.0, "day"),
        hours if hours % 1.0 == 0.0 => (hours, "h"),
        hours => ((hours * HOUR).round(), "s"),
    };
    format!(
        "nodes({}, 4)",
        [step, 4.0 * step].map(|lead| format!("{} {unit}", decimal(lead))).iter().join(", ")
    )
}
