//! `shifted`: the evaluation samples that are known not to be like the calibration samples.

use common::diagnostic::{Diagnostic, Span, offer};
use itertools::Itertools;

use super::file::{Shifted, StudyFile};
use super::role::Role;
use super::stratum_names::meaning;
use super::table::{SampleRow, SamplesTable};

/// One entry of one column.
pub(super) struct Shift {
    /// As in `regime = ood`.
    pub name: String,
    pub span: Span,
    /// Whether each row of the table has it.
    marks: Vec<bool>,
}

impl Shift {
    pub fn marks(&self, row: &SampleRow) -> bool {
        self.marks[row.index]
    }
}

/// They go by name, so that the study's order has no effect.
pub(super) fn find(
    shifted: &Shifted,
    file: &StudyFile,
    table: &SamplesTable,
) -> Result<Vec<Shift>, Diagnostic> {
    let mut shifts = vec![];
    for (column, entries) in shifted {
        let span = file.span(column);
        let cells =
            &table.column(column.get_ref()).map_err(|it| it.at(&span, "needed here"))?.cells;
        if entries.texts().is_empty() {
            let fault = Diagnostic::error("shifted", format!("no entry of `{column}` is listed"));
            return Err(fault.at(&span, "marks no sample").help("list some, or remove it"));
        }
        let meanings = cells.iter().map(meaning).collect_vec();
        for entry in entries.texts().into_iter().sorted().unique_by(|entry| meaning(entry)) {
            let (name, wanted) = (format!("{column} = {entry}"), meaning(&entry));
            let marks = meanings.iter().map(|cell| *cell == wanted).collect_vec();
            let marked = || table.rows.iter().filter(|row| marks[row.index]);
            if !marked().any(|row| row.role.is_none_or(Role::is_judged)) {
                let judged = table.rows.iter().filter(|row| row.role.is_none_or(Role::is_judged));
                let known =
                    judged.map(|row| &cells[row.index]).filter(|it| !it.is_empty()).unique();
                return Err(Diagnostic::error(
                    "shifted",
                    format!("no evaluation sample has `{name}`"),
                )
                .at(&span, "marks none")
                .help(offer(&entry, known, "entries")));
            }
            shifts.push(Shift { name, span: span.clone(), marks });
        }
    }
    Ok(shifts)
}

pub(super) fn check_calibration<'a>(
    shifts: &[Shift],
    table: &SamplesTable,
    rows: impl Iterator<Item = (&'a SampleRow, Role)>,
) -> Result<(), Diagnostic> {
    let mut pairs = rows.filter(|(_, role)| *role == Role::Calibration).cartesian_product(shifts);
    let Some(((row, _), shift)) = pairs.find(|((row, _), shift)| shift.marks(row)) else {
        return Ok(());
    };
    Err(Diagnostic::error("shifted", "a shifted sample is used for calibration")
        .at(&table.line(row), format!("has `{}`", shift.name))
        .note("That would void the guarantee for the samples that are not shifted.")
        .help("give it the role `evaluation`, or calibrate each regime with `stratum by`"))
}
