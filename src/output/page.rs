//! Puts the page into a folder of results.

use common::diagnostic::Diagnostic;
use itertools::Itertools;

use crate::folder::{Folder, Stage, VERDICTS, Way};
use crate::page::{self, Page, ResultFiles};
use crate::protocol::Registration;
use crate::results::Conditions;

pub(crate) const PAGE: &str = "report.html";

/// Draws the page from the folder as it will be once it is committed. Also gives the files that
/// it was made from.
pub(crate) fn write_page(
    folder: &mut Folder,
    registration: &Registration,
    way: Way,
) -> Result<(Page, Vec<&'static str>), Diagnostic> {
    let standing = folder.standing(registration);
    // The page does not show verdicts on files outside the study, nor the warnings about those.
    let shown = standing
        .iter()
        .filter(|stage| stage.name != "verdict" || stage.outputs.contains_key(VERDICTS));
    let warnings = shown.flat_map(|stage| &stage.warnings).unique().cloned().collect();
    let accepted =
        standing.iter().flat_map(|stage| stage.accepted.clone()).sorted().dedup().collect();
    let conditions = Conditions { registration: registration.clone(), accepted };
    let mut rests_on = vec![];
    let files = ResultFiles::read(conditions, warnings, |name| {
        let stage = standing.iter().find(|stage| stage.outputs.contains_key(name))?;
        folder.unaltered(stage, name).inspect(|_| rests_on.push(name))
    })?;
    let page = page::compose(&files);
    folder.begin(Stage::new("report", way, vec![]), &rests_on);
    folder.write(PAGE, |out| out.write_all(page.html().as_bytes()))?;
    Ok((page, rests_on))
}
