//! The open files, and which others each is checked with. A source's name is its address.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::diagnostic::SourceText;
use itertools::Itertools;
use lang::editor::Project;
use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use crate::study::{StudyOutline, claim_files, outline, read_source};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

#[derive(Default)]
pub(super) struct Workspace {
    pub files: BTreeMap<String, OpenFile>,
}

pub(super) struct OpenFile {
    pub uri: Uri,
    pub version: i32,
    pub source: Arc<SourceText>,
    pub line_end: &'static str,
    /// As the editor has it, which may be through a link.
    path: Option<PathBuf>,
}

/// Texts that are checked together.
#[derive(Clone, Default)]
pub(super) struct Sources {
    pub texts: Vec<Arc<SourceText>>,
    pub study: Option<PathBuf>,
    outline: Arc<StudyOutline>,
}

impl Sources {
    pub fn project(&self) -> Project {
        let mut project = Project::new(&self.texts, self.outline.grids.clone());
        project.faults.absorb(self.outline.faults.clone());
        project
    }

    /// With a new text in the place of its namesake.
    pub fn with(&self, edited: &Arc<SourceText>) -> Self {
        let texts = self.texts.iter().map(|it| if it.name == edited.name { edited } else { it });
        Self { texts: texts.cloned().collect(), ..self.clone() }
    }
}

impl Workspace {
    pub fn open(&mut self, uri: &Uri, text: &str, version: i32) {
        // The editor counts a byte order mark as a column.
        let marks = text.len() - text.trim_start_matches('\u{feff}').len();
        let source = SourceText::new(uri.as_str(), &(" ".repeat(marks / 3) + &text[marks..]));
        let path = percent_decode_str(uri.path().as_str()).decode_utf8_lossy().into_owned();
        let path = uri.as_str().starts_with("file:").then(|| path.into());
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let file = OpenFile { uri: uri.clone(), version, source, line_end, path };
        self.files.insert(uri.as_str().to_owned(), file);
    }

    pub fn close(&mut self, uri: &Uri) {
        self.files.remove(uri.as_str());
    }

    /// Those of the nearest study above that names the file, or else those of its folder.
    pub fn sources(&self, file: &OpenFile) -> Sources {
        let Some(path) = &file.path else {
            return Sources { texts: vec![file.source.clone()], ..Sources::default() };
        };
        let own = real(path);
        let folders = path.ancestors().skip(1).chain(own.ancestors().skip(1));
        let studies = folders.map(|folder| folder.join("study.toml")).filter(|it| it.is_file());
        let mut studies = studies.filter_map(|study| {
            let outline = outline(&study)?;
            let paths = outline.contracts.iter().flat_map(|it| self.within(it)).collect_vec();
            paths.iter().any(|it| real(it) == own).then_some((paths, outline, Some(study)))
        });
        let alone = || (self.beside(path), StudyOutline::default(), None);
        let (paths, outline, study) = studies.next().unwrap_or_else(alone);
        let open = self.files.values().chain([file]);
        let open: HashMap<_, _> =
            open.filter_map(|it| Some((real(it.path.as_ref()?), it))).collect();
        let text = |path: &PathBuf| match open.get(&real(path)) {
            Some(file) => Some(file.source.clone()),
            None => {
                let address = percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED);
                let source = path.is_file().then(|| read_source(path))?.ok()?;
                Some(SourceText::new(format!("file://{address}"), &source.text))
            }
        };
        let texts = paths.iter().unique_by(|it| real(it)).filter_map(text).collect();
        Sources { texts, study, outline: Arc::new(outline) }
    }

    /// The files that an entry of a study's `contracts` stands for, saved or not.
    fn within(&self, entry: &Path) -> Vec<PathBuf> {
        let (saved, entry) = (claim_files(entry).unwrap_or_default(), real(entry));
        let open = self.files.values().filter_map(|it| it.path.as_deref().map(real));
        let is_named = |it: &PathBuf| *it == entry || it.starts_with(&entry) && is_claim(it);
        saved.into_iter().chain(open.filter(is_named)).collect()
    }

    /// A file and the `.claim` files in its folder, saved or not.
    fn beside(&self, path: &Path) -> Vec<PathBuf> {
        let saved = path.parent().into_iter().flat_map(Path::read_dir).flatten().flatten();
        let open = self.files.values().filter_map(|it| it.path.clone());
        let all = saved.map(|it| it.path()).chain(open).filter(|it| it.parent() == path.parent());
        all.filter(|it| it == path || is_claim(it)).sorted().collect()
    }
}

fn is_claim(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
    path.extension() == Some("claim".as_ref()) && !is_hidden
}

/// With its links followed, though the file itself may not be saved yet.
fn real(path: &Path) -> PathBuf {
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or(path.to_owned())
}
