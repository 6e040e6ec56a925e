//! Values to places along an axis or a colour bar, and round numbers to label it with.

use itertools::Itertools;

use crate::explain::numbers::significant;

#[derive(Clone, Copy)]
pub(super) struct Scale {
    least: f64,
    greatest: f64,
}

impl Scale {
    /// It holds the values, and has some width even if they are all the same.
    pub fn holding(values: impl IntoIterator<Item = f64>) -> Self {
        let (least, greatest) = values.into_iter().minmax().into_option().unwrap_or((0.0, 0.0));
        let size = least.abs().max(greatest.abs());
        let scale = Self { least, greatest };
        match size {
            ..1e-300 => Self { least: -1.0, greatest: 1.0 },
            _ if scale.half_width() < size * 1e-12 => scale.widened(size * 0.01),
            _ => scale,
        }
    }

    /// With 0 in the middle.
    pub fn symmetric(values: impl Iterator<Item = f64>) -> Self {
        Self::holding(values.flat_map(|value| [-value, value]))
    }

    /// With a little room, so that a curve does not run along the frame.
    pub fn padded(self) -> Self {
        self.widened(self.half_width() * 0.1)
    }

    fn widened(self, by: f64) -> Self {
        Self {
            least: (self.least - by).max(f64::MIN),
            greatest: (self.greatest + by).min(f64::MAX),
        }
    }

    /// The whole width could overflow.
    pub fn half_width(self) -> f64 {
        self.greatest / 2.0 - self.least / 2.0
    }

    /// From 0 at the least value to 1 at the greatest.
    pub fn share(self, value: f64) -> f64 {
        (value / 2.0 - self.least / 2.0) / self.half_width()
    }

    /// At most `most` multiples of 1, 2 or 5 times a power of ten, each with its share and label.
    pub fn ticks(self, most: usize) -> Vec<(f64, String)> {
        let power = 10_f64.powf((self.half_width() / 10.0).log10().floor());
        let multiples = |step: f64| {
            let (first, last) = ((self.least / step).ceil(), (self.greatest / step).floor());
            (first as i64..=last as i64).map(|count| count as f64 * step).collect_vec()
        };
        let steps = [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0].map(|own| own * power);
        let ticks = steps.into_iter().map(multiples).find(|ticks| ticks.len() <= most);
        let ticks = ticks.unwrap_or_default().into_iter().filter(|tick| tick.is_finite());
        ticks.map(|tick| (self.share(tick), significant(tick, 14))).collect()
    }
}
