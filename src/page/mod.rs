//! Result files to a page that a scientist can read, with its figures and tables.
//!
//! Nothing here sees a study or a measurement, so a page can be drawn again from its folder alone.

mod charts;
mod files;
mod sections;

pub(crate) use files::ResultFiles;

use crate::document::Document;

pub(crate) struct Page {
    document: Document,
    /// The table of each ranking, under its name.
    leaderboards: Option<Document>,
}

pub(crate) fn compose(files: &ResultFiles) -> Page {
    let rankings = sections::rankings(&files.leaderboard);
    Page {
        document: sections::opening(files).into_iter().chain(sections::all(files)).collect(),
        leaderboards: (!rankings.is_empty()).then(|| rankings.into_iter().collect()),
    }
}

impl Page {
    pub fn html(&self) -> String {
        self.document.to_html()
    }

    /// Each figure as an SVG file, with its name.
    pub fn figures(&self) -> Vec<(String, String)> {
        self.document.figure_files()
    }

    /// The leaderboards as files, if there are any.
    pub fn tables(&self) -> Vec<(&'static str, String)> {
        let Some(tables) = &self.leaderboards else { return vec![] };
        vec![("leaderboards.md", tables.to_markdown()), ("leaderboards.tex", tables.to_latex())]
    }
}
