//! Spells out windows and spells, frame by frame.

use std::sync::Arc;

use super::builder::{Builder, Picks};
use super::{NodeId, Pick};
use crate::contract::{AxisId, Binary, Reduction, Term};

impl Builder<'_> {
    pub fn window(
        &mut self,
        how: Reduction,
        operand: &Arc<Term>,
        frames: usize,
        view: &Picks,
    ) -> NodeId {
        let time = self.time();
        let mut result = None;
        for back in (0..frames).rev().map(|back| back * operand.frame_step(time)) {
            let earlier = match &view[&time] {
                Pick::Point(end) => Pick::Point(end - back),
                Pick::Points(ends) => Pick::Points(ends.iter().map(|end| end - back).collect()),
            };
            let next = self.at_time(operand, view, earlier);
            result = Some(result.map_or(next, |so_far| match how {
                Reduction::Min => self.by_order([so_far, next], [so_far, next]),
                Reduction::Max => self.by_order([so_far, next], [next, so_far]),
                _ => self.binary(Binary::Add, so_far, next),
            }));
        }
        let divisor = self.number(if how == Reduction::Mean { frames as f64 } else { 1.0 });
        self.binary(Binary::Divide, result.expect("a window has a frame"), divisor)
    }

    /// A frame that is not selected ends a run, as one does at which the condition fails.
    pub fn longest(&mut self, condition: &Arc<Term>, view: &Picks) -> NodeId {
        let (time, [zero, one]) = (self.time(), [0.0, 1.0].map(|value| self.number(value)));
        let (mut longest, every) = (zero, condition.frame_step(time));
        for frames in condition.extent.points[&time].chunk_by(|a, b| a + every == *b) {
            let mut run = zero;
            for &frame in frames {
                let holds = self.at_time(condition, view, Pick::Point(frame));
                let longer = self.binary(Binary::Add, run, one);
                run = self.choose(holds, longer, zero);
                longest = self.by_order([longest, run], [run, longest]);
            }
        }
        let step = self.number(every as f64 * self.schema.axes[time].step(0));
        self.binary(Binary::Multiply, longest, step)
    }

    fn time(&self) -> AxisId {
        self.schema.time().expect("frames have a time axis")
    }

    fn at_time(&mut self, term: &Arc<Term>, view: &Picks, frames: Pick) -> NodeId {
        self.lower(term, &view.clone().into_iter().chain([(self.time(), frames)]).collect())
    }

    /// `yes` if a < b, and else `no`. It is NaN if a or b is.
    fn by_order(&mut self, [a, b]: [NodeId; 2], [yes, no]: [NodeId; 2]) -> NodeId {
        let is_less = self.binary(Binary::Less, a, b);
        self.choose(is_less, yes, no)
    }
}
