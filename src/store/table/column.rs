//! Reads a column of numbers, with decimal points or decimal commas.
//!
//! `1,234` means two things. It is read only where other cells of its column settle which.

use common::{ReadError, ReadResult, bail};

use crate::array::{ArrayReader, ReadRegion};
use crate::{Indices, Precision};

/// How spreadsheets, pandas and R mark a value as missing, in lower case.
const MISSING: [&str; 8] = ["", "na", "n/a", "#n/a", "<na>", "null", "none", "-"];

/// Marks that only ever group digits.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

#[derive(Clone, Copy)]
struct Notation {
    decimal: char,
    thousands: char,
}

const POINT: Notation = Notation { decimal: '.', thousands: ',' };
const COMMA: Notation = Notation { decimal: ',', thousands: '.' };

impl Notation {
    fn parse(self, cell: &str) -> Option<f64> {
        let cell = with_sign_first(cell);
        let (whole, fraction) = cell.split_at(cell.find(self.decimal).unwrap_or(cell.len()));
        let is_spacer = |c: char| c == self.thousands || SPACERS.contains(&c);
        let mut groups = whole.trim_start_matches(['-', '+']).split(is_spacer);
        let first = groups.next()?;
        let is_digits = |group: &str| group.bytes().all(|b| b.is_ascii_digit());
        let can_lead = (1..=3).contains(&first.len()) && !first.starts_with('0');
        if !groups.all(|group| can_lead && group.len() == 3 && is_digits(group)) {
            return None;
        }
        (whole.replace(is_spacer, "") + &fraction.replacen(self.decimal, ".", 1)).parse().ok()
    }
}

/// Spreadsheets may write −5 as `(5)` or `5-`.
fn with_sign_first(cell: &str) -> String {
    let cell = cell.replace('−', "-");
    let in_brackets = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    match in_brackets.or_else(|| cell.strip_suffix('-')) {
        Some(size) => format!("-{size}"),
        None => cell,
    }
}

/// A cell that is no number spoils its own row alone.
pub struct NumberColumn(pub Vec<ReadResult<f64>>);

impl NumberColumn {
    /// Each cell comes with its line. Files with semicolons come from places where a point may
    /// group thousands.
    pub fn parse(name: &str, cells: &[(usize, &str)], has_semicolons: bool) -> ReadResult<Self> {
        let notation = notation(name, cells, has_semicolons)?;
        let value = |&(line, cell): &(usize, &str)| match notation.parse(cell) {
            Some(value) => Ok(value),
            None => match cell.to_lowercase().as_str() {
                "true" => Ok(1.0),
                "false" => Ok(0.0),
                word if MISSING.contains(&word) => Ok(f64::NAN),
                _ => Err(ReadError::of_sample(format!(
                    "line {line} has `{cell:.40}`, which is not a number"
                ))),
            },
        };
        Ok(Self(cells.iter().map(value).collect()))
    }

    /// The text of a float has just the digits that tell it from the next of its own precision.
    pub fn in_single_precision(mut self) -> Self {
        self.0.iter_mut().flatten().for_each(|value| *value = f64::from(*value as f32));
        self
    }
}

fn notation(name: &str, cells: &[(usize, &str)], has_semicolons: bool) -> ReadResult<Notation> {
    let (mut point, mut comma, mut ambiguous) = (None, None, None);
    for &(line, cell) in cells.iter().filter(|(_, cell)| cell.contains(['.', ','])) {
        let first = match (POINT.parse(cell), COMMA.parse(cell)) {
            (Some(_), None) => &mut point,
            (None, Some(_)) => &mut comma,
            (Some(_), Some(_)) if has_semicolons || cell.contains(',') => &mut ambiguous,
            _ => continue,
        };
        first.get_or_insert((line, cell));
    }
    match (point, comma, ambiguous) {
        (Some((a, point)), Some((b, comma)), _) => bail!(
            "the column `{name}` has a decimal point in line {a} (`{point:.40}`), \
             and a decimal comma in line {b} (`{comma:.40}`); keep to one"
        ),
        (None, Some(_), _) => Ok(COMMA),
        (None, None, Some((line, cell))) => bail!(
            "in the column `{name}`, line {line}, `{cell}` could be {} or {}; save the numbers \
             with more decimals, or with decimal points and commas between the columns",
            cell.replace(',', "."),
            cell.replace(['.', ','], "")
        ),
        _ => Ok(POINT),
    }
}

impl ReadRegion for NumberColumn {
    fn read<T: Precision>(&self, region: &[Indices], out: &mut [T]) -> ReadResult<()> {
        for (row, out) in region[0].iter().zip(out) {
            *out = T::of(self.0[row].clone()?);
        }
        Ok(())
    }
}

impl ArrayReader for NumberColumn {}
