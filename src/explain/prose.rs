//! Sentences laid out in lines.

use common::diagnostic::printable;

const WIDTH: usize = 100;
const LABEL: usize = 12;

/// Stands for a space at which no line may end.
const TIE: &str = "\u{a0}";

/// A phrase that stays on one line, as a number does with its unit.
pub(super) fn unbroken(phrase: &str) -> String {
    phrase.replace(' ', TIE)
}

/// A label, with its text hanging beside it.
pub(super) fn entry(label: &str, text: &str) -> String {
    let labels = std::iter::once(label).chain(std::iter::repeat(""));
    let lines = labels.zip(wrap(text, within(WIDTH - LABEL - 2)));
    lines.map(|(label, line)| format!("  {label:LABEL$}{line}\n")).collect()
}

pub(super) fn paragraph(text: &str) -> String {
    wrap(text, within(WIDTH - 2)).iter().map(|line| format!("  {line}\n")).collect()
}

/// Lines that each fit, but for a word that is too long, which gets a line to itself.
pub(super) fn wrap(text: &str, fits: impl Fn(&str) -> bool) -> Vec<String> {
    let mut lines: Vec<String> = vec![];
    for word in printable(text).split_ascii_whitespace().map(|word| word.replace(TIE, " ")) {
        match lines.last_mut() {
            Some(line) if fits(&format!("{line} {word}")) => *line += &format!(" {word}"),
            _ => lines.push(word),
        }
    }
    lines
}

fn within(columns: usize) -> impl Fn(&str) -> bool {
    move |line| line.chars().count() <= columns
}
