//! The study file as it is written.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::diagnostic::{Diagnostic, Diagnostics, Reported, Source, Span, offer};

const MOST_DRAWS: usize = 10_000_000;
const FEWEST_DRAWS: usize = 2;

pub(super) type Text = Spanned<String>;

pub(super) struct StudyFile {
    pub contracts: Vec<Text>,
    pub objects: Vec<ObjectEntry>,
    pub methods: Vec<MethodEntry>,
    pub bootstrap: Bootstrap,
    pub folder: PathBuf,
    source: Arc<Source>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    contracts: Vec<Text>,
    #[serde(default)]
    object: Vec<ObjectEntry>,
    #[serde(default)]
    method: Vec<MethodEntry>,
    bootstrap: Option<Spanned<Bootstrap>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ObjectEntry {
    pub name: Text,
    pub reference: Option<Text>,
    #[serde(default)]
    pub exclude: Vec<String>,
    pub inputs: Option<Text>,
    pub samples: Option<Text>,
    pub split: Option<Spanned<Split>>,
    pub group: Option<GroupRule>,
    #[serde(default)]
    pub axes: BTreeMap<Text, Text>,
    #[serde(default)]
    pub stride: BTreeMap<Text, u32>,
    pub given: Option<Spanned<u32>>,
    pub windows: Option<WindowsEntry>,
    pub not_applicable: Option<Spanned<NotApplicable>>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Split {
    pub seed: u64,
    pub validation: u32,
    pub calibration: u32,
    pub evaluation: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum GroupRule {
    Trajectory,
    File,
    Index,
    Name(String),
    Attribute(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WindowsEntry {
    #[serde(default)]
    pub first: u32,
    pub every: std::num::NonZeroU32,
    pub count: Option<std::num::NonZeroU32>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a reason in quotes, or a table of claims with their reasons"
)]
pub(super) enum NotApplicable {
    All(String),
    Claims(BTreeMap<String, String>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MethodEntry {
    pub name: Text,
    pub seeds: Option<Spanned<Vec<u64>>>,
    pub artifacts: Text,
    #[serde(default)]
    pub stored: BTreeMap<Text, Text>,
    pub objects: Option<Vec<Text>>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Bootstrap {
    pub draws: usize,
    pub seed: u64,
}

impl Default for Bootstrap {
    fn default() -> Self {
        Self { draws: 10_000, seed: 0 }
    }
}

impl StudyFile {
    pub fn read(path: &Path, diagnostics: &mut Diagnostics) -> Result<Self, Reported> {
        if path.is_dir() {
            let fault = Diagnostic::cannot_read(path, "It is a folder.");
            return Err(diagnostics.report(fault.help(format!(
                "name the study file, as in {}",
                path.join("study.toml").display()
            ))));
        }
        let source = diagnostics.keep(Source::read(path))?;
        let document: Document = diagnostics
            .keep(toml::from_str(&source.text).map_err(|error| explain(&error, &source)))?;
        for (table, missing) in
            [("object", document.object.is_empty()), ("method", document.method.is_empty())]
        {
            if missing {
                let fault = Diagnostic::error(
                    "empty-study",
                    format!("{} has no `[[{table}]]`", source.name),
                );
                diagnostics.push(fault.help("a study needs at least one object and one method; `claimc init` writes an example"));
            }
        }
        if let Some(bootstrap) = document
            .bootstrap
            .as_ref()
            .filter(|bootstrap| !(FEWEST_DRAWS..=MOST_DRAWS).contains(&bootstrap.get_ref().draws))
        {
            let fault = Diagnostic::error(
                "draws",
                format!("the bootstrap takes {FEWEST_DRAWS} to {MOST_DRAWS} draws"),
            );
            diagnostics.push(fault.at(
                &source.span(bootstrap.span()),
                format!("asks for {}", bootstrap.get_ref().draws),
            ));
        }
        let file = Self {
            contracts: document.contracts,
            objects: document.object,
            methods: document.method,
            bootstrap: document.bootstrap.map(Spanned::into_inner).unwrap_or_default(),
            folder: path.parent().unwrap_or(Path::new("")).to_owned(),
            source,
        };
        file.check_distinct("object", file.objects.iter().map(|object| &object.name), diagnostics);
        file.check_distinct("method", file.methods.iter().map(|method| &method.name), diagnostics);
        Ok(file)
    }

    fn check_distinct<'a>(
        &self,
        kind: &str,
        names: impl Iterator<Item = &'a Text>,
        diagnostics: &mut Diagnostics,
    ) {
        let mut seen = BTreeMap::new();
        for name in names {
            if let Some(first) = seen.insert(name.get_ref(), name) {
                let fault = Diagnostic::error(
                    "listed-twice",
                    format!("the {kind} `{}` is listed twice", name.get_ref()),
                );
                diagnostics.push(
                    fault.at(&self.span(name), "again here").at(&self.span(first), "first here"),
                );
            }
        }
    }

    pub fn span<T>(&self, value: &Spanned<T>) -> Span {
        self.source.span(value.span())
    }

    /// A span whose text is a string's value: in the file itself, unless escapes are in the way.
    pub fn inside(&self, text: &Text) -> Span {
        let (whole, value) = (self.span(text), text.get_ref());
        match whole.text().find(value.as_str()) {
            Some(start) => whole.part(start..start + value.len()),
            None => Source::new(format!("a string at {whole}"), value).span(0..value.len()),
        }
    }

    /// Paths are relative to the study file.
    pub fn path(&self, written: &Text) -> PathBuf {
        self.folder.join(written.get_ref())
    }
}

/// Puts serde's messages into the words of a study.
fn explain(error: &toml::de::Error, source: &Arc<Source>) -> Diagnostic {
    let message = error.message();
    let span = source.span(error.span().unwrap_or(0..0));
    let span = span.part(0..span.text().find('\n').unwrap_or(span.text().len()));
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let fault =
        |title: String, label: &str| Diagnostic::error("study-file", title).at(&span, label);
    match quoted.split_first() {
        Some((key, known)) if message.starts_with("unknown field") => fault(
            format!("a study has no key `{key}` here"),
            "not known",
        )
        .help(offer(key, known, "keys here")),
        Some((word, known)) if message.starts_with("unknown variant") => {
            fault(format!("`{word}` is not one of the choices"), "not known")
                .help(offer(word, known, "choices"))
        }
        Some((key, _)) if message.starts_with("missing field") => {
            fault(format!("the key `{key}` is missing"), "needed here")
        }
        _ => {
            let plain = [
                ("invalid type: ", "found "),
                ("invalid value: ", "found "),
                ("a sequence", "a list in [ ]"),
                ("sequence", "a list"),
                ("a nonzero u32", "a whole number above 0"),
                ("u32", "a whole number"),
                ("u64", "a whole number"),
                ("usize", "a whole number"),
                ("a map", "a table"),
                ("map", "a table"),
                ("struct Split", "a table"),
                ("struct WindowsEntry", "a table"),
                ("struct Bootstrap", "a table"),
                ("a spanned value", "text in quotes"),
            ];
            let label =
                plain.iter().fold(message.to_owned(), |text, (from, to)| text.replace(from, to));
            let fault = fault(format!("{} cannot be read as a study", source.name), &label);
            match source.line_at(span.start).text() {
                line if matches!(line.trim(), "[object]" | "[method]") => {
                    fault.help(format!("write `[{}]`", line.trim()))
                }
                line if line.contains('\\') => {
                    fault.help("write paths with `/`, or put them in single quotes")
                }
                _ if label == "found a table, expected a string" => {
                    fault.help("a key with a dot in it needs quotes, as in `\"burgers.u\" = …`")
                }
                _ => fault,
            }
        }
    }
}
