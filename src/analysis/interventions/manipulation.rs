//! The four manipulations, and the claims to which each applies.

use lang::contract::{Contract, Schema};
use lang::plan::{Footprint, Frame};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Manipulation {
    /// Each frame's error energy moves into the footprint.
    Concentrate,
    /// The error in the footprint takes whichever sign leaves the claim less room.
    Oppose,
    /// Every error of a scalar changes sign.
    ReverseBias,
    /// The radius grows, and the artifact stays.
    Widen,
}

impl Manipulation {
    pub const ALL: [Self; 4] = [Self::Concentrate, Self::Oppose, Self::ReverseBias, Self::Widen];
}

/// A claim, with what the manipulations need to know of it.
pub(super) struct ManipulatedClaim<'a> {
    contract: &'a Contract,
    pub footprint: Footprint<'a>,
    /// The frames that have cells on both sides of the footprint's edge.
    pub split_frames: Vec<Frame>,
}

impl<'a> ManipulatedClaim<'a> {
    pub fn new(schema: &'a Schema, contract: &'a Contract) -> Self {
        let footprint = Footprint::of(schema, contract);
        let mut split_frames = footprint.frames();
        split_frames.retain(|frame| 0.0 < frame.inside && frame.inside < frame.cells);
        Self { contract, footprint, split_frames }
    }

    /// Why a manipulation does not apply, if it does not.
    pub fn obstacle(&self, manipulation: Manipulation) -> Option<&'static str> {
        let fields = &self.footprint.schema.fields;
        let is_scalar = self.footprint.fields().iter().all(|&field| fields[field].axes.is_empty());
        match manipulation {
            Manipulation::Concentrate if is_scalar => Some("a scalar has no region"),
            Manipulation::Concentrate if self.split_frames.is_empty() => {
                Some("the claim reads whole frames")
            }
            Manipulation::ReverseBias if !is_scalar => Some("a field has no scalar bias"),
            Manipulation::Widen if self.contract.primary().fdr().is_some() => {
                Some("selection has no width")
            }
            _ => None,
        }
    }
}
