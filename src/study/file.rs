//! The study file as it is written.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::diagnostic::{Diagnostic, Diagnostics, Reported, SourceText, Span, offer};
use lang::check::Namespace;
use serde::Deserialize;

use super::analysis::{Analysis, Positive};
use super::bootstrap::Bootstrap;
use super::budget::Budget;
use super::role::Role;
use super::rows::RowSlice;
use super::sources::{claim_files, read_all, read_source};
use super::spanned::Spanned;
use crate::data::is_known_unit;

const MOST_MEMBERS: usize = 10_000;

pub(super) type SpannedText = Spanned<String>;

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct StudyFile {
    pub contracts: Vec<SpannedText>,
    #[serde(default)]
    pub accept: Vec<SpannedText>,
    #[serde(default, rename = "object")]
    pub objects: Vec<ObjectEntry>,
    #[serde(default, rename = "method")]
    pub methods: Vec<MethodEntry>,
    #[serde(default, rename = "leaderboard")]
    pub leaderboards: Vec<BoardEntry>,
    #[serde(default, rename = "contrast")]
    pub contrasts: Vec<Spanned<ContrastEntry>>,
    #[serde(default)]
    pub analysis: Analysis,
    bootstrap: Option<Spanned<Bootstrap>>,
    #[serde(skip)]
    pub folder: PathBuf,
    /// All that its `contracts` declare.
    #[serde(skip)]
    pub namespace: Namespace,
    #[serde(skip)]
    source: Arc<SourceText>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct ObjectEntry {
    pub name: SpannedText,
    pub reference: Option<SpannedText>,
    #[serde(default)]
    pub exclude: Vec<String>,
    pub inputs: Option<SpannedText>,
    #[serde(default)]
    pub files: ByName,
    #[serde(default)]
    pub plain: bool,
    pub rows: Option<Spanned<RowSlice>>,
    pub samples: Option<SpannedText>,
    pub starts: Option<Spanned<StartsEntry>>,
    pub block: Option<Spanned<BlockEntry>>,
    pub ids: Option<IdRule>,
    pub split: Option<Spanned<Split>>,
    pub group: Option<GroupRule>,
    #[serde(default)]
    pub shifted: Shifted,
    #[serde(default)]
    pub axes: ByName,
    #[serde(default)]
    pub stride: BTreeMap<SpannedText, u32>,
    pub given: Option<Spanned<u32>>,
    #[serde(default)]
    pub units: ByName,
    pub windows: Option<WindowsEntry>,
    pub not_applicable: Option<Spanned<NotApplicable>>,
}

/// What the ids of a reference's samples are, where it has a dataset `sample`.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(super) enum IdRule {
    Rows,
    Listed,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(super) struct Split {
    pub seed: u64,
    #[serde(alias = "train")]
    fit: Option<Spanned<Share>>,
    #[serde(alias = "val")]
    validation: Option<Spanned<Share>>,
    #[serde(alias = "calib")]
    calibration: Option<Spanned<Share>>,
    #[serde(alias = "test")]
    evaluation: Option<Spanned<Share>>,
}

/// What a role gets: so many groups, or the starts from one date to another.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub(super) enum Share {
    Groups(u32),
    Period([Date; 2]),
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub(super) enum Date {
    Text(String),
    Year(u16),
    #[cfg_attr(test, schemars(skip))]
    Bare(toml::value::Datetime),
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Year(year) => write!(f, "{year:04}"),
            Self::Bare(date) => date.fmt(f),
        }
    }
}

impl Split {
    pub fn shares(&self) -> impl Iterator<Item = (Role, &Spanned<Share>)> {
        let shares = [&self.fit, &self.validation, &self.calibration, &self.evaluation];
        Role::ALL.into_iter().zip(shares).filter_map(|(role, share)| Some((role, share.as_ref()?)))
    }

    /// How many groups a role is dealt.
    pub fn groups(&self, role: Role) -> usize {
        let share = self.shares().find(|&(other, _)| other == role).map(|(_, it)| it.get_ref());
        if let Some(&Share::Groups(groups)) = share { groups as usize } else { 0 }
    }
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, deny_unknown_fields)]
pub(super) enum StartsEntry {
    Every(String),
    Listed { file: String, dataset: String },
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, deny_unknown_fields)]
pub(super) enum BlockEntry {
    Length(String),
    Column { column: String },
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(super) enum GroupRule {
    Trajectory,
    File,
    Index,
    Name(String),
    Attribute(String),
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct WindowsEntry {
    #[serde(default)]
    pub first: u32,
    pub every: std::num::NonZeroU32,
    pub count: Option<std::num::NonZeroU32>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub(super) enum NotApplicable {
    All(String),
    Claims(BTreeMap<String, String>),
}

/// The entries that mark a sample as shifted, by their column.
pub(super) type Shifted = BTreeMap<SpannedText, Entries>;

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub(super) enum Entries {
    Text(String),
    Number(f64),
    Flag(bool),
    List(Vec<Entries>),
}

impl Entries {
    pub fn texts(&self) -> Vec<String> {
        match self {
            Self::Text(text) => vec![text.trim().to_owned()],
            Self::Number(number) => vec![number.to_string()],
            Self::Flag(flag) => vec![flag.to_string()],
            Self::List(entries) => entries.iter().flat_map(Self::texts).collect(),
        }
    }
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct MethodEntry {
    pub name: SpannedText,
    pub seeds: Option<Spanned<Vec<u64>>>,
    pub artifacts: SpannedText,
    #[serde(default)]
    pub stored: ByName,
    #[serde(default)]
    pub units: ByName,
    pub ensemble: Option<EnsembleEntry>,
    pub interval: Option<IntervalEntry>,
    pub objects: Option<Vec<SpannedText>>,
    #[serde(default)]
    pub budget: Budget,
    #[serde(default)]
    pub secondary: bool,
}

/// Texts by the names of fields or axes.
pub(super) type ByName = BTreeMap<SpannedText, SpannedText>;

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct EnsembleEntry {
    pub members: MemberCount,
    pub stored: ByName,
}

#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "usize")]
pub(super) struct MemberCount(pub usize);

impl TryFrom<usize> for MemberCount {
    type Error = &'static str;

    fn try_from(members: usize) -> Result<Self, Self::Error> {
        (2..=MOST_MEMBERS).contains(&members).then_some(Self(members)).ok_or("not an ensemble")
    }
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct IntervalEntry {
    pub lower: ByName,
    pub upper: ByName,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct BoardEntry {
    pub name: SpannedText,
    pub objects: Option<Vec<SpannedText>>,
    pub claims: Option<Vec<SpannedText>>,
    pub methods: Option<Vec<SpannedText>>,
    #[serde(default)]
    pub headline: bool,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct ContrastEntry {
    pub methods: Vec<SpannedText>,
    pub leaderboard: Option<SpannedText>,
    pub q_band: Option<Positive>,
    pub least_s: Option<Positive>,
}

impl StudyFile {
    /// Reads a study and the contracts that it names.
    pub fn read(path: &Path, diagnostics: &mut Diagnostics) -> Result<Self, Reported> {
        if path.is_dir() {
            let help = format!("name the study file, as in {}", path.join("study.toml").display());
            return Err(
                diagnostics.report(Diagnostic::cannot_read(path, "It is a folder.").help(help))
            );
        }
        let file = Self::as_written(path, diagnostics)?;
        for (table, count) in [("object", file.objects.len()), ("method", file.methods.len())] {
            if count == 0 {
                let title = format!("{} has no `[[{table}]]`", file.source.name);
                let help = "a study needs at least one object and one method; \
                            `claimc init` writes an example";
                diagnostics.push(Diagnostic::error("empty-study", title).help(help));
            }
        }
        diagnostics
            .push_all(file.bootstrap.iter().flat_map(|at| at.get_ref().fault(&file.span(at))));
        file.check_distinct("object", file.objects.iter().map(|object| &object.name), diagnostics);
        file.check_distinct("method", file.methods.iter().map(|method| &method.name), diagnostics);
        let boards = file.leaderboards.iter().map(|board| &board.name);
        file.check_distinct("leaderboard", boards, diagnostics);
        file.check_units(diagnostics);
        file.check_paths(diagnostics)?;
        let find = |written| {
            let found = claim_files(&file.path(written));
            diagnostics.keep(found.map_err(|fault| file.named_at(written, fault)))
        };
        let found: Vec<_> = file.contracts.iter().map(find).collect();
        let paths: Vec<_> = found.into_iter().collect::<Result<_, _>>()?;
        let namespace = Namespace::new(&read_all(&paths.concat(), diagnostics)?, diagnostics);
        Ok(Self { namespace, ..file })
    }

    /// With its contracts unread.
    pub fn as_written(path: &Path, diagnostics: &mut Diagnostics) -> Result<Self, Reported> {
        let source = diagnostics.keep(read_source(path))?;
        let written: Self = super::reading::read(&source, diagnostics)?;
        Ok(Self { folder: path.parent().unwrap_or(Path::new("")).to_owned(), source, ..written })
    }

    pub fn bootstrap(&self) -> Bootstrap {
        self.bootstrap.as_ref().map(|it| *it.get_ref()).unwrap_or_default()
    }

    /// A path that Windows or a shell would understand must not pass for a missing file.
    fn check_paths(&self, diagnostics: &mut Diagnostics) -> Result<(), Reported> {
        let objects = self.objects.iter();
        let objects =
            objects.flat_map(|object| [&object.reference, &object.inputs, &object.samples]);
        let artifacts = self.methods.iter().map(|method| &method.artifacts);
        let mut outcome = Ok(());
        let files = self.objects.iter().flat_map(|object| object.files.values());
        for path in self.contracts.iter().chain(objects.flatten()).chain(files).chain(artifacts) {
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
                let title = format!("the {kind} `{name}` is listed twice");
                let fault =
                    Diagnostic::error("listed-twice", title).at(&self.span(name), "again here");
                diagnostics.push(
                    fault.at(&self.span(first), "first here").help("rename or remove one of them"),
                );
            }
        }
    }

    fn check_units(&self, diagnostics: &mut Diagnostics) {
        let tables =
            self.objects.iter().map(|it| &it.units).chain(self.methods.iter().map(|it| &it.units));
        for unit in tables.flat_map(ByName::values).filter(|unit| !is_known_unit(unit.get_ref())) {
            let title = format!("the unit \"{unit}\" is unknown, or has two readings");
            let help = "write it as CF does, such as \"m s-1\", \"mm/3hr\" or \"degC\"";
            diagnostics
                .push(Diagnostic::error("unknown-unit", title).at(&self.span(unit), "").help(help));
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

    /// Points a fault about a file at the place where the study names it.
    pub fn named_at(&self, written: &SpannedText, fault: Diagnostic) -> Diagnostic {
        fault.at(&self.span(written), "named here")
    }

    pub fn unknown_name(&self, name: &SpannedText, kind: &str, known: &[&str]) -> Diagnostic {
        Diagnostic::error("not-in-study", format!("this study has no {kind} `{name}`"))
            .at(&self.span(name), "not known")
            .help(offer(name.get_ref(), known, &format!("{kind}s")))
    }

    /// Paths are relative to the study file.
    pub fn path(&self, written: &SpannedText) -> PathBuf {
        self.folder.join(written.get_ref())
    }
}
