//! Puts the page into a folder of results, and for `claimc report` its figures and tables too.

use std::path::Path;

use common::diagnostic::{Diagnostic, Diagnostics, Reported, count};
use itertools::Itertools;

use crate::folder::{FIGURES, Folder, Stage, Way};
use crate::page::{self, Page, ResultFiles};
use crate::protocol::Registration;

pub(super) const PAGE: &str = "report.html";

/// `claimc report`. Returns what was written.
pub(crate) fn report(path: &Path, diagnostics: &mut Diagnostics) -> Result<String, Reported> {
    let (mut folder, registration) = diagnostics.keep(Folder::open_results(path))?;
    let (page, rests_on) = diagnostics.keep(write_page(&mut folder, &registration, Way::Staged))?;
    let (figures, tables) = (page.figures(), page.tables());
    if !figures.is_empty() || !tables.is_empty() {
        folder.begin(Stage::new("figures", Way::Staged, vec![]), &rests_on);
    }
    let mut written = format!("The page: {}\n", path.join(PAGE).display());
    if !figures.is_empty() {
        let place = path.join(FIGURES);
        written += &format!("Its {}: {}\n", count(figures.len(), "figure"), place.display());
    }
    for (name, svg) in figures {
        let name = format!("{FIGURES}/{name}");
        diagnostics.keep(folder.write(&name, |out| out.write_all(svg.as_bytes())))?;
    }
    for (name, table) in tables {
        diagnostics.keep(folder.write(name, |out| out.write_all(table.as_bytes())))?;
        written += &format!("The leaderboards: {}\n", path.join(name).display());
    }
    let outdated = diagnostics.keep(folder.commit(&registration))?;
    diagnostics.push_all(outdated);
    Ok(written)
}

/// Draws the page from the folder as it will be once it is committed. Also gives the files that
/// it was made from.
pub(super) fn write_page(
    folder: &mut Folder,
    registration: &Registration,
    way: Way,
) -> Result<(Page, Vec<&'static str>), Diagnostic> {
    let standing = folder.standing(registration);
    let warnings = standing.iter().flat_map(|stage| &stage.warnings).unique().cloned().collect();
    let mut rests_on = vec![];
    let files = ResultFiles::read(registration.clone(), warnings, |name| {
        let stage = standing.iter().find(|stage| stage.outputs.contains_key(name))?;
        folder.unaltered(stage, name).inspect(|_| rests_on.push(name))
    })?;
    let page = page::compose(&files);
    folder.begin(Stage::new("report", way, vec![]), &rests_on);
    folder.write(PAGE, |out| out.write_all(page.html().as_bytes()))?;
    Ok((page, rests_on))
}
