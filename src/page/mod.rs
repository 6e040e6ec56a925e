//! Result files to a page that a scientist can read, with its figures and tables.
//!
//! Nothing here sees a study or a measurement, so a page can be drawn again from its folder alone.

mod document;
mod export;
mod figure;
mod files;
mod json;
mod numbers;
mod render;
mod sections;

use document::{Block, Section, Table};
pub(crate) use files::Files;

pub(crate) struct Page {
    opening: Vec<Block>,
    sections: Vec<Section>,
    /// The rankings, each with its name.
    leaderboards: Vec<(String, Table)>,
}

pub(crate) fn compose(files: &Files) -> Page {
    let mut sections = sections::all(files);
    let figures = sections.iter_mut().flat_map(|section| &mut section.blocks);
    for (figure, number) in figures.filter_map(Block::figure_mut).zip(1..) {
        figure.number = number;
    }
    Page { opening: sections::opening(files), sections, leaderboards: sections::rankings(files) }
}

impl Page {
    pub fn html(&self) -> String {
        render::html(&self.opening, &self.sections)
    }

    /// Each figure as an SVG file. It is named for its number and kind, never for a user's name.
    pub fn figures(&self) -> Vec<(String, String)> {
        let blocks = self.sections.iter().flat_map(|section| &section.blocks);
        let files = blocks.filter_map(Block::figure).map(|figure| {
            (format!("{:02}-{}.svg", figure.number, figure.kind), render::svg(&figure.sheet()))
        });
        files.collect()
    }

    /// The leaderboards as files, if there are any.
    pub fn tables(&self) -> Vec<(&'static str, String)> {
        match &self.leaderboards[..] {
            [] => vec![],
            all => {
                vec![
                    ("leaderboards.md", export::markdown(all)),
                    ("leaderboards.tex", export::latex(all)),
                ]
            }
        }
    }
}
