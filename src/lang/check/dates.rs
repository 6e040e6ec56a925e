//! Checks that a schema whose fields are looked up by date is dated throughout.

use common::diagnostic::{Diagnostic, Span};

use crate::contract::{Field, Schema};

/// `span_of` tells where a field or an axis is declared.
pub(super) fn check(schema: &Schema, span_of: impl Fn(&str) -> Span) -> Result<(), Diagnostic> {
    let is_looked_up = |field: &&Field| !field.layout.looked_up.is_empty();
    let Some(dated) = schema.fields.iter().find(is_looked_up) else { return Ok(()) };
    let at =
        |field: &Field| span_of(field.component.as_ref().map_or(&field.name, |(name, _)| name));
    let fault =
        |title: &str| Diagnostic::error("dates", title).at(&at(dated), "is looked up by date");
    let shares_a_series = |field: &Field| {
        schema.fields.iter().filter(is_looked_up).any(|it| it.layout.file == field.layout.file)
    };
    for field in schema.fields.iter().filter(|field| !is_looked_up(field)) {
        if !field.is_input {
            return Err(fault("the samples are start dates, so each truth must be a series")
                .at(&at(field), "has no `date`")
                .help("write `date` in its layout, in place of `sample` and the time axis"));
        } else if field.label.is_none() && shares_a_series(field) {
            return Err(fault("one file cannot hold both series and samples")
                .at(&at(field), "is stored by sample")
                .help("write `date` in its layout, or put it `in` one of the object's `files`"));
        }
    }
    if let Some(time) = schema.time().map(|time| &schema.axes[time])
        && time.seconds().is_none()
        && !time.is_in_months()
    {
        return Err(fault("a lead must be a length of time")
            .at(&span_of(&time.name), format!("is {}", time.unit.phrase()))
            .help("give it in `h`, `day` or `month`, as in `nodes(6 h, 48 h, 8)`"));
    }
    match schema.windows {
        Some(_) => Err(fault("a series is cut by its start dates, and not by `windows`")
            .help("remove `windows`, and choose the `starts` in the study")),
        None => Ok(()),
    }
}
