//! Makes text fit without a font at hand, by widths that are a little more than Helvetica's.

pub(crate) const LINE: f64 = 15.0;
pub(super) const SIZE: f64 = 12.0;

/// The width of a text in pixels, in plain or in bold type.
pub(crate) fn width(text: &str) -> f64 {
    text.chars().map(advance).sum()
}

fn advance(c: char) -> f64 {
    SIZE * match c {
        'i' | 'j' | 'l' | 'I' | ' ' | '.' | ',' | '\'' | '|' | '/' => 0.3,
        'f' | 't' | 'r' | '-' | '(' | ')' | '[' | ']' | ':' | ';' => 0.38,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.95,
        'A'..='Z' | '&' => 0.76,
        _ if c.is_ascii() || c == '−' => 0.6,
        _ => 1.05,
    }
}

/// The longest start of a text that fits, as a length in bytes. It has at least one character.
fn fitting(text: &str, room: f64) -> usize {
    let mut used = 0.0;
    let overflows = |&(at, c): &(usize, char)| {
        used += advance(c);
        at > 0 && used > room
    };
    text.char_indices().find(overflows).map_or(text.len(), |(at, _)| at)
}

/// A name in a few lines. One that is still too long loses its middle, since names tend to differ
/// at their ends.
pub(crate) fn wrap(name: &str, room: f64) -> Vec<String> {
    break_lines(name, room, 3, &[' ', '-', '_', '/'])
}

/// Breaks only at spaces, so that a number keeps its sign.
pub(super) fn wrap_sentences(text: &str, room: f64) -> Vec<String> {
    break_lines(text, room, usize::MAX, &[' '])
}

/// As much of a name's end as fits in one line.
pub(crate) fn shortened(name: &str, room: f64) -> String {
    break_lines(name, room, 1, &[]).concat()
}

fn break_lines(text: &str, room: f64, most_lines: usize, breaks: &[char]) -> Vec<String> {
    let (mut lines, mut rest) = (vec![], text.trim());
    while fitting(rest, room) < rest.len() {
        if lines.len() + 1 == most_lines {
            let backwards: String = rest.chars().rev().collect();
            let kept = fitting(&backwards, room - advance('…'));
            lines.push(format!("…{}", &rest[rest.len() - kept..]));
            return lines;
        }
        let most = fitting(rest, room);
        let gap = rest[..most].rfind(breaks).filter(|&at| at > most / 3);
        let (line, after) = rest.split_at(gap.map_or(most, |at| at + 1));
        lines.push(line.trim_end().to_owned());
        rest = after.trim_start();
    }
    lines.push(rest.to_owned());
    lines
}
