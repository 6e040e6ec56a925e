//! The inputs that come `from table`.

use std::collections::BTreeMap;

use common::Sparse;
use common::diagnostic::{Diagnostic, sentence};
use lang::contract::{FieldId, Schema};

use super::table::{SampleRow, SamplesTable};
use crate::data::stated_conversion;

/// Each input has a number for every position. One that is not needed may be NaN.
pub(crate) type TableInputs = BTreeMap<FieldId, Sparse<f64>>;

/// `rows` has each position's row. Those that are `needed` must hold finite numbers.
pub(super) fn read(
    schema: &Schema,
    table: &SamplesTable,
    rows: &Sparse<Option<u32>>,
    needed: &[usize],
) -> Result<TableInputs, Diagnostic> {
    let row = |index: Option<u32>| Some(&table.rows[index? as usize]);
    let mut inputs = TableInputs::new();
    for (id, field) in schema.fields.iter().enumerate() {
        let Some(name) = field.column() else { continue };
        let note = format!("The input `{}` comes from it.", field.name);
        let column = table.column(name).map_err(|fault| fault.note(&note))?;
        let fault = |what: String| {
            let title = format!("the column `{name}` of {} {what}", table.source.name);
            Diagnostic::error("table-number", title)
        };
        let unusable = |why| fault("cannot be used".to_owned()).note(sentence(why));
        let (numbers, linear) =
            (table.numbers(column).map_err(unusable)?, stated_conversion(field).map_err(unusable)?);
        let number = |row: &SampleRow| numbers[row.index].map_or(f64::NAN, |it| linear.apply(it));
        if let Some(row) =
            needed.iter().filter_map(|&at| row(rows[at])).find(|it| !number(it).is_finite())
        {
            return Err(fault(format!("has no finite number for sample {}", row.id))
                .at(&table.line(row), format!("has `{:.40}`", &column.cells[row.index]))
                .note(note)
                .help("write a plain number, with no unit, or remove the row"));
        }
        let numbers = rows.written().filter_map(|(at, &index)| Some((at, number(row(index)?))));
        inputs.insert(id, Sparse::with(f64::NAN, numbers));
    }
    Ok(inputs)
}
