//! Keeps a command's warnings as they go by, so that its results can carry them.

use std::path::Path;
use std::sync::Mutex;

use common::diagnostic::Diagnostics;
use itertools::Itertools;
use serde_json::Value;

use super::{Progress, Request};
use crate::folder::Warning;

/// A progress that remembers what it passes on.
pub(super) struct Minutes<'a> {
    request: &'a Request<'a>,
    told: Mutex<Diagnostics>,
}

impl<'a> Minutes<'a> {
    pub fn new(request: &'a Request<'a>) -> Self {
        Self { request, told: Mutex::default() }
    }

    /// The same request, with these minutes as its progress.
    pub fn request(&self) -> Request<'_> {
        Request { progress: self, ..*self.request }
    }

    /// Those that were told and those that wait, with paths relative to the study.
    pub fn warnings(&self, waiting: &Diagnostics) -> Vec<Warning> {
        let mut all = self.told.lock().expect("nothing panics with the lock").clone();
        all.absorb(waiting.clone());
        let study = self.request.study;
        let folders = [study.to_owned(), std::path::absolute(study).unwrap_or_default()];
        let text = |value: &Value| {
            let text = value.as_str().unwrap_or_default().to_owned();
            folders
                .iter()
                .fold(text, |text, study| without_folder(&text, &study.with_file_name("")))
        };
        let warning = |own: &Value| Warning {
            code: text(&own["code"]),
            message: text(&own["message"]),
            place: own["labels"].get(0).map(|at| format!("{}:{}", text(&at["file"]), at["line"])),
            notes: own["notes"].as_array().into_iter().flatten().map(text).collect(),
            help: own["help"].is_string().then(|| text(&own["help"])),
        };
        let all = serde_json::json!(all.records());
        let all = all.as_array().into_iter().flatten();
        all.filter(|own| own["severity"] == "warning").map(warning).sorted().collect()
    }
}

/// Drops a folder from the start of each path in a text.
fn without_folder(text: &str, folder: &Path) -> String {
    let folder = folder.display().to_string();
    let (mut kept, mut from) = (String::new(), 0);
    for (at, _) in text.match_indices(&folder) {
        if at == 0 || text[..at].ends_with([' ', '\n', '`', '(']) {
            kept += &text[from..at];
            from = at + folder.len();
        }
    }
    kept + &text[from..]
}

impl Progress for Minutes<'_> {
    fn tell(&self, diagnostics: &mut Diagnostics) {
        self.told.lock().expect("nothing panics with the lock").absorb(diagnostics.clone());
        self.request.progress.tell(diagnostics);
    }

    fn say(&self, text: &str) {
        self.request.progress.say(text);
    }

    fn start(&self, what: &str, samples: usize) {
        self.request.progress.start(what, samples);
    }

    fn advance(&self, samples: usize) {
        self.request.progress.advance(samples);
    }
}
