//! The study file as it is written.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::diagnostic::{Diagnostic, Diagnostics, Reported, SourceText, Span};
use serde::Deserialize;
use toml::Spanned;

use super::analysis::ContrastEntry;
use super::board::BoardEntry;
use super::sources::read_source;
use super::spread::{EnsembleEntry, IntervalEntry, StoredLayouts};
use super::{Analysis, Bootstrap, Budget};

pub(super) type SpannedText = Spanned<String>;

pub(super) struct StudyFile {
    pub contracts: Vec<SpannedText>,
    pub objects: Vec<ObjectEntry>,
    pub methods: Vec<MethodEntry>,
    pub leaderboards: Vec<BoardEntry>,
    pub contrasts: Vec<Spanned<ContrastEntry>>,
    pub analysis: Analysis,
    pub bootstrap: Bootstrap,
    pub folder: PathBuf,
    source: Arc<SourceText>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StudyToml {
    contracts: Vec<SpannedText>,
    #[serde(default)]
    object: Vec<ObjectEntry>,
    #[serde(default)]
    method: Vec<MethodEntry>,
    #[serde(default)]
    leaderboard: Vec<BoardEntry>,
    #[serde(default)]
    contrast: Vec<Spanned<ContrastEntry>>,
    #[serde(default)]
    analysis: Analysis,
    bootstrap: Option<Spanned<Bootstrap>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ObjectEntry {
    pub name: SpannedText,
    pub reference: Option<SpannedText>,
    #[serde(default)]
    pub exclude: Vec<String>,
    pub inputs: Option<SpannedText>,
    pub samples: Option<SpannedText>,
    pub split: Option<Spanned<Split>>,
    pub group: Option<GroupRule>,
    #[serde(default)]
    pub axes: BTreeMap<SpannedText, SpannedText>,
    #[serde(default)]
    pub stride: BTreeMap<SpannedText, u32>,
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
#[serde(untagged)]
pub(super) enum NotApplicable {
    All(String),
    Claims(BTreeMap<String, String>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MethodEntry {
    pub name: SpannedText,
    pub seeds: Option<Spanned<Vec<u64>>>,
    pub artifacts: SpannedText,
    #[serde(default)]
    pub stored: StoredLayouts,
    pub ensemble: Option<EnsembleEntry>,
    pub interval: Option<IntervalEntry>,
    pub objects: Option<Vec<SpannedText>>,
    #[serde(default)]
    pub budget: Budget,
    #[serde(default)]
    pub secondary: bool,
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
        let source = diagnostics.keep(read_source(path))?;
        let document: StudyToml = super::reading::read(&source, diagnostics)?;
        for (table, missing) in
            [("object", document.object.is_empty()), ("method", document.method.is_empty())]
        {
            if missing {
                let fault = Diagnostic::error(
                    "empty-study",
                    format!("{} has no `[[{table}]]`", source.name),
                );
                let help = "a study needs at least one object and one method; \
                            `claimc init` writes an example";
                diagnostics.push(fault.help(help));
            }
        }
        if let Some(bootstrap) = &document.bootstrap {
            diagnostics.push_all(bootstrap.get_ref().fault(&source.span(bootstrap.span())));
        }
        let file = Self {
            contracts: document.contracts,
            objects: document.object,
            methods: document.method,
            leaderboards: document.leaderboard,
            contrasts: document.contrast,
            analysis: document.analysis,
            bootstrap: document.bootstrap.map(Spanned::into_inner).unwrap_or_default(),
            folder: path.parent().unwrap_or(Path::new("")).to_owned(),
            source,
        };
        file.check_distinct("object", file.objects.iter().map(|object| &object.name), diagnostics);
        file.check_distinct("method", file.methods.iter().map(|method| &method.name), diagnostics);
        file.check_distinct(
            "leaderboard",
            file.leaderboards.iter().map(|own| &own.name),
            diagnostics,
        );
        file.check_paths(diagnostics).map(|()| file)
    }

    /// A path that Windows or a shell would understand must not pass for a missing file.
    fn check_paths(&self, diagnostics: &mut Diagnostics) -> Result<(), Reported> {
        let objects = self
            .objects
            .iter()
            .flat_map(|object| [&object.reference, &object.inputs, &object.samples]);
        let artifacts = self.methods.iter().map(|method| &method.artifacts);
        let mut outcome = Ok(());
        for path in self.contracts.iter().chain(objects.flatten()).chain(artifacts) {
            let (label, help) = match path.get_ref() {
                text if text.contains(char::is_control) => {
                    ("`\\` starts an escape in double quotes", "write paths with `/`")
                }
                text if text.starts_with("~/") => {
                    ("`~` is not expanded", "write it in full, or relative to the study file")
                }
                _ => continue,
            };
            let fault = Diagnostic::error("path", "this path cannot be followed");
            outcome = Err(diagnostics.report(fault.at(&self.span(path), label).help(help)));
        }
        outcome
    }

    fn check_distinct<'a>(
        &self,
        kind: &str,
        names: impl Iterator<Item = &'a SpannedText>,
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
                    fault
                        .at(&self.span(name), "again here")
                        .at(&self.span(first), "first here")
                        .help("rename or remove one of them"),
                );
            }
        }
    }

    pub fn span<T>(&self, value: &Spanned<T>) -> Span {
        self.source.span(value.span())
    }

    /// A span whose text is a string's value: in the file itself, unless escapes are in the way.
    pub fn inside(&self, text: &SpannedText) -> Span {
        let (whole, value) = (self.span(text), text.get_ref());
        match whole.text().find(value.as_str()) {
            Some(start) => whole.part(start..start + value.len()),
            None => SourceText::new(format!("a string at {whole}"), value).span(0..value.len()),
        }
    }

    /// Paths are relative to the study file.
    pub fn path(&self, written: &SpannedText) -> PathBuf {
        self.folder.join(written.get_ref())
    }
}
