//! `rows = "180:"`, which limits an object to some of its reference's rows.

use std::ops::Range;
use std::str::FromStr;

use serde::Deserialize;

/// As a slice of Python's: the end is left out, and a negative number counts from it.
#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub(crate) struct RowSlice([Option<i64>; 2]);

impl FromStr for RowSlice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let end = |text: &str| {
            Some(text.trim()).filter(|it| !it.is_empty()).map(str::parse).transpose().ok()
        };
        let ends = text.split_once(':').and_then(|(start, stop)| Some([end(start)?, end(stop)?]));
        ends.map(Self).ok_or("expected START:STOP as in Python, such as 180: or :50 or -20:")
    }
}

impl TryFrom<String> for RowSlice {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl RowSlice {
    /// Nothing if it is empty, or reaches beyond so many rows.
    pub fn within(self, rows: usize) -> Option<Range<usize>> {
        let place = |end: i64| {
            rows.checked_add_signed(end.min(0) as isize).filter(|_| end < 0).or(end.try_into().ok())
        };
        let (start, stop) =
            (self.0[0].map_or(Some(0), place)?, self.0[1].map_or(Some(rows), place)?);
        (start < stop && stop <= rows).then_some(start..stop)
    }
}

impl std::fmt::Display for RowSlice {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [start, stop] = self.0.map(|end| end.map_or(String::new(), |it| it.to_string()));
        write!(f, "{start}:{stop}")
    }
}
