//! Audited verdicts to two rankings: by accuracy (Q) and by support (S).

mod constant;
mod contest;
mod gain;
mod leaderboard;
mod nesting;
mod outcomes;
mod panel;
mod paper;
mod picks;
mod rank;
mod scope;
mod sound;
mod standing;
mod tally;

pub(crate) use contest::{Contest, outcome};
pub(crate) use leaderboard::{
    ContrastLead, ContrastResult, EffectiveGroups, Leaderboard, RankedMethod,
};
pub(crate) use nesting::{Nested, Nesting};
pub(crate) use outcomes::Outcomes;
pub(crate) use picks::Picks;
pub(crate) use rank::{rank, supports};
pub(crate) use scope::{Scope, scopes};
pub(crate) use sound::Shortfall;
pub(crate) use standing::{Comparison, Lead, Reading, Standing};
