//! The slips that someone used to Python, or pasting from a paper, is likely to make.

use super::grammar::Rule;

const UNIT: &str = "a unit follows its number as one word with no spaces, as in `9.81 m/s^2`";
const COMMA: &str = "leave out the comma: a clause ends with its line";
const METHOD: &str = "call a function by its plain name, as in `mean(h)`";
const QUOTES: &str = "use straight double quotes: \"…\"";

/// What people type or paste, and what to do instead. Longer spellings come first.
const TYPED: &[(&str, &str)] = &[
    ("**", "write a power as `^`"),
    ("&", "join conditions with `and`"),
    ("|", "join conditions with `or`; an absolute value is `abs(…)`"),
    ("~", "negate a condition with `not`"),
    ("!", "negate a condition with `not`"),
    ("not in", "put `not` first, as in `not x in [0 m, 1 m]`"),
    (";", "put each clause on a line of its own, with no `;`"),
    ("//", "a comment starts with `#`"),
    ("/*", "a comment starts with `#`"),
    ("\\", "to run on over the next line, put the expression in parentheses"),
    ("if ", "write a choice as `where(condition, a, b)`"),
    ("...", "name only the axes that you select on, as in `h[t = last]`"),
    ("±", "write both ends, as in `[0.9 m, 1.1 m]`"),
    ("≥", "write `>=`"),
    ("≤", "write `<=`"),
    ("≠", "write `!=`"),
    ("−", "write a plain `-`"),
    ("–", "write a plain `-`"),
    ("×", "write `*`"),
    ("·", "write `*`"),
    ("∞", "write `inf`"),
    ("∈", "write `in`"),
    ("²", "write `^2`"),
    ("³", "write `^3`"),
    ("“", QUOTES),
    ("”", QUOTES),
    ("‘", QUOTES),
    ("'", QUOTES),
];

/// Advice for a text that starts with something that the language spells otherwise.
pub(super) fn typed(text: &str) -> Option<&'static str> {
    TYPED.iter().find(|(typed, _)| text.starts_with(typed)).map(|(_, help)| *help)
}

/// What to do about a clause that the parser gave up on, between `before` and `rest`.
pub(super) fn advice(before: &str, rest: &str, expected: &[Rule], example: &str) -> String {
    let is_set = example.starts_with("focal") && before.trim().is_empty();
    one_sided_set(rest)
        .filter(|_| is_set)
        .or_else(|| slip(before, rest, expected, example).map(str::to_owned))
        .unwrap_or_else(|| format!("it should look like `{example}`"))
}

/// `focal > 1 m`.
fn one_sided_set(rest: &str) -> Option<String> {
    let signs = [
        (">=", "[", ", inf)"),
        (">", "(", ", inf)"),
        ("<=", "(-inf, ", "]"),
        ("<", "(-inf, ", ")"),
    ];
    signs.into_iter().find_map(|(sign, start, end)| {
        Some(format!("write `{start}{}{end}`", rest.strip_prefix(sign)?.trim()))
    })
}

fn slip(before: &str, rest: &str, expected: &[Rule], example: &str) -> Option<&'static str> {
    let written = before.trim_end();
    let in_brackets = before.matches('[').count() > before.matches(']').count();
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let stem = before.trim_end_matches(is_word);
    let ends_in_digit = |text: &str| text.trim_end().ends_with(|c: char| c.is_ascii_digit());
    let after_value = expected.contains(&Rule::add);
    let is_name = !before.contains(['=', '(', '"']) && !after_value;
    Some(match rest.chars().next() {
        None if written.ends_with(',') => COMMA,
        Some(',') if rest.trim_end() == "," => COMMA,
        Some('=')
            if written.is_empty()
                && example.contains(" = ")
                && !example.starts_with("coordinate") =>
        {
            return None;
        }
        Some(':' | '=') if written.is_empty() => {
            "leave this out: a space is all that follows a clause's keyword"
        }
        Some(':') if in_brackets => "select by value, not by slice: `h[x in [0 m, 1 m]]`",
        Some(';') if in_brackets => "put a comma between the two ends",
        Some('>') if before.ends_with('=') => "write `>=`",
        Some('<') if before.ends_with('=') => "write `<=`",
        Some('(') if stem.ends_with('.') && before.ends_with("sel") => {
            "select with square brackets, as in `h[t = 1 s]`"
        }
        Some('(') if stem.ends_with('.') => METHOD,
        Some('.') if before.ends_with([']', ')']) => METHOD,
        Some('(') if after_value && (ends_in_digit(stem) || ends_in_digit(written)) => {
            "write the `*` of a product, as in `2 * mean(h)`"
        }
        Some('/') if before.ends_with('/') => "a comment starts with `#`, and division is `/`",
        Some('*') if before.ends_with('*') => "write a power as `^`",
        Some(')' | ']') if expected.contains(&Rule::EOI) => {
            "remove it, or add the bracket that it closes"
        }
        Some(')') if expected.contains(&Rule::close_square) => "a selection ends with `]`",
        Some(']') if expected.contains(&Rule::close_round) => "arguments end with `)`",
        Some('"') if before.ends_with('"') => "one double quote at each end is enough",
        Some('"') if expected.contains(&Rule::no_unit) => "a unit takes no quotes",
        Some('"') if written.is_empty() => "a name is one word, with no quotes",
        Some('-') if is_name && before.ends_with(is_word) => "join the words of a name with `_`",
        Some('0'..='9') if is_name && written.is_empty() && expected.contains(&Rule::name) => {
            "a name starts with a letter"
        }
        Some('/' | '*')
            if expected.contains(&Rule::kw_stored)
                && before.contains(':')
                && !rest.starts_with("**") =>
        {
            "a unit is one word with no spaces, as in `m/s^2`"
        }
        _ if let Some(help) = typed(rest) => help,
        Some(first) if first.is_alphabetic() && after_value => {
            let word = written.trim_end_matches(char::is_alphabetic);
            if written.ends_with("inf") {
                "`inf` takes no unit"
            } else if example.starts_with("focal") && written.ends_with([']', ')']) {
                "give each end its unit, as in `[1 m, 2 m]`"
            } else if ends_in_digit(word) && rest.contains('^') {
                UNIT
            } else {
                return None;
            }
        }
        _ => return None,
    })
}
