//! Chooses the start dates of a dated object, and gives them their roles by period.

use std::ops::Range;
use std::sync::Arc;

use common::diagnostic::{Diagnostic, Span, count, sentence};
use itertools::Itertools;
use lang::contract::Schema;

use super::file::{ObjectEntry, Share, SpannedText, StartsEntry, StudyFile};
use super::role::Role;
use super::table::SamplesTable;
use crate::data::{Clock, Series, Stamps, Starts, bad_reference, duration, read_dates};

/// The periods of a `split`, in the order of their roles.
pub(super) struct Periods(Vec<(Role, Range<i64>)>);

fn fault(title: impl Into<String>, at: &Span, label: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("period", title.into()).at(at, label)
}

impl Periods {
    /// Nothing if the roles come from the samples table.
    pub fn of(
        entry: &ObjectEntry,
        file: &StudyFile,
        clock: &Clock,
    ) -> Result<Option<Self>, Diagnostic> {
        let Some(split) = &entry.split else { return Ok(None) };
        let mut periods: Vec<(Role, Range<i64>, Span)> = vec![];
        for (role, share) in split.get_ref().shares() {
            let (Share::Period(ends), at) = (share.get_ref(), file.span(share)) else { continue };
            let [begin, end] = ends.each_ref().map(|end| {
                let help =
                    "write a year, a month, a day or an hour, as in \"2015\" or \"2015-10-31T06\"";
                let title = format!("`{end}` is no date of the calendar `{}`", clock.calendar);
                clock
                    .calendar
                    .period(&end.to_string())
                    .ok_or_else(|| fault(title, &at, "").help(help))
            });
            let period = begin?.start..end?.end;
            if period.is_empty() {
                return Err(
                    fault("this period ends before it begins", &at, "").help("swap its ends")
                );
            }
            let overlaps = |(_, other, _): &&(_, Range<i64>, _)| {
                other.start < period.end && period.start < other.end
            };
            if let Some((other, known, there)) = periods.iter().find(overlaps) {
                let title = format!("the periods of {} and {} overlap", other.name(), role.name());
                return Err(fault(
                    title,
                    &at,
                    format!("shares {} with it", clock.show(known.start.max(period.start))),
                )
                .at(there, "includes both its ends whole")
                .help("end one before the other begins, so that no truth serves two roles"));
            }
            periods.push((role, period, at));
        }
        Ok(Some(Self(periods.into_iter().map(|(role, period, _)| (role, period)).collect())))
    }

    /// A start has a role only if it and all its frames lie in that role's period.
    pub fn role_of(&self, start: i64, clock: &Clock) -> Option<Role> {
        let extent = clock.extent(start);
        let mut periods = self.0.iter();
        periods
            .find(|(_, it)| it.start <= extent.start && extent.end <= it.end)
            .map(|&(role, _)| role)
    }
}

/// The starts whose frames are all in the `series`, with a warning if others are left out.
pub(super) fn choose(
    entry: &ObjectEntry,
    file: &StudyFile,
    schema: &Schema,
    table: Option<&SamplesTable>,
    series: &Series,
) -> Result<(Starts, Option<Diagnostic>), Diagnostic> {
    let unusable = |error| bad_reference(&series.paths()[0], error);
    let mut truths: Vec<(Arc<Stamps>, bool)> = vec![];
    for (_, field) in schema.answers().filter(|(_, field)| field.layout.file.is_none()) {
        let clock = truths.first().map(|(stamps, _)| &stamps.clock);
        let has_frames = schema.time().is_some_and(|time| field.axes.contains(&time));
        truths.push((series.stamps(field, schema, clock).map_err(unusable)?, has_frames));
    }
    let Some((stamps, _)) = truths.first() else {
        return Err(bad_reference(
            &series.paths()[0],
            "the schema has all its truths in other files",
        ));
    };
    let (clock, periods) = (&stamps.clock, Periods::of(entry, file, &stamps.clock)?);
    let mut wanted = candidates(entry, file, table, periods.as_ref(), stamps)?;
    wanted.retain(|&start| periods.as_ref().is_none_or(|it| it.role_of(start, clock).is_some()));

    let (mut kept, mut lacking) = (vec![], vec![]);
    for start in wanted {
        let frames = truths.iter().flat_map(|(stamps, has_frames)| {
            let frames = if *has_frames { clock.frames() } else { 1 };
            (0..frames).map(move |frame| (stamps, has_frames.then_some(frame)))
        });
        let absent = |(stamps, frame): (&Arc<Stamps>, _)| {
            stamps.find(start, frame).map(|found| found.is_none().then_some(frame)).transpose()
        };
        match frames.filter_map(absent).next().transpose().map_err(unusable)? {
            Some(frame) => lacking.push((start, clock.valid_time(start, frame))),
            None => kept.push(start),
        }
    }
    let ends = [stamps.times().next(), stamps.times().next_back()].map(Option::unwrap_or_default);
    let mut notes = vec![format!("The series runs from {}.", clock.spell(&ends).join(" to "))];
    notes.extend(lacking.first().map(|&(start, valid)| {
        format!(
            "The start {} needs an entry for {}, which it lacks.",
            clock.show(start),
            clock.show(valid)
        )
    }));
    let (name, shares) =
        (entry.name.get_ref(), entry.split.iter().flat_map(|it| it.get_ref().shares()));
    let has_none = |(role, _): &(Role, _)| {
        let role_of = |&start: &i64| periods.as_ref()?.role_of(start, clock);
        *role != Role::Fit && !kept.iter().any(|start| role_of(start) == Some(*role))
    };
    let empty = shares.filter(has_none).map(|(role, share)| (role.name(), file.span(share))).next();
    if let Some((what, at)) =
        empty.or(kept.is_empty().then(|| ("any role", file.span(&entry.name))))
    {
        let help = "a start needs a truth for each of its frames, all within the period; check `starts` and the leads";
        return Err(fault(format!("`{name}` has no start for {what}"), &at, "gives none")
            .notes(notes)
            .help(help));
    }
    let left_out = (!lacking.is_empty()).then(|| {
        let title =
            format!("the reference of `{name}` lacks a frame of {}", count(lacking.len(), "start"));
        Diagnostic::warning("left-out-starts", title)
            .notes(notes)
            .note("They are left out for all methods.")
    });
    Ok((Starts::new(clock.clone(), kept), left_out))
}

/// The times that `starts` and the samples table both allow, ascending.
fn candidates(
    entry: &ObjectEntry,
    file: &StudyFile,
    table: Option<&SamplesTable>,
    periods: Option<&Periods>,
    stamps: &Stamps,
) -> Result<Vec<i64>, Diagnostic> {
    let clock = &stamps.clock;
    let of_table = |table: &SamplesTable| {
        let time = |row| table.start(row, clock);
        table
            .rows
            .iter()
            .map(time)
            .try_collect::<_, Vec<_>, _>()
            .map(|all| all.into_iter().sorted().collect_vec())
    };
    let listed = table.map(of_table).transpose()?;
    let mut times = match entry.starts.as_ref().map(|it| (it.get_ref(), it.span())) {
        None => listed.clone().unwrap_or_else(|| stamps.times().collect()),
        Some((StartsEntry::Listed { file: path, dataset }, span)) => {
            let written = SpannedText::new(span, path.clone());
            let path = file.path(&written);
            read_dates(&path, dataset, clock).map_err(|why| {
                file.named_at(&written, Diagnostic::cannot_read(&path, sentence(why)))
            })?
        }
        Some((StartsEntry::Every(text), span)) => {
            let (step, first) = (
                step(text, &file.span(&SpannedText::new(span, text.clone())), clock)?,
                stamps.times().next(),
            );
            let midnight = clock.calendar.time(clock.calendar.date(first.unwrap_or_default()));
            let is_kept = |&time: &i64| {
                let period = periods.iter().flat_map(|it| &it.0).find(|(_, it)| it.contains(&time));
                clock.between(period.map_or(midnight, |(_, it)| it.start), time) % step == 0
            };
            stamps.times().filter(is_kept).collect()
        }
    };
    times.retain(|time| listed.as_ref().is_none_or(|listed| listed.binary_search(time).is_ok()));
    Ok(times.into_iter().sorted().dedup().collect())
}

/// A length of time in the study, in seconds or else in months, as the object's leads are.
pub(super) fn step(text: &str, at: &Span, clock: &Clock) -> Result<i64, Diagnostic> {
    let (unit, example) = if clock.is_monthly { ("month", "3 month") } else { ("s", "6 h") };
    duration(text, unit).ok_or_else(|| {
        fault(format!("\"{text}\" is no length of time in the unit of the leads"), at, "")
            .help(format!("write a positive number and its unit, as in \"{example}\""))
    })
}
