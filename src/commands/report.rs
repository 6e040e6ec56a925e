//! `claimc report`: draws the page again, and saves its figures and tables as files.

use std::path::{Path, PathBuf};

use common::diagnostic::{Diagnostics, count};

use crate::document::{Document, Part, Report};
use crate::folder::{FIGURES, Folder, Stage, Way};
use crate::output::{PAGE, write_page};
use crate::session::Log;

pub(crate) fn report(path: &Path, log: &Log) -> Result<Published, Diagnostics> {
    let (mut folder, registration) = Folder::open_results(path)?;
    let (page, rests_on) = write_page(&mut folder, &registration, Way::Staged)?;
    let (figures, tables) = (page.figures(), page.tables());
    if !figures.is_empty() || !tables.is_empty() {
        folder.begin(Stage::new("figures", Way::Staged, vec![]), &rests_on);
    }
    for (name, svg) in &figures {
        folder.write(&format!("{FIGURES}/{name}"), |out| out.write_all(svg.as_bytes()))?;
    }
    for (name, table) in &tables {
        folder.write(name, |out| out.write_all(table.as_bytes()))?;
    }
    log.warn(folder.commit(&registration)?);
    let tables = tables.into_iter().map(|(name, _)| name).collect();
    Ok(Published { folder: path.to_owned(), figures: figures.len(), tables })
}

pub(crate) struct Published {
    folder: PathBuf,
    figures: usize,
    tables: Vec<&'static str>,
}

impl Report for Published {
    fn document(&self) -> Document {
        let figures =
            (self.figures > 0).then(|| (format!("Its {}", count(self.figures, "figure")), FIGURES));
        let tables = self.tables.iter().map(|&name| ("The leaderboards".to_owned(), name));
        let mut document = Document::default();
        for (what, name) in [("The page".to_owned(), PAGE)].into_iter().chain(figures).chain(tables)
        {
            document.attach(Part::Line(format!("{what}: {}", self.folder.join(name).display())));
        }
        document
    }
}
