//! The parser that pest derives from `grammar/claim.pest`.

#[derive(pest_derive::Parser)]
#[grammar = "../../grammar/claim.pest"]
pub(super) struct Grammar;
