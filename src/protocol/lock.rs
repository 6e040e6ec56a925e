//! A protocol as a file, with its digest and its history.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use common::diagnostic::{Diagnostic, listing};
use lang::contract::Object;
use serde::{Deserialize, Serialize};

use super::{Protocol, ProtocolPart};
use crate::digest;
use crate::study::{Bootstrap, Study, read_source};

const FORMAT: u32 = 2;

const HEADING: &str =
    "# Written by claimc; do not edit. The digest is the SHA-256 of all the lines below it.\n";

pub(crate) struct Lock {
    format: u32,
    pub protocol: Protocol,
    pub registration: Registration,
    /// The file, whole.
    pub text: String,
}

/// What results carry of a lock. The protocol is left behind, as it has an entry for every sample.
pub(crate) struct LockRecord {
    pub registration: Registration,
    pub text: String,
}

/// Whether a study was fixed in advance. Every result says so.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Registration {
    pub status: Status,
    /// The lock's digest, which an exploratory study lacks.
    pub digest: Option<String>,
    /// The amendments, from the oldest.
    pub amendments: Vec<Amendment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Exploratory,
    Frozen,
    Amended,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Amendment {
    /// The digest of the lock before this amendment.
    pub replaces: String,
    pub reason: String,
    pub changes: Vec<String>,
}

impl Registration {
    fn new(is_frozen: bool, digest: &str, amendments: Vec<Amendment>) -> Self {
        let status = match is_frozen {
            false => Status::Exploratory,
            true if amendments.is_empty() => Status::Frozen,
            true => Status::Amended,
        };
        Self { status, digest: is_frozen.then(|| digest.to_owned()), amendments }
    }
}

impl Lock {
    /// Where a study's lock is, if it has one.
    pub fn path_beside(study: &Path) -> PathBuf {
        study.with_extension("lock")
    }

    pub fn frozen(protocol: Protocol, amendments: Vec<Amendment>) -> Self {
        Self::new(protocol, true, amendments)
    }

    /// A record of what was run, which cannot serve as a lock.
    pub fn exploratory(protocol: Protocol) -> Self {
        Self::new(protocol, false, vec![])
    }

    fn new(protocol: Protocol, is_frozen: bool, amendments: Vec<Amendment>) -> Self {
        let body = body(&protocol, is_frozen, &amendments);
        let digest = digest::of_bytes(&body);
        let text = format!("{HEADING}digest = \"{digest}\"\n{body}");
        Self {
            format: FORMAT,
            protocol,
            registration: Registration::new(is_frozen, &digest, amendments),
            text,
        }
    }

    pub fn into_record(self) -> LockRecord {
        LockRecord { registration: self.registration, text: self.text }
    }

    /// Gives a study the defaults that were in force when it was frozen, so that a registered analysis
    /// never changes under its digest.
    pub fn restore_defaults<'a>(
        &self,
        bootstrap: &mut Bootstrap,
        objects: impl Iterator<Item = &'a mut Object>,
    ) -> Option<Diagnostic> {
        if self.format > 1 {
            return None;
        }
        bootstrap.default_to_paper();
        let mut weighted = vec![];
        for object in objects {
            weighted.extend(object.has_weighted_accuracy().then(|| format!("`{}`", object.name)));
            (object.schema.weighs_accuracy, object.schema.has_format_1_quantile) = (false, true);
        }
        let names = listing(weighted);
        let title = format!("the accuracy of {names} is unweighted, as its lock registered it");
        let help = "to have the schema's `weight` enter Q, run `claimc freeze --amend REASON`";
        (!names.is_empty()).then(|| Diagnostic::warning("unweighted-accuracy", title).help(help))
    }

    pub fn restore_study(&self, study: &mut Study) -> Option<Diagnostic> {
        let objects = study.subjects.iter_mut().map(|subject| &mut subject.object);
        self.restore_defaults(&mut study.bootstrap, objects)
    }

    pub fn of_study(study: &Path) -> Result<Option<Self>, Diagnostic> {
        let path = Self::path_beside(study);
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let lock = Self::read(&path)?;
        if lock.registration.status == Status::Exploratory {
            return Err(unusable(&path, "It is the record of an exploratory run, not a lock.")
                .help("remove it, and run `claimc freeze`"));
        }
        Ok(Some(lock))
    }

    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let text = read_source(path)?.text.clone();
        let restore = |why: &str| {
            unusable(path, why).help("restore it; `claimc freeze --amend` is how a lock changes")
        };
        let (claimed, body) = text
            .split_once("\ndigest = \"")
            .and_then(|(_, rest)| rest.split_once("\"\n"))
            .ok_or_else(|| restore("It has no digest, so claimc did not write it."))?;
        if digest::of_bytes(body) != claimed {
            return Err(restore("It has been edited or damaged: its digest no longer fits it."));
        }
        let document = toml::from_str::<LockToml>(body)
            .ok()
            .filter(|read| (1..=FORMAT).contains(&read.format));
        let mut document = document.ok_or_else(|| {
            unusable(path, "It holds something that this version of claimc does not know.")
                .help("upgrade claimc")
        })?;
        let amendments = std::mem::take(&mut document.amendment);
        let registration = Registration::new(!document.exploratory, claimed, amendments);
        if document.format == 1 {
            // Format 1 knew one inference, and left the default level of resampling unsaid.
            document.bootstrap.insert("inference".into(), "paper".into());
            document.bootstrap.entry("resample".into()).or_insert("families".into());
        }
        Ok(Self { format: document.format, protocol: document.protocol(), registration, text })
    }
}

fn unusable(path: &Path, why: &str) -> Diagnostic {
    Diagnostic::error("bad-lock", format!("{} cannot be used", path.display())).note(why)
}

/// TOML that is written by hand, since its every byte is in the digest.
fn body(protocol: &Protocol, is_frozen: bool, amendments: &[Amendment]) -> String {
    let mut text = format!("format = {FORMAT}\n");
    if !is_frozen {
        text += "exploratory = true\n";
    }
    for Amendment { replaces, reason, changes } in amendments {
        let (replaces, reason) = (quoted(replaces), quoted(reason));
        let _ = writeln!(text, "\n[[amendment]]\nreplaces = {replaces}\nreason = {reason}");
        text += "changes = [\n";
        for change in changes {
            let _ = writeln!(text, "  {},", quoted(change));
        }
        text += "]\n";
    }
    for (section, entries) in &protocol.0 {
        let _ = writeln!(text, "\n[{}]", header(section));
        for (name, value) in entries {
            let _ = writeln!(text, "{} = {}", key(name), quoted(value));
        }
    }
    text
}

fn header(section: &ProtocolPart) -> String {
    match section {
        ProtocolPart::Bootstrap => "bootstrap".to_owned(),
        ProtocolPart::Leaderboard(name) => format!("leaderboard.{}", key(name)),
        ProtocolPart::Analysis => "analysis".to_owned(),
        ProtocolPart::Contrast(name) => format!("contrast.{}", key(name)),
        ProtocolPart::Method(name) => format!("method.{}", key(name)),
        ProtocolPart::Object(name) => format!("object.{}", key(name)),
        ProtocolPart::Contract(object, claim) => format!("contract.{}.{}", key(object), key(claim)),
        ProtocolPart::Samples(object) => format!("samples.{}", key(object)),
    }
}

fn key(name: &str) -> String {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if !name.is_empty() && name.chars().all(is_bare) { name.to_owned() } else { quoted(name) }
}

fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            _ if c.is_control() => quoted += &format!("\\u{:04X}", u32::from(c)),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

type SectionValues = BTreeMap<String, String>;
type ByName<T = SectionValues> = BTreeMap<String, T>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LockToml {
    format: u32,
    exploratory: bool,
    amendment: Vec<Amendment>,
    bootstrap: SectionValues,
    analysis: SectionValues,
    leaderboard: ByName,
    contrast: ByName,
    method: ByName,
    object: ByName,
    contract: ByName<ByName>,
    samples: ByName,
}

impl LockToml {
    fn protocol(self) -> Protocol {
        let mut protocol = Protocol::default();
        let mut add =
            |section, values: SectionValues| protocol.0.insert(section, Vec::from_iter(values));
        add(ProtocolPart::Bootstrap, self.bootstrap);
        add(ProtocolPart::Analysis, self.analysis);
        let mut add_all = |section: fn(String) -> ProtocolPart, named: ByName| {
            for (name, values) in named {
                add(section(name), values);
            }
        };
        add_all(ProtocolPart::Leaderboard, self.leaderboard);
        add_all(ProtocolPart::Contrast, self.contrast);
        add_all(ProtocolPart::Method, self.method);
        add_all(ProtocolPart::Object, self.object);
        add_all(ProtocolPart::Samples, self.samples);
        for (object, claims) in self.contract {
            for (claim, values) in claims {
                add(ProtocolPart::Contract(object.clone(), claim), values);
            }
        }
        protocol
    }
}
