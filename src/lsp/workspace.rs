//! The open files, and which others each is checked with. A source's name is its address.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::diagnostic::SourceText;
use itertools::Itertools;
use lang::check::Regrid;
use lang::editor::Project;
use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use crate::study::{claims_and_grids, read_source};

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
pub(super) struct Sources {
    pub texts: Vec<Arc<SourceText>>,
    pub study: Option<PathBuf>,
    grids: HashMap<String, Regrid>,
}

impl Sources {
    pub fn project(&self) -> Project {
        Project::new(&self.texts, self.grids.clone())
    }

    /// With a new text in the place of its namesake.
    pub fn with(&self, edited: &Arc<SourceText>) -> Self {
        let texts = self.texts.iter().map(|it| if it.name == edited.name { edited } else { it });
        Self { texts: texts.cloned().collect(), study: None, grids: self.grids.clone() }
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
            return Sources {
                texts: vec![file.source.clone()],
                study: None,
                grids: HashMap::new(),
            };
        };
        let own = real(path);
        let studies = path.ancestors().skip(1).map(|folder| folder.join("study.toml"));
        let mut studies =
            studies.filter(|it| it.is_file()).filter_map(|it| Some((claims_and_grids(&it)?, it)));
        let ((paths, grids), study) =
            match studies.find(|((paths, _), _)| paths.iter().any(|it| real(it) == own)) {
                Some((named, study)) => (named, Some(study)),
                None => ((self.beside(path), HashMap::new()), None),
            };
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
        Sources {
            texts: paths.iter().unique_by(|it| real(it)).filter_map(text).collect(),
            study,
            grids,
        }
    }

    /// A file and the `.claim` files in its folder, saved or not.
    fn beside(&self, path: &Path) -> Vec<PathBuf> {
        let saved = path.parent().into_iter().flat_map(Path::read_dir).flatten().flatten();
        let open = self.files.values().filter_map(|it| it.path.clone());
        let all = saved.map(|it| it.path()).chain(open).filter(|it| it.parent() == path.parent());
        let is_hidden =
            |it: &Path| it.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
        let is_claim = |it: &Path| it.extension() == Some("claim".as_ref()) && !is_hidden(it);
        all.filter(|it| it == path || is_claim(it)).sorted().collect()
    }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or(path.to_owned())
}
