//! From values to pixels, with round ticks.

use itertools::Itertools;

use super::drawing::{Drawing, Font, SvgPath};
use super::{ink, text};
use crate::document::numbers::typeset;

/// Values beyond this are drawn at it, so that no difference overflows.
const LARGEST: f64 = 1e300;

#[derive(Clone, Copy)]
pub(crate) struct PixelScale {
    pub values: [f64; 2],
    pub pixels: [f64; 2],
}

/// The least and the greatest of the finite values.
pub(crate) fn extent(values: impl IntoIterator<Item = f64>) -> Option<[f64; 2]> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    let ends = finite.minmax_by(f64::total_cmp).into_option()?;
    Some([ends.0, ends.1].map(|end| end.clamp(-LARGEST, LARGEST)))
}

impl PixelScale {
    /// Holds all the values, with a little room at both ends.
    pub fn around(values: impl IntoIterator<Item = f64>, pixels: [f64; 2]) -> Self {
        Self::with_room(values, 0.04).over(pixels)
    }

    /// Holds all the values, and reaches beyond each end by a share of their span. It has some
    /// width even if they are all the same. Its pixels run from 0 to 1.
    pub fn with_room(values: impl IntoIterator<Item = f64>, share: f64) -> Self {
        let [low, high] = extent(values).unwrap_or([0.0, 1.0]);
        let size = low.abs().max(high.abs());
        let room = match high - low {
            _ if size < 1.0 / LARGEST => 1.0,
            span if span <= 1e-12 * size => 0.1 * size,
            span => share * span,
        };
        Self { values: [low - room, high + room], pixels: [0.0, 1.0] }
    }

    pub fn over(self, pixels: [f64; 2]) -> Self {
        Self { pixels, ..self }
    }

    /// A value beyond an end is put at that end.
    pub fn at(&self, value: f64) -> f64 {
        let ([low, high], [from, to]) = (self.values, self.pixels);
        from + (to - from) * ((value - low) / (high - low)).clamp(0.0, 1.0)
    }

    pub fn holds(&self, value: f64) -> bool {
        (self.values[0]..=self.values[1]).contains(&value)
    }

    /// The pixel and the label of at most `most` multiples of 1, 2 or 5 times a power of ten.
    fn ticks(&self, most: usize) -> Vec<(f64, String)> {
        let [low, high] = self.values;
        let multiples = |step: f64| (low / step).ceil() as i64..(high / step).floor() as i64 + 1;
        let least = ((high - low) / most as f64).log10().floor() as i32;
        let steps = (least..least + 3).cartesian_product([1.0, 2.0, 5.0]);
        let mut steps = steps.map(|(power, digit)| (power, digit * 10_f64.powi(power)));
        let Some((power, step)) = steps.find(|&(_, step)| multiples(step).count() <= most) else {
            return vec![];
        };
        let magnitude = low.abs().max(high.abs()).log10().floor() as i32;
        let label = |value: f64| match magnitude {
            _ if value == 0.0 => "0".to_owned(),
            -3..6 => format!("{value:.*}", (-power).max(0) as usize),
            _ => format!("{value:.*e}", (magnitude - power).max(0) as usize),
        };
        let values = multiples(step).map(|multiple| multiple as f64 * step);
        values.map(|value| (self.at(value), typeset(&label(value)))).collect()
    }

    /// The room that the labels of a vertical axis take to its left.
    pub fn gutter(&self, ticks: usize) -> f64 {
        8.0 + self.ticks(ticks).iter().map(|(_, label)| text::width(label)).fold(0.0, f64::max)
    }

    /// Labels a vertical axis at `x`, and adds its ticks to `axis`.
    pub fn draw_up(&self, drawing: &mut Drawing, x: f64, ticks: usize, axis: &mut SvgPath) {
        for (y, label) in self.ticks(ticks) {
            axis.line([x - 3.0, y], [x, y]);
            drawing.label([x - 6.0, y + 4.0], &label, Font::QUIET.flush_right());
        }
    }

    /// Draws it as a horizontal axis, with a title and as many ticks as have room for their labels.
    /// Gives the height at which it ends.
    pub fn draw_across(&self, drawing: &mut Drawing, y: f64, title: &str) -> f64 {
        let [left, right] = self.pixels;
        // A label at an end is moved in.
        let placed = |(x, label): (f64, String)| {
            let half = text::width(&label) / 2.0;
            (x, x.max(left - 4.0 + half).min(right + 4.0 - half), half, label)
        };
        let tries =
            (1..=7).rev().map(|most| self.ticks(most).into_iter().map(placed).collect_vec());
        let mut roomy = tries.filter(|ticks| {
            ticks.iter().tuple_windows().all(|(a, b)| a.1 + a.2 + 6.0 <= b.1 - b.2)
        });
        let mut axis = SvgPath::default();
        axis.line([left, y], [right, y]);
        for (x, middle, _, label) in roomy.next().unwrap_or_default() {
            axis.line([x, y], [x, y + 4.0]);
            drawing.label([middle, y + 17.0], &label, Font::QUIET.centred());
        }
        drawing.shape(&axis, ink::AXIS);
        let centre = [(left + right) / 2.0, y + 21.0];
        drawing.paragraph(centre, right - left, title, Font::QUIET.centred())
    }
}
