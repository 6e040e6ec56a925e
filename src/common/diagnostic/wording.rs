//! Phrases that many messages share.

use std::fmt::Display;

use itertools::Itertools;

/// The known name that a misspelt one most likely meant.
pub fn nearest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let name = name.to_lowercase();
    let distance = |other: &S| strsim::damerau_levenshtein(&name, &other.as_ref().to_lowercase());
    let length = name.chars().count();
    // Every one-letter name is one edit from every other, so for those only case counts.
    let reach = if length < 2 { 0 } else { (length / 3).max(1) };
    known.into_iter().filter(|other| length < 200 && distance(other) <= reach).min_by_key(distance)
}

/// Help for an unknown name: the nearest known one, or else all that `kinds` there are.
pub fn offer<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>, kinds: &str) -> String {
    let known: Vec<String> = known.into_iter().map(|name| name.as_ref().to_owned()).collect();
    match nearest(name, &known) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if known.is_empty() => format!("there are no {kinds}"),
        None if known.len() == 1 => format!("the only one is `{}`", known[0]),
        None => {
            format!("the {kinds} are {}", listing(known.iter().map(|name| format!("`{name}`"))))
        }
    }
}

/// "a, b and c", cut short after twenty.
pub fn listing(items: impl IntoIterator<Item = impl Display>) -> String {
    const SHOWN: usize = 20;
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > SHOWN + 1 {
        let more = format!("{} more", items.len() - SHOWN);
        items.truncate(SHOWN);
        items.push(more);
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.iter().join(", ")),
        _ => items.concat(),
    }
}

/// "1 group", "2 groups".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// A number for people: ten significant digits hide the noise of binary fractions.
pub fn decimal(value: f64) -> String {
    let rounded: f64 = format!("{value:.9e}").parse().unwrap_or(value) + 0.0;
    if rounded == 0.0 || !rounded.is_finite() || (1e-5..1e12).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// Control characters, and those that turn the direction of the text after them.
pub fn steers_terminal(c: char) -> bool {
    let turns = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    turns || c.is_control() && c != '\n' && c != '\t'
}

/// A user's text, with a stand-in for whatever could steer the terminal.
pub fn printable(text: &str) -> String {
    // The stand-in has the same length in bytes, which keeps spans valid.
    let stand_in = |c: char| match c.len_utf8() {
        1 => '?',
        2 => '¿',
        _ => char::REPLACEMENT_CHARACTER,
    };
    text.chars().map(|c| if steers_terminal(c) { stand_in(c) } else { c }).collect()
}

/// A phrase with a capital and a full stop.
pub fn sentence(phrase: impl Display) -> String {
    let phrase = phrase.to_string();
    let mut letters = phrase.chars();
    let Some(first) = letters.next() else { return ".".to_owned() };
    let stop = if phrase.ends_with(['.', '?']) { "" } else { "." };
    format!("{}{}{stop}", first.to_uppercase(), letters.as_str())
}
