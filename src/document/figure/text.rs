//! Makes text fit without a font at hand, by widths that are a little more than Helvetica's.

pub(crate) const LINE: f64 = 15.0;
const SIZE: f64 = 12.0;
const MOST_LINES: usize = 3;

/// In pixels. It holds for bold type too.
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

/// A few lines. What is still too long loses its middle, since names tend to differ at their ends.
pub(crate) fn wrap(text: &str, room: f64) -> Vec<String> {
    let (mut lines, mut rest) = (vec![], text.trim());
    while fitting(rest, room) < rest.len() {
        if lines.len() + 1 == MOST_LINES {
            let backwards: String = rest.chars().rev().collect();
            let kept = fitting(&backwards, room - advance('…'));
            lines.push(format!("…{}", &rest[rest.len() - kept..]));
            return lines;
        }
        let most = fitting(rest, room);
        let gap = rest[..most].rfind([' ', '-', '_', '/']).filter(|&at| at > most / 3);
        let (line, after) = rest.split_at(gap.map_or(most, |at| at + 1));
        lines.push(line.trim_end().to_owned());
        rest = after.trim_start();
    }
    lines.push(rest.to_owned());
    lines
}
