//! The one spelling of a sample's id.

use itertools::Itertools;

/// An id in its one spelling: `7`, `0007` and pandas' `7.0` are the same.
pub fn sample_id(text: &str) -> String {
    text.trim().split('/').map(plain_number).join("/")
}

/// A whole number without its spare zeros. Any other text stays as it is.
fn plain_number(text: &str) -> &str {
    let digits = match text.split_once('.') {
        Some((whole, fraction)) if fraction.bytes().all(|b| b == b'0') => whole,
        _ => text,
    };
    if digits.is_empty() || !digits.bytes().all(|b| b.is_ascii_digit()) {
        return text;
    }
    match digits.trim_start_matches('0') {
        "" => "0",
        number => number,
    }
}
