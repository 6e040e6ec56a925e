//! Reads a study's TOML, and tells of every fault in it in the words of a study.

use std::collections::HashSet;
use std::sync::Arc;

use common::diagnostic::{Diagnostic, Diagnostics, Reported, SourceText, Span, nearest, offer};
use itertools::Itertools;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Error};

use super::deserializer::TomlFaultKind::{MissingKey, UnknownChoice, UnknownKey, WrongValue};
use super::deserializer::{TomlFault, TomlValue};

/// Each fault costs another reading of the whole file.
const MOST_FAULTS: usize = 20;
const MOST_BYTES: usize = 4 << 20;
const MOST_METHODS: usize = 1_000;
/// The bootstrap holds a few numbers for each draw of each method: about 1.5 GiB at this limit.
const MOST_DRAWS_OF_ALL: usize = 50_000_000;

const SPLIT: &str = "`split = { calibration = 39, evaluation = 30 }`, counting groups; or for start dates, \
                     `calibration = [\"2009\", \"2014\"]`";
const WINDOWS: &str = "`windows = { first = 0, every = 20, count = 3 }`";

const ENSEMBLE: &str = "`ensemble = { members = 20, stored = { u = \"draws[sample, member, x]\" } }`, \
                        with 2 to 10000 members";
const INTERVAL: &str =
    "`interval = { lower = { nu = \"low[sample]\" }, upper = { nu = \"high[sample]\" } }`";

/// How each key is written. A key that is not listed takes the example of the table around it.
pub(super) const EXAMPLES: &[(&str, &str)] = &[
    ("contracts", "`contracts = [\"basin.claim\"]`, above the first table"),
    ("accept", "`accept = [\"identical-samples\"]`, above the first table"),
    ("object", "`[[object]]`, with its keys on the lines below"),
    ("method", "`[[method]]`, with its keys on the lines below"),
    ("bootstrap", "`[bootstrap]`, with its keys on the lines below"),
    ("name", "`name = \"…\"`"),
    ("reference", "`reference = \"data/truth.h5\"`, with `*` to match many files"),
    ("exclude", "`exclude = [\"broken_*.h5\"]`"),
    ("inputs", "`inputs = \"data/inputs.h5\"`"),
    ("plain", "`plain = true`"),
    ("rows", "`rows = \"180:\"`, as a slice of Python's with no step"),
    ("samples", "`samples = \"samples.csv\"`"),
    ("files", "`files = { normals = \"normals.zarr\" }`"),
    ("starts", "`starts = \"6 h\"` or `starts = { file = \"forecast.nc\", dataset = \"init\" }`"),
    ("block", "`block = \"30 day\"` or `block = { column = \"run\" }`"),
    ("ids", "`ids = \"rows\"` or `ids = \"listed\"`"),
    ("split", SPLIT),
    (
        "group",
        "`group = \"file\"`, `group = { name = \"run_{}_*.h5\" }` \
         or `group = { attribute = \"seed\" }`",
    ),
    ("shifted", "`shifted = { regime = \"ood\" }`, with a column and an entry or a list of them"),
    ("axes", "`axes = { x = \"cells(-1, 1, 1024)\" }`"),
    ("stride", "`stride = { t = 5, x = 4 }`"),
    ("given", "`given = 10`"),
    ("units", "`units = { tp = \"mm/3hr\" }`"),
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
    ("inference", "`inference = \"paper\"`"),
    ("resample", "`resample = \"groups\"`"),
    ("seed", "`seed = 0`"),
];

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
    let (document, errors) = DeTable::parse_recoverable(&source.text);
    if !errors.is_empty() {
        let lines =
            errors.iter().unique_by(|error| source.line_at(place(error, source).start).start);
        diagnostics.push_all(lines.take(MOST_FAULTS).map(|error| not_toml(error, source)));
        return Err(Reported);
    }
    diagnostics.keep(check_methods(document.get_ref(), source))?;
    let value = &Spanned::new(document.span(), DeValue::Table(document.into_inner()));
    // The absence of a key that was misspelt or refused is no further fault.
    let (mut skipped, mut excused, mut faults) = (HashSet::new(), HashSet::new(), 0);
    // Serde stops at the first fault, so the file is read again without what was refused.
    while faults < MOST_FAULTS {
        let fault = match T::deserialize(TomlValue { value, skipped: &skipped }) {
            Ok(read) if faults == 0 => return Ok(read),
            Ok(_) => break,
            Err(fault) => fault,
        };
        let at = first_line(&source.span(fault.span.clone().unwrap_or_default()));
        if !matches!(fault.kind, MissingKey(key) if excused.contains(key)) {
            diagnostics.push(explain(&fault, &at));
            faults += 1;
        }
        match (&fault.kind, fault.keys.first()) {
            (UnknownKey(key, known), _) => {
                excused.extend(nearest(key, *known).map(|&meant| meant.to_owned()))
            }
            (WrongValue, Some(key)) => excused.extend([key.get_ref().clone()]),
            _ => {}
        }
        // A table that lacks a key is passed over whole.
        let key = fault.keys.first().filter(|_| !matches!(fault.kind, MissingKey(_)));
        if !skipped.insert(key.map_or(at.start, |key| key.span().start)) {
            break;
        }
    }
    Err(Reported)
}

fn explain(fault: &TomlFault, at: &Span) -> Diagnostic {
    let (title, label, help) = match &fault.kind {
        MissingKey(key) => (format!("the key `{key}` is missing"), "needed here", example(key)),
        UnknownKey(key, known) => {
            let help = if key == "contracts" {
                example(key)
            } else {
                Some(offer(key, *known, "keys here"))
            };
            (format!("a study has no key `{key}` here"), "not known", help)
        }
        UnknownChoice(word, known) => {
            let help = offer(word, *known, "choices");
            (format!("`{word}` is not one of the choices"), "not known", Some(help))
        }
        WrongValue => {
            let key = fault.keys.first().map_or("", |key| key.get_ref());
            let help = fault.keys.iter().find_map(|key| example(key.get_ref()));
            (format!("`{key}` cannot take this value"), kind_of_value(at.text()), help)
        }
    };
    help.into_iter().fold(Diagnostic::error("study-file", title).at(at, label), Diagnostic::help)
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
    let (_, example) = EXAMPLES.iter().find(|(known, _)| *known == key)?;
    Some(format!("write it as {example}"))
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
    // The parser gives no kinds of syntax error, so its message is all there is to go by.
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
