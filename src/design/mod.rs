//! What each claim can expect, from the validation role alone. Of the other roles it knows only
//! how many groups they have.

mod forecast;
mod support;
mod truths;

pub(crate) use forecast::{Forecast, forecasts};
pub(crate) use support::ValidationRows;
