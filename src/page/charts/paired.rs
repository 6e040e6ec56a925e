//! The rankings by Q and by S side by side, with each method's two places joined.

use itertools::Itertools;

use crate::document::figure::text::{self, LINE};
use crate::document::figure::{Drawing, Figure, Font, KeyMark, PixelScale, SvgPath, ink};
use crate::document::numbers::fixed;
use crate::ranking::Standing;

/// One ranking, with the methods in the same order as in the other.
pub(crate) struct RankingColumn {
    pub title: &'static str,
    pub axis: String,
    pub places: Vec<RankingRow>,
}

pub(crate) struct RankingRow {
    pub method: String,
    /// Absent for a method that has no value.
    pub standing: Option<Standing>,
    pub decimals: usize,
    pub wins: bool,
}

const PADDING: f64 = 6.0;
const TOP: f64 = 22.0;

pub(crate) fn figure(rankings: &[RankingColumn; 2], caption: &str) -> Figure {
    Figure::at_both_widths("rankings", |width| draw(rankings, width), caption)
        .key(KeyMark::Diamond, ink::SOLID, "in the winner set")
        .key(KeyMark::Diamond, ink::HOLLOW, "clearly behind another method")
}

fn draw(rankings: &[RankingColumn; 2], width: f64) -> Drawing {
    let mut drawing = Drawing::new("The rankings by accuracy and by support", width);
    let column = (0.44 * width).round();
    let places = || rankings.iter().flat_map(|ranking| &ranking.places);
    let lines = places().map(|place| text::wrap(&place.name(), place.room(column)).len()).max();
    let row = LINE * lines.unwrap_or(1) as f64 + 25.0;

    let mut bottom = 0.0_f64;
    for (ranking, left) in rankings.iter().zip([0.0, width - column]) {
        bottom = bottom.max(ranking.draw(&mut drawing, [left, left + column], row));
    }
    let [by_q, by_s] = [&rankings[0], &rankings[1]].map(|ranking| ranking.rows());
    let middle = |place: usize| TOP + row * (place as f64 + 0.5) - 1.0;
    let (mut plain, mut winners) = (SvgPath::default(), SvgPath::default());
    for (method, (q, s)) in rankings[0].places.iter().zip(&rankings[1].places).enumerate() {
        let links = if q.wins || s.wins { &mut winners } else { &mut plain };
        links.line(
            [column + 2.0, middle(by_q[method])],
            [width - column - 2.0, middle(by_s[method])],
        );
    }
    drawing.shape(&plain, ink::LINK);
    drawing.shape(&winners, ink::WINNER_LINK);
    drawing.down_to(bottom + 2.0)
}

impl RankingColumn {
    /// The row of each method, from the top.
    fn rows(&self) -> Vec<usize> {
        let order = (0..self.places.len()).sorted_by_key(|&at| {
            self.places[at].standing.map_or(usize::MAX, |standing| standing.rank)
        });
        order.enumerate().sorted_by_key(|&(_, method)| method).map(|(row, _)| row).collect()
    }

    fn draw(&self, drawing: &mut Drawing, [left, right]: [f64; 2], row: f64) -> f64 {
        let ends = self
            .places
            .iter()
            .filter_map(|place| place.standing)
            .flat_map(|standing| [standing.lower, standing.upper]);
        let scale = PixelScale::around(ends, [left + PADDING, right - PADDING]);
        drawing.label([left + PADDING, 13.0], self.title, Font::BOLD);
        for (place, at) in self.places.iter().zip(self.rows()) {
            let top = TOP + row * at as f64;
            let (y, font) = (top + row - 13.0, if place.wins { Font::BOLD } else { Font::PLAIN });
            let mut frame = SvgPath::default();
            frame.rectangle([left + 0.5, right - 0.5], [top + 0.5, top + row - 3.5]);
            drawing.shape(&frame, if place.wins { ink::FOCAL } else { ink::GRID });
            drawing.paragraph(
                [left + PADDING, top + 3.0],
                place.room(right - left),
                &place.name(),
                font,
            );
            drawing.label([right - PADDING, top + LINE], &place.value(), font.flush_right());
            if let Some(Standing { value, lower, upper, .. }) = place.standing
                && value.is_finite()
            {
                let interval = [lower, upper].map(|end| scale.at(end));
                drawing.shape(SvgPath::default().interval(interval, y), ink::INTERVAL);
                let marker = if place.wins { ink::SOLID } else { ink::HOLLOW };
                drawing.shape(SvgPath::default().diamond([scale.at(value), y]), marker);
            }
        }
        scale.draw_across(drawing, TOP + row * self.places.len() as f64 + 2.0, &self.axis)
    }
}

impl RankingRow {
    fn name(&self) -> String {
        let rank = self.standing.map(|standing| format!("{}. ", standing.rank));
        rank.unwrap_or_default() + &self.method
    }

    fn value(&self) -> String {
        self.standing.map_or("no Q".to_owned(), |standing| fixed(standing.value, self.decimals))
    }

    /// The width that the method's value leaves for its name.
    fn room(&self, column: f64) -> f64 {
        column - 2.0 * PADDING - text::width(&self.value()) - 4.0
    }
}
