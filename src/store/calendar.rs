//! Dates in the calendars of the CF conventions. A time is a number of seconds from the start of
//! 1970 in its calendar.

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use common::{ReadResult, bail, file_error};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

const DAY: f64 = 86_400.0;

/// The first day of the Gregorian calendar, which followed 4 October in the Julian one.
const REFORM: Day = (1582, 10, 15);

/// A year, a month from 1 and a day from 1. The year before 1 is 0.
pub type Day = (i64, i64, i64);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Calendar {
    /// Julian until the reform, and Gregorian from then on.
    Standard,
    ProlepticGregorian,
    Julian,
    #[serde(rename = "noleap")]
    NoLeap,
    AllLeap,
    #[serde(rename = "360_day")]
    Day360,
}

/// Each calendar's names, from the one that is shown.
const NAMES: [(Calendar, &[&str]); 6] = [
    (Calendar::Standard, &["standard", "gregorian", "utc"]),
    (Calendar::ProlepticGregorian, &["proleptic_gregorian"]),
    (Calendar::Julian, &["julian"]),
    (Calendar::NoLeap, &["noleap", "365_day", "no_leap", "365"]),
    (Calendar::AllLeap, &["all_leap", "366_day", "366"]),
    (Calendar::Day360, &["360_day", "360"]),
];

impl fmt::Display for Calendar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        NAMES.iter().filter(|(known, _)| known == self).try_for_each(|(_, all)| f.pad(all[0]))
    }
}

impl Calendar {
    /// With no name it is the standard one.
    pub fn named(name: Option<&str>) -> ReadResult<Self> {
        let name = name.unwrap_or("standard").to_lowercase();
        let found = NAMES.iter().find(|(_, names)| names.contains(&name.as_str()));
        found
            .map(|&(calendar, _)| calendar)
            .ok_or_else(|| file_error!("CF has no calendar `{name}`"))
    }

    /// Whether equal times of both are the same moment. A model's calendar has moments of its own.
    pub fn is_comparable(self, other: Self) -> bool {
        let is_real = |it| matches!(it, Self::Standard | Self::ProlepticGregorian | Self::Julian);
        self == other || is_real(self) && is_real(other)
    }

    /// The times that numbers with a unit such as `hours since 2000-01-01` stand for, and the seconds
    /// in that unit. Nothing if it is no such unit.
    pub fn decode(self, units: &str, numbers: &[f64]) -> ReadResult<Option<(Vec<f64>, f64)>> {
        let lower = units.to_lowercase();
        let Some((step, origin)) = lower.split_once(" since ") else { return Ok(None) };
        let Some((day, seconds)) = self.parse_parts(origin) else {
            bail!("\"{units}\" does not count from a date of the calendar `{self}`");
        };
        let months = match step.trim().trim_end_matches('s') {
            "month" => 1.0,
            "year" | "yr" | "common_year" => 12.0,
            _ => {
                let Some((times, over)) = seconds_in(step.trim()) else {
                    bail!("\"{units}\" does not count in a unit of time");
                };
                let origin = self.days(day) as f64 * DAY + seconds;
                let time = |number: &f64| origin + number * times / over;
                return Ok(Some((numbers.iter().map(time).collect(), times / over)));
            }
        };
        // Months are those of the calendar, as whoever writes such a unit means them.
        let time = |number: &f64| {
            let after = (number * months).clamp(-1e9, 1e9);
            let start = |more: i64| {
                let month = day.1 - 1 + after.floor() as i64 + more;
                self.days((day.0 + month.div_euclid(12), month.rem_euclid(12) + 1, day.2)) as f64
            };
            (start(0) + (after - after.floor()) * (start(1) - start(0))) * DAY + seconds
        };
        Ok(Some((numbers.iter().map(time).collect(), months * 30.0 * DAY)))
    }

    /// The time of a text such as `2000-01-31` or `2000-01-31T06:00:00Z`.
    pub fn parse(self, text: &str) -> Option<f64> {
        // A text such as `1-2-3` is a date only where a unit says so.
        let has_year = text.trim().find('-') == Some(4) && text.trim().len() >= 10;
        let (day, seconds) = self.parse_parts(&text.to_lowercase()).filter(|_| has_year)?;
        Some(self.days(day) as f64 * DAY + seconds)
    }

    /// The times from the beginning to the end of a year, a month, a day, an hour or a minute, as in
    /// `2015`, `2015-10`, `2015-10-31T06` or `2015103106`.
    pub fn period(self, text: &str) -> Option<Range<i64>> {
        static SHORT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(\d{4})(\d\d)(?:(\d\d)(?:[t_ ]?(\d\d)(\d\d)?z?)?)?$")
                .expect("the pattern is sound")
        });
        let mut text = text.trim().to_lowercase();
        if let Some(found) = SHORT.captures(&text) {
            let parts = found.iter().skip(1).flatten().zip(["", "-", "-", "t", ":"]);
            text = parts.map(|(part, mark)| format!("{mark}{}", part.as_str())).collect();
        }
        let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|it| !it.is_empty());
        let has_year = numbers.clone().next()?.len() == 4;
        let (day, seconds) = self.parse_parts(&text).filter(|_| has_year)?;
        let begin = self.time(day) + seconds.round() as i64;
        Some(
            begin..match numbers.count() {
                1 => self.months_after(begin, 12),
                2 => self.months_after(begin, 1),
                3 => begin + DAY as i64,
                4 => begin + 3600,
                5 => begin + 60,
                _ => begin + 1,
            },
        )
    }

    /// The day that a time falls on.
    pub fn date(self, time: i64) -> Day {
        self.day(time.div_euclid(DAY as i64))
    }

    /// The time at which a day begins.
    pub fn time(self, day: Day) -> i64 {
        self.days(day) * DAY as i64
    }

    /// The beginning of the month that comes so many after that of a time.
    pub fn months_after(self, time: i64, months: i64) -> i64 {
        let (year, month, _) = self.date(time);
        let month = month - 1 + months;
        self.time((year + month.div_euclid(12), month.rem_euclid(12) + 1, 1))
    }

    /// The day of a text in lower case, and the seconds from its start in universal time.
    fn parse_parts(self, text: &str) -> Option<(Day, f64)> {
        static DATE: LazyLock<Regex> = LazyLock::new(|| {
            let day = r"(-?\d{1,6})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?";
            let time = r"(?:(?:t|_| +)(\d\d?)(?::(\d\d?)(?::(\d\d?(?:\.\d*)?))?)?)?";
            let zone = r" *(?:z|utc|gmt)? *(?:([-+ ])(\d\d?)(?::?(\d\d))?)?";
            Regex::new(&format!("^{day}{time}{zone}$")).expect("the pattern is sound")
        });
        let found = DATE.captures(text.trim())?;
        let part = |at: usize| found.get(at).and_then(|part| part.as_str().parse::<f64>().ok());
        let [year, month, day] = [1, 2, 3].map(|at| part(at).unwrap_or(1.0) as i64);
        let [hour, minute, second, zone_hours, zone_minutes] =
            [4, 5, 6, 8, 9].map(|at| part(at).unwrap_or(0.0));
        let sign = if found.get(7).is_some_and(|sign| sign.as_str() == "-") { -1.0 } else { 1.0 };
        let minutes = 60.0 * hour + minute - sign * (60.0 * zone_hours + zone_minutes);
        // These two calendars go from the year -1 to the year 1.
        let lacks_zero = matches!(self, Self::Standard | Self::Julian) && year < 0;
        let day = (year + i64::from(lacks_zero), month, day);
        let exists = (1..=12).contains(&month) && self.day(self.days(day)) == day;
        (exists && hour <= 24.0 && minute < 60.0 && second < 61.0)
            .then_some((day, 60.0 * minutes + second))
    }

    /// `2000-01-31`, with as much of the time of day as it needs, to the millisecond.
    pub fn show(self, time: f64) -> String {
        if time.is_nan() || time.abs() > 1e15 {
            return "no date".to_owned();
        }
        let all = (time * 1000.0).round() as i64;
        let (year, month, day) = self.day(all.div_euclid(86_400_000));
        let (minutes, rest) = (all.rem_euclid(86_400_000) / 60_000, all.rem_euclid(60_000));
        let mut text = format!("{year:04}-{month:02}-{day:02}");
        if minutes + rest > 0 {
            text += &format!("T{:02}:{:02}", minutes / 60, minutes % 60);
        }
        if rest > 0 {
            text += format!(":{:02}.{:03}", rest / 1000, rest % 1000).trim_end_matches(".000");
        }
        text
    }

    /// How many days a day comes after the first of 1970.
    fn days(self, (year, month, day): Day) -> i64 {
        // In a year that starts in March, the leap day comes last.
        let (from_march, months) = (year - i64::from(month < 3), (month + 9) % 12);
        let plain = 365 * from_march + (153 * months + 2) / 5 + day - 1;
        let leaps = |every: i64| from_march.div_euclid(every);
        match self {
            Self::Standard if (year, month, day) < REFORM => Self::Julian.days((year, month, day)),
            Self::Standard | Self::ProlepticGregorian => {
                plain + leaps(4) - leaps(100) + leaps(400) - 719_468
            }
            Self::Julian => plain + leaps(4) - 719_470,
            Self::NoLeap => plain - 718_991,
            Self::AllLeap => plain + from_march - 720_960,
            Self::Day360 => 360 * (year - 1970) + 30 * (month - 1) + day - 1,
        }
    }

    /// The inverse of [`Self::days`].
    fn day(self, days: i64) -> Day {
        if self == Self::Standard {
            let is_julian = days < self.days(REFORM);
            return if is_julian { Self::Julian } else { Self::ProlepticGregorian }.day(days);
        }
        let cycle = self.days((2370, 1, 1)) - self.days((1970, 1, 1));
        let latest = 1971 + (400 * days).div_euclid(cycle);
        let months =
            (latest - 3..=latest).flat_map(|year| (1..=12).map(move |month| (year, month)));
        let mut starts = months.map(|(year, month)| (year, month, self.days((year, month, 1))));
        let (year, month, start) = starts.rfind(|it| it.2 <= days).expect("the guess is close");
        (year, month, days - start + 1)
    }
}

/// The seconds in a unit of time, as a fraction.
fn seconds_in(unit: &str) -> Option<(f64, f64)> {
    Some(match unit.strip_suffix('s').filter(|rest| rest.len() > 1).unwrap_or(unit) {
        "week" => (7.0 * DAY, 1.0),
        "day" | "d" => (DAY, 1.0),
        "hour" | "hr" | "h" => (3600.0, 1.0),
        "minute" | "min" => (60.0, 1.0),
        "second" | "sec" | "s" => (1.0, 1.0),
        "millisecond" | "msec" | "ms" => (1.0, 1e3),
        "microsecond" | "usec" | "us" => (1.0, 1e6),
        "nanosecond" | "nsec" | "ns" => (1.0, 1e9),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn date(number: f64, units: &str, calendar: &str) -> String {
        let calendar = Calendar::named(Some(calendar)).unwrap();
        calendar.show(calendar.decode(units, &[number]).unwrap().unwrap().0[0])
    }

    #[test]
    fn each_calendar_has_its_own_years() {
        // 1900 is a leap year in the Julian calendar alone.
        for (calendar, after_59_days, days_in_400_years) in [
            ("standard", "1900-03-01", 146_097.0),
            ("proleptic_gregorian", "1900-03-01", 146_097.0),
            ("julian", "1900-02-29", 146_100.0),
            ("365_day", "1900-03-01", 146_000.0),
            ("all_leap", "1900-02-29", 146_400.0),
            ("360_day", "1900-02-30", 144_000.0),
        ] {
            assert_eq!(date(59.0, "days since 1900-1-1", calendar), after_59_days);
            assert_eq!(date(days_in_400_years, "days since 1900-1-1", calendar), "2300-01-01");
        }
    }

    #[test]
    fn the_standard_calendar_skips_ten_days_of_1582() {
        assert_eq!(date(1.0, "days since 1582-10-04", "standard"), "1582-10-15");
        assert_eq!(date(1.0, "days since 1582-10-04", "proleptic_gregorian"), "1582-10-05");
        assert!(Calendar::Standard.decode("days since 1582-10-10", &[]).is_err());
        // The first time of the NCEP reanalysis, in its older files.
        assert_eq!(date(17_067_072.0, "hours since 1-1-1 00:00:0.0", "gregorian"), "1948-01-01");
    }

    #[test]
    fn origins_may_have_a_time_and_a_zone() {
        for (number, units, expected) in [
            (1e9, "seconds since 1970-01-01T00:00:00Z", "2001-09-09T01:46:40"),
            (0.0, "seconds since 1992-10-8 15:15:42.5 -6:00", "1992-10-08T21:15:42.500"),
            (-1.5, "Hours since 2000-01-01 00:00:00 UTC", "1999-12-31T22:30"),
            (0.0, "minutes since 2000-01-01 00:00 +0530", "1999-12-31T18:30"),
            (8.64e13, "nanoseconds since 2020-02-28", "2020-02-29"),
            (13.5, "months since 1960-01", "1961-02-15"),
        ] {
            assert_eq!(date(number, units, "standard"), expected, "{units}");
        }
    }

    #[test]
    fn every_day_reads_back_as_itself() {
        for (calendar, _) in NAMES {
            for time in (-700_000..1_000_000).step_by(997).map(|day| f64::from(day) * DAY) {
                assert_eq!(calendar.parse(&calendar.show(time)), Some(time), "{calendar}");
            }
        }
    }
}
