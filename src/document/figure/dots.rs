//! Rows along one axis, each with a point, and perhaps an interval or the values that it sums up.

use super::drawing::{Drawing, Font, SvgPath};
use super::ink;
use super::panels::PANEL;
use super::scale::PixelScale;
use super::text::{self, LINE};

#[derive(Default)]
pub(crate) struct Dots {
    pub title: String,
    pub axis: String,
    pub rows: Vec<DotRow>,
    /// A value to hold the points against.
    pub reference: Option<f64>,
    pub band: Option<[f64; 2]>,
    /// Values that the axis must reach, as when it is shared with another panel.
    pub reach: Vec<f64>,
}

#[derive(Default)]
pub(crate) struct DotRow {
    pub name: String,
    /// A few words, which stand opposite the name.
    pub remark: String,
    pub point: Option<f64>,
    pub interval: Option<[f64; 2]>,
    pub ticks: Vec<f64>,
}

impl DotRow {
    pub fn new(name: &str, point: Option<f64>, remark: String) -> Self {
        Self { name: name.to_owned(), remark, point, ..Self::default() }
    }

    /// Adds an interval, if both its ends are finite.
    pub fn within(self, lower: f64, upper: f64) -> Self {
        let interval = (lower.is_finite() && upper.is_finite()).then_some([lower, upper]);
        Self { interval, ..self }
    }

    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.ticks.iter().copied().chain(self.point).chain(self.interval.into_iter().flatten())
    }
}

impl Dots {
    /// Splits the rows between two panels on one scale, to fill the width of the page.
    pub fn in_two_panels(mut self) -> Vec<Drawing> {
        self.reach.extend(self.rows.iter().flat_map(DotRow::values));
        let second = self.rows.split_off(self.rows.len().div_ceil(2));
        let first = self.draw();
        self.rows = second;
        [first].into_iter().chain((!self.rows.is_empty()).then(|| self.draw())).collect()
    }

    pub fn draw(&self) -> Drawing {
        let mut drawing =
            Drawing::new(if self.title.is_empty() { &self.axis } else { &self.title }, PANEL);
        let marks = self.reach.iter().copied().chain(self.reference);
        let marks = marks.chain(self.band.into_iter().flatten());
        let values = self.rows.iter().flat_map(DotRow::values).chain(marks);
        let scale = PixelScale::around(values, [4.0, PANEL - 4.0]);
        let [mut band, mut rules, mut ticks, mut reference, mut intervals, mut points] =
            std::array::from_fn(|_| SvgPath::default());

        let mut top = drawing.paragraph([4.0, 1.0], PANEL - 8.0, &self.title, Font::BOLD) + 4.0;
        for row in &self.rows {
            drawing.label([PANEL - 4.0, top + LINE - 3.0], &row.remark, Font::QUIET.flush_right());
            let room = PANEL - 16.0 - text::width(&row.remark);
            let y =
                drawing.paragraph([4.0, top], room, &row.name, Font::PLAIN).max(top + LINE) + 8.0;
            rules.line([4.0, y], [PANEL - 4.0, y]);
            if let Some(ends) = self.band {
                band.rectangle(ends.map(|end| scale.at(end)), [y - 7.0, y + 7.0]);
            }
            if let Some(x) = self.reference.map(|value| scale.at(value)) {
                reference.line([x, y - 8.0], [x, y + 8.0]);
            }
            for x in row.ticks.iter().map(|&value| scale.at(value)) {
                ticks.line([x, y - 5.0], [x, y + 5.0]);
            }
            if let Some(ends) = row.interval {
                intervals.interval(ends.map(|end| scale.at(end)), y);
            }
            if let Some(point) = row.point.filter(|point| point.is_finite()) {
                points.diamond([scale.at(point), y]);
            }
            top = y + 11.0;
        }
        drawing.shape(&band, ink::BAND);
        drawing.shape(&rules, ink::GRID);
        drawing.shape(&ticks, ink::TICK);
        drawing.shape(&reference, ink::REFERENCE);
        drawing.shape(&intervals, ink::INTERVAL);
        drawing.shape(&points, ink::SOLID);
        let bottom = scale.draw_across(&mut drawing, top + 2.0, &self.axis);
        drawing.down_to(bottom + 2.0)
    }
}
