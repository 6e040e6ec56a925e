//! What a method says of its own uncertainty: an ensemble, or the two ends of an interval.

use lang::contract::{Layout, Level, Slot};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Spread {
    /// Each member is a whole prediction.
    /// Without a number, it has as many as its file, and their mean is the estimate.
    Ensemble { members: Option<usize> },
    /// Its two ends are read as two members.
    Interval,
}

impl Spread {
    /// Stands for the member's index in an ensemble's layout.
    pub(super) const MEMBER: usize = usize::MAX;

    pub fn members(self) -> Option<usize> {
        match self {
            Self::Ensemble { members } => members,
            Self::Interval => Some(2),
        }
    }

    /// The quantiles of the members' coordinates that a region at this level starts from.
    pub fn quantiles(self, level: &Level) -> [f64; 2] {
        match self {
            Self::Ensemble { .. } => {
                [1.0 - level.value(), 1.0 + level.value()].map(|twice| twice / 2.0)
            }
            Self::Interval => [0.0, 1.0],
        }
    }

    /// Where the mean of an ensemble lies, by field.
    pub(super) fn mean_layouts(self, written: &[Vec<Layout>]) -> Vec<Layout> {
        let mean = |(first, all): (Layout, &Layout)| Layout {
            members: all.slots.iter().position(|&slot| slot == Slot::Index(Self::MEMBER)),
            ..first
        };
        self.layouts(written, 0).into_iter().zip(&written[0]).map(mean).collect()
    }

    /// Where a member lies, by field. `written` holds an ensemble's layouts, or those of each end.
    pub(super) fn layouts(self, written: &[Vec<Layout>], member: usize) -> Vec<Layout> {
        let mut layouts = written[if self == Self::Interval { member } else { 0 }].clone();
        for slot in layouts.iter_mut().flat_map(|layout| &mut layout.slots) {
            if *slot == Slot::Index(Self::MEMBER) {
                *slot = Slot::Index(member);
            }
        }
        layouts
    }
}
