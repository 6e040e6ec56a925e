//! The manual is under test: its contracts check, and its links lead somewhere.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::support::Lab;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_contracts_in_the_pages_and_examples_have_no_warning() {
    let lab = Lab::new();
    let mut checked = 0;
    // Each fence is a whole file, so that a reader can paste it.
    for page in pages() {
        for fence in page.fences.iter().filter(|fence| fence.language == "claim") {
            lab.write("fence.claim", &fence.text);
            let place = format!("{}:{}", page.path.display(), fence.line);
            assert_clean(&lab, &["fence.claim"], &place);
            checked += 1;
        }
    }
    assert!(checked > 0, "no page has a fence marked `claim`");

    let files = files_under("examples", "claim");
    let folders: BTreeSet<&Path> = files.iter().filter_map(|file| file.parent()).collect();
    for folder in folders {
        // `check` would descend into a folder, and the examples below it may reuse its names.
        let own = files.iter().filter(|file| file.parent() == Some(folder));
        let own: Vec<&str> = own.map(|file| file.to_str().unwrap()).collect();
        assert_clean(&lab, &own, &folder.display().to_string());
    }
}

#[test]
fn relative_links_lead_to_a_file_and_its_heading() {
    let (mut checked, mut broken) = (0, Vec::new());
    for page in pages() {
        for link in page.links().into_iter().filter(|link| !link.contains(':')) {
            if !page.reaches(&link) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
            checked += 1;
        }
    }
    assert!(checked > 0, "no page has a relative link");
    assert!(broken.is_empty(), "these links lead nowhere:\n{}", broken.join("\n"));
}

fn assert_clean(lab: &Lab, files: &[&str], place: &str) {
    let mut arguments = vec!["check"];
    arguments.extend_from_slice(files);
    let output = lab.claimc(&arguments);
    let warned = output.stderr.lines().any(|line| line.starts_with("warning:"));
    assert!(output.status == 0 && !warned, "{place}\n{}", output.stderr);
}

fn pages() -> Vec<Page> {
    let mut paths = files_under("docs", "md");
    paths.push(Path::new(ROOT).join("README.md"));
    paths.into_iter().map(Page::read).collect()
}

/// Empty if the repository has no such folder.
fn files_under(folder: &str, extension: &str) -> Vec<PathBuf> {
    WalkDir::new(Path::new(ROOT).join(folder))
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .map(|entry| entry.into_path())
        .filter(|path| path.extension().is_some_and(|own| own == extension))
        .collect()
}

struct Page {
    path: PathBuf,
    fences: Vec<Fence>,
    /// The lines outside the fences.
    prose: Vec<String>,
}

struct Fence {
    line: usize,
    language: String,
    text: String,
}

impl Page {
    fn read(path: PathBuf) -> Self {
        let text = fs::read_to_string(&path).unwrap();
        let (mut fences, mut prose) = (Vec::new(), Vec::new());
        let mut lines = text.lines().enumerate();
        while let Some((index, line)) = lines.next() {
            let Some(language) = line.trim().strip_prefix("```") else {
                prose.push(line.to_owned());
                continue;
            };
            let inside = lines.by_ref().map(|(_, line)| line);
            let inside: Vec<&str> = inside.take_while(|line| line.trim() != "```").collect();
            fences.push(Fence {
                line: index + 1,
                language: language.trim().to_owned(),
                text: inside.join("\n"),
            });
        }
        Self { path, fences, prose }
    }

    /// The target of each `[text](target)` outside code.
    fn links(&self) -> Vec<String> {
        let prose = self.prose.join("\n");
        let plain: String = prose.split('`').step_by(2).collect();
        let targets = plain.split("](").skip(1).filter_map(|rest| rest.split_once(')'));
        targets.map(|(target, _)| target.to_owned()).collect()
    }

    fn reaches(&self, link: &str) -> bool {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = match file {
            "" => self.path.clone(),
            _ => self.path.parent().unwrap().join(file),
        };
        let to_heading = !anchor.is_empty() && target.extension().is_some_and(|own| own == "md");
        target.exists() && (!to_heading || Self::read(target).has_heading(anchor))
    }

    /// As on GitHub, an anchor is the heading in lower case, less punctuation, with `-` for spaces.
    fn has_heading(&self, anchor: &str) -> bool {
        self.prose.iter().filter(|line| line.starts_with('#')).any(|line| {
            let mut title = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            title.retain(|c| c.is_alphanumeric() || c == '-' || c == '_');
            title == anchor
        })
    }
}
