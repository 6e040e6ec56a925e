//! Audited verdicts to two rankings: by accuracy (Q) and by support (S).

mod bootstrap;
mod contest;
mod draw;
mod gain;
mod leaderboard;
mod luck;
mod panel;
mod rank;
mod scope;
mod tally;
mod winners;

pub(crate) use contest::Contest;
pub(crate) use leaderboard::{ContrastLead, ContrastResult, Leaderboard, RankedMethod};
pub(crate) use panel::{Nesting, outcome};
pub(crate) use rank::rank;
pub(crate) use scope::{Scope, scopes};
pub(crate) use winners::{Comparison, Lead, Reading, Standing};
