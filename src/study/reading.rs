//! Reads a study's TOML, and tells of every fault in it in the words of a study.

use std::collections::HashSet;
use std::sync::Arc;

use common::diagnostic::{Diagnostic, Diagnostics, Reported, SourceText, Span, nearest, offer};
use itertools::Itertools;
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue, Deserializer, Error};

/// Each fault costs another reading of the whole file.
const MOST_FAULTS: usize = 20;
const MOST_BYTES: usize = 4 << 20;
const MOST_METHODS: usize = 1_000;
/// The bootstrap holds a few numbers for each draw of each method: about 1.5 GiB at this limit.
const MOST_DRAWS_OF_ALL: usize = 50_000_000;

const SPLIT: &str = "`split = { calibration = 39, evaluation = 30 }`, counting groups";
const WINDOWS: &str = "`windows = { first = 0, every = 20, count = 3 }`";

const ENSEMBLE: &str = "`ensemble = { members = 20, stored = { u = \"draws[sample, member, x]\" } }`, \
                        with 2 to 10000 members";
const INTERVAL: &str =
    "`interval = { lower = { nu = \"low[sample]\" }, upper = { nu = \"high[sample]\" } }`";

/// How each key is written. A key inside an inline table goes by that table's.
const EXAMPLES: &[(&str, &str)] = &[
    ("contracts", "`contracts = [\"basin.claim\"]`, above the first table"),
    ("object", "`[[object]]`, with its keys on the lines below"),
    ("method", "`[[method]]`, with its keys on the lines below"),
    ("bootstrap", "`[bootstrap]`, with its keys on the lines below"),
    ("name", "`name = \"…\"`"),
    ("reference", "`reference = \"data/truth.h5\"`, with `*` to match many files"),
    ("exclude", "`exclude = [\"broken_*.h5\"]`"),
    ("inputs", "`inputs = \"data/inputs.h5\"`"),
    ("samples", "`samples = \"samples.csv\"`"),
    ("split", SPLIT),
    (
        "group",
        "`group = \"file\"`, `group = { name = \"run_{}_*.h5\" }` \
         or `group = { attribute = \"seed\" }`",
    ),
    ("axes", "`axes = { x = \"cells(-1, 1, 1024)\" }`"),
    ("stride", "`stride = { t = 5, x = 4 }`"),
    ("given", "`given = 10`"),
    ("windows", WINDOWS),
    (
        "not_applicable",
        "`not_applicable = \"a reason\"` or `not_applicable = { CLAIM = \"a reason\" }`",
    ),
    ("every", WINDOWS),
    ("seeds", "`seeds = [0, 1, 2]`"),
    ("artifacts", "`artifacts = \"runs/{object}/seed{seed}.h5\"`"),
    (
        "stored",
        "`stored = { u = \"pred[sample, x, t]\" }`, with quotes around a key that has a dot",
    ),
    ("objects", "`objects = [\"burgers\"]`"),
    ("budget", "`budget = { train = \"12 GPU-hours\", sim = 0 }`, with text or a number from 0 up"),
    ("secondary", "`secondary = true`"),
    ("ensemble", ENSEMBLE),
    ("members", ENSEMBLE),
    ("interval", INTERVAL),
    ("lower", INTERVAL),
    ("upper", INTERVAL),
    (
        "leaderboard",
        "`[[leaderboard]]` with its keys below, or in a contrast `leaderboard = \"all\"`",
    ),
    ("contrast", "`[[contrast]]`, with its keys on the lines below"),
    ("analysis", "`[analysis]`, with its keys on the lines below"),
    ("claims", "`claims = [\"basin_mean\"]`"),
    ("methods", "`methods = [\"FNO\", \"U-Net\"]`"),
    ("headline", "`headline = true`"),
    ("q_band", "`q_band = 0.003`, above 0"),
    ("least_s", "`least_s = 0.05`, above 0"),
    ("boundary_shift", "`boundary_shift = 0.1`, above 0"),
    ("levels", "`levels = [0.8, 0.9]`, between 0 and 1"),
    ("budgets", "`budgets = [{ train = 100, infer = 1 }]`, with the parts of a method's budget"),
    ("widening", "`widening = 1.5`, above 0"),
    ("draws", "`draws = 10000`"),
    ("resample", "`resample = \"groups\"`"),
    ("seed", "`seed = 0`"),
];

/// Serde would fill these tables from a list, by position.
const NEVER_LISTS: [&str; 7] =
    ["analysis", "ensemble", "interval", "split", "windows", "bootstrap", "budget"];

pub(super) fn read<T: DeserializeOwned>(
    source: &Arc<SourceText>,
    diagnostics: &mut Diagnostics,
) -> Result<T, Reported> {
    if source.text.len() > MOST_BYTES {
        let title = format!("{} is too large for a study", source.name);
        let fault = Diagnostic::error("file-too-large", title)
            .note(format!("The limit is {} MiB.", MOST_BYTES >> 20));
        return Err(diagnostics.report(fault.help("check that this is the right file")));
    }
    let (mut document, errors) = DeTable::parse_recoverable(&source.text);
    let lines = errors.iter().unique_by(|error| source.line_at(place(error, source).start).start);
    if let Some(reported) = lines
        .take(MOST_FAULTS)
        .map(|error| diagnostics.report(not_toml(error, source)))
        .reduce(|first, _| first)
    {
        return Err(reported);
    }
    diagnostics.keep(check_methods(document.get_ref(), source))?;
    let mut reader = Reader { source, diagnostics, excused: HashSet::new(), faults: 0 };
    while let Some(removed) =
        remove(document.get_mut(), &|key, _, value| NEVER_LISTS.contains(&key) && value.is_array())
    {
        reader.wrong_value(&removed, &source.span(removed.value.clone()));
    }
    // Serde stops at the first fault, so what it refuses is taken out and the rest read again.
    while reader.faults < MOST_FAULTS {
        let error = match T::deserialize(Deserializer::from(document.clone())) {
            Ok(read) if reader.faults == 0 => return Ok(read),
            Ok(_) => break,
            Err(error) => error,
        };
        if !reader.explain(&error, document.get_mut()) {
            break;
        }
    }
    Err(Reported)
}

/// Refuses more methods, or more draws for them, than a leaderboard could hold in memory.
fn check_methods(document: &DeTable, source: &Arc<SourceText>) -> Result<(), Diagnostic> {
    let Some(methods) = document.get("method").and_then(|value| value.get_ref().as_array()) else {
        return Ok(());
    };
    if let Some(extra) = methods.get(MOST_METHODS) {
        let title = format!("a study takes at most {MOST_METHODS} methods");
        return Err(Diagnostic::error("too-many-methods", title)
            .at(&first_line(&source.span(extra.span())), "is one too many")
            .help("list the runs of one method under `seeds`, or divide the study"));
    }
    let written = document.get("bootstrap").and_then(|table| table.get_ref().get("draws"));
    let Some(written) = written.filter(|_| methods.len() > 1) else { return Ok(()) };
    let draws = written.get_ref().as_integer();
    let draws = draws.and_then(|draws| usize::from_str_radix(draws.as_str(), draws.radix()).ok());
    let most = MOST_DRAWS_OF_ALL / methods.len();
    if draws.is_none_or(|draws| draws <= most) {
        return Ok(());
    }
    let title = format!("{} methods can have at most {most} draws", methods.len());
    Err(Diagnostic::error("draws", title)
        .at(&source.span(written.span()), "would take too much memory")
        .help("leave `draws` out to take 10000"))
}

/// The part of an error's place that is on its first line.
fn place(error: &Error, source: &Arc<SourceText>) -> Span {
    first_line(&source.span(error.span().unwrap_or(0..0)))
}

fn first_line(span: &Span) -> Span {
    span.part(0..span.text().find('\n').unwrap_or(span.text().len()))
}

fn example(key: &str) -> Option<String> {
    EXAMPLES
        .iter()
        .find(|(known, _)| *known == key)
        .map(|(_, example)| format!("write it as {example}"))
}

fn kind_of_value(text: &str) -> &'static str {
    match text.chars().next() {
        Some('"' | '\'') => "this text",
        Some('[') if text.trim_matches(['[', ']']).starts_with(char::is_alphabetic) => "",
        Some('[') => "a list",
        Some('-') => "a negative number",
        Some('0'..='9') if text.contains(['.', 'e']) => "not written as a whole number",
        Some('0'..='9') => "a number",
        _ => "",
    }
}

fn not_toml(error: &Error, source: &Arc<SourceText>) -> Diagnostic {
    let line = source.line_at(place(error, source).start);
    let (key, value) = line.text().split_once(['=', ':']).unwrap_or_default();
    let (value, example) = (value.trim(), example(key.trim()));
    let (label, help) = if error.message().contains("duplicate") {
        let help = "remove one; each object or method starts with its own `[[object]]` \
                    or `[[method]]`";
        ("given twice", help)
    } else if value.starts_with("None") {
        ("a study has no `None`", "leave the key out")
    } else if value.contains('\\') {
        ("`\\` starts an escape in double quotes", "write paths with `/`")
    } else if line.text().contains('\u{a0}') {
        ("this line has a non-breaking space", "type an ordinary space in its place")
    } else if let Some(example) = &example {
        ("not understood from here", example.as_str())
    } else {
        (error.message(), "a line is `key = value`, a `[[table]]` or a `#` comment")
    };
    Diagnostic::error("study-syntax", "this line is not valid TOML")
        .at(&place(error, source), label)
        .help(help)
}

struct Reader<'a> {
    source: &'a Arc<SourceText>,
    diagnostics: &'a mut Diagnostics,
    /// Keys that were misspelt or taken out, whose absence is no further fault.
    excused: HashSet<String>,
    faults: usize,
}

impl Reader<'_> {
    fn report(&mut self, title: String, at: &Span, label: &str, help: Option<String>) {
        self.faults += 1;
        let fault = Diagnostic::error("study-file", title).at(&first_line(at), label);
        self.diagnostics.push(help.into_iter().fold(fault, Diagnostic::help));
    }

    fn wrong_value(&mut self, removed: &Removed, at: &Span) {
        let key = removed.path.last().map_or("", String::as_str);
        let help = removed.path.iter().rev().find_map(|key| example(key));
        self.report(format!("`{key}` cannot take this value"), at, kind_of_value(at.text()), help);
        self.excused.insert(key.to_owned());
    }

    /// Reports an error and takes its cause out. Tells whether there is more to read.
    fn explain(&mut self, error: &Error, document: &mut DeTable) -> bool {
        let (message, at) = (error.message(), place(error, self.source));
        let quoted = message.split('`').skip(1).step_by(2).collect_vec();
        if let (true, [key]) = (message.starts_with("missing field"), quoted.as_slice()) {
            if !self.excused.contains(*key) {
                self.report(
                    format!("the key `{key}` is missing"),
                    &at,
                    "needed here",
                    example(key),
                );
            }
            return remove_table(document, at.start);
        }
        let removed =
            remove(document, &|_, spans, _| spans.iter().any(|span| span.contains(&at.start)));
        match (quoted.split_first(), &removed) {
            (Some((key, known)), _) if message.starts_with("unknown field") => {
                self.excused.extend(nearest(key, known).map(|meant| (*meant).to_owned()));
                let help = match *key {
                    "contracts" => example(key),
                    _ => Some(offer(key, known, "keys here")),
                };
                self.report(format!("a study has no key `{key}` here"), &at, "not known", help);
            }
            (Some((word, known)), _) if message.starts_with("unknown variant") => {
                let help = Some(offer(word, known, "choices"));
                self.report(format!("`{word}` is not one of the choices"), &at, "not known", help);
            }
            (_, Some(removed)) => self.wrong_value(removed, &at),
            (_, None) => self.report("this cannot stand here".to_owned(), &at, "", None),
        }
        removed.is_some()
    }
}

type Bytes = std::ops::Range<usize>;

struct Removed {
    /// The keys that lead to it, ending with its own.
    path: Vec<String>,
    value: Bytes,
}

/// Chooses an entry by its key, the places of its key and value, and its value.
type Choice<'a> = &'a dyn Fn(&str, [Bytes; 2], &DeValue) -> bool;

/// Takes out the innermost entry that is chosen.
fn remove(table: &mut DeTable, chosen: Choice) -> Option<Removed> {
    for (key, value) in table.iter_mut() {
        let inner = match value.get_mut() {
            DeValue::Table(inner) => remove(inner, chosen),
            DeValue::Array(items) => items.iter_mut().find_map(|item| match item.get_mut() {
                DeValue::Table(inner) => remove(inner, chosen),
                _ => None,
            }),
            _ => None,
        };
        if let Some(mut removed) = inner {
            removed.path.insert(0, key.get_ref().to_string());
            return Some(removed);
        }
    }
    let (key, _) = table
        .iter()
        .find(|(key, value)| chosen(key.get_ref(), [key.span(), value.span()], value.get_ref()))?;
    let key = key.clone();
    let value = table.remove(&key)?.span();
    Some(Removed { path: vec![key.get_ref().to_string()], value })
}

/// Takes out the `[[object]]`, `[[method]]` or inline table that starts at a byte.
fn remove_table(document: &mut DeTable, start: usize) -> bool {
    for (_, value) in document.iter_mut() {
        if let DeValue::Array(items) = value.get_mut()
            && items.iter().any(|item| item.span().start == start)
        {
            *items = items.iter().filter(|item| item.span().start != start).cloned().collect();
            return true;
        }
    }
    remove(document, &|_, [_, place], value| value.is_table() && place.start == start).is_some()
}
