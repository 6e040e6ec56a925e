//! Start dates, and the valid times of their frames. A time is in whole seconds of a calendar.

use std::collections::HashMap;
use std::ops::Range;

use common::{ReadResult, bail};
use itertools::Itertools;
use lang::contract::{DatePart, Schema, Spacing};
use store::Calendar;

use super::labels::{LabelValues, Labels};

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

/// How an object tells the time.
#[derive(Clone)]
pub(crate) struct Clock {
    pub calendar: Calendar,
    /// Dates are compared by year and month, so each stands at the beginning of its month.
    pub is_monthly: bool,
    /// Each frame's lead, in seconds or in months.
    leads: Vec<f64>,
    /// How far a cell reaches to each side of its lead. Nodes have none.
    reach: Option<f64>,
}

impl Clock {
    pub fn new(calendar: Calendar, schema: &Schema) -> Self {
        let Some(time) = schema.time().map(|time| &schema.axes[time]) else {
            return Self { calendar, is_monthly: false, leads: vec![], reach: None };
        };
        let unit = time.seconds().unwrap_or(1.0);
        let reach = match time.spacing {
            Spacing::Cells(width) => Some(unit * width / time.stride as f64 / 2.0),
            _ => None,
        };
        let leads = time.points.iter().map(|point| unit * point).collect();
        Self { calendar, is_monthly: time.is_in_months(), leads, reach }
    }

    fn settled(&self, time: i64) -> i64 {
        if self.is_monthly { self.calendar.months_after(time, 0) } else { time }
    }

    /// The time of a date in any spelling.
    pub fn parse(&self, text: &str) -> Option<i64> {
        Some(self.settled(self.calendar.period(text)?.start))
    }

    /// The time of each label that has one. Nothing if they are no dates.
    pub(super) fn times(&self, labels: &Labels) -> ReadResult<Option<Vec<Option<i64>>>> {
        let (times, calendar) = match &labels.values {
            LabelValues::Dates(times, calendar) => (times, calendar),
            LabelValues::Texts(texts) => {
                let times = texts.iter().map(|text| self.parse(text)).collect_vec();
                return Ok(times.iter().all(Option::is_some).then_some(times));
            }
            LabelValues::Numbers(..) => return Ok(None),
        };
        if !calendar.is_comparable(self.calendar) {
            bail!(
                "its `{}` has dates of the calendar `{calendar}`, but the reference's are of `{}`",
                labels.name,
                self.calendar
            );
        }
        // Days in single precision miss their hour by minutes.
        let rounded = |time: f64| {
            let to = |step: i64| (time / step as f64).round() as i64 * step;
            let mut candidates = [HOUR, HOUR / 2, 600, 60].map(to).into_iter();
            candidates.find(|&it| (it as f64 - time).abs() <= labels.rounding).unwrap_or(to(1))
        };
        let time = |&time: &f64| (time.abs() < 1e15).then(|| self.settled(rounded(time)));
        Ok(Some(times.iter().map(time).collect()))
    }

    pub fn frames(&self) -> usize {
        self.leads.len()
    }

    fn after(&self, start: i64, lead: f64) -> i64 {
        match self.is_monthly {
            true => self.calendar.months_after(start, (lead + 1e-6).floor() as i64),
            false => start + lead.round() as i64,
        }
    }

    /// How much later one time is than another, in seconds or else in months.
    pub fn between(&self, earlier: i64, later: i64) -> i64 {
        let months =
            |time: i64| 12 * self.part(time, DatePart::Year) + self.part(time, DatePart::Month);
        if self.is_monthly { months(later) - months(earlier) } else { later - earlier }
    }

    /// The lead of the last frame, in seconds or else in months.
    pub fn longest_lead(&self) -> i64 {
        self.leads.last().map_or(0, |lead| (lead + self.reach.unwrap_or(0.0)).round() as i64)
    }

    /// The valid time of a frame. A field that has no frames is valid at the start.
    pub fn valid_time(&self, start: i64, frame: Option<usize>) -> i64 {
        frame.map_or(start, |frame| self.after(start, self.leads[frame]))
    }

    /// The times at which a frame's entry may be stamped.
    pub fn stamped(&self, start: i64, frame: Option<usize>) -> Range<i64> {
        match frame.zip(self.reach) {
            Some((frame, reach)) => {
                self.after(start, self.leads[frame] - reach)
                    ..self.after(start, self.leads[frame] + reach)
            }
            None => self.valid_time(start, frame)..self.valid_time(start, frame) + 1,
        }
    }

    /// The times that a start and all its frames take up.
    pub fn extent(&self, start: i64) -> Range<i64> {
        let last = self.frames().checked_sub(1);
        let [first, last] = [last.and(Some(0)), last].map(|frame| self.stamped(start, frame));
        first.start.min(start)..last.end.max(start + 1)
    }

    /// Seasons are counted from 0, which is December to February.
    pub fn part(&self, time: i64, part: DatePart) -> i64 {
        let (year, month, _) = self.calendar.date(time);
        match part {
            DatePart::Date => time,
            DatePart::Year => year,
            DatePart::Season => month % 12 / 3,
            DatePart::Month => month,
            DatePart::DayOfYear => (time - self.calendar.time((year, 1, 1))) / DAY + 1,
            DatePart::Hour => time.rem_euclid(DAY) / HOUR,
        }
    }

    /// In ISO 8601, and as short as all of them allow.
    pub fn spell(&self, times: &[i64]) -> Vec<String> {
        const MIDNIGHT: &str = "T00:00:00";
        let all_are = |step: i64| times.iter().all(|time| time % step == 0);
        // A lone first of the month is a day, unless the leads are months.
        let are_months = self.is_monthly
            || times.len() > 1 && times.iter().all(|&it| it == self.calendar.months_after(it, 0));
        let spare = [(are_months, 12), (all_are(DAY), 9), (all_are(HOUR), 6), (all_are(60), 3)];
        let spare = spare.into_iter().find(|(fits, _)| *fits).map_or(0, |(_, spare)| spare);
        let spell = |&time: &i64| {
            let mut text = self.calendar.show(time as f64);
            text += &MIDNIGHT[text.find('T').map_or(0, |at| text.len() - at)..];
            text[..text.len() - spare].to_owned()
        };
        times.iter().map(spell).collect()
    }

    pub fn show(&self, time: i64) -> String {
        self.spell(&[time]).remove(0)
    }
}

/// The samples of a dated object.
pub(crate) struct Starts {
    pub clock: Clock,
    pub times: Vec<i64>,
    positions: HashMap<i64, usize>,
}

impl Starts {
    pub fn new(clock: Clock, times: Vec<i64>) -> Self {
        Self { positions: times.iter().copied().zip(0..).collect(), clock, times }
    }

    /// From what [`Self::labels`] gave.
    pub(super) fn of_labels(labels: &Labels, schema: &Schema) -> Option<Self> {
        let LabelValues::Dates(times, calendar) = &labels.values else { return None };
        Some(Self::new(Clock::new(*calendar, schema), times.iter().map(|&it| it as i64).collect()))
    }

    pub(super) fn labels(&self) -> Labels {
        let times = self.times.iter().map(|&time| time as f64).collect();
        let values = LabelValues::Dates(times, self.clock.calendar);
        Labels { name: "start".to_owned(), values, rounding: 0.0 }
    }

    pub fn position(&self, time: i64) -> Option<usize> {
        self.positions.get(&time).copied()
    }
}
