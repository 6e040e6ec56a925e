//! One field's row of the drawing: three maps, or two panels of curves.

use std::sync::LazyLock;

use lang::contract::{Field, Unit};

use super::picture::{Cell, Picture};
use super::tiles::Tiles;
use crate::document::figure::ink::{self, Ink};
use crate::document::figure::{Drawing, Font, KeyMark, PixelScale, SvgPath, text};
use crate::document::numbers::with_unit;

pub(super) const WIDTH: f64 = 980.0;
pub(super) const MARGIN: f64 = 20.0;
/// The room between panels, for their titles above them, and for the name of a vertical axis.
const GAP: f64 = 36.0;
const HEAD: f64 = 26.0;
const AXIS_NAME: f64 = 22.0;
const TICKS: usize = 5;

type CellValue = fn(&Cell) -> f64;

const PREDICTION: CellValue = |cell| cell.prediction;
const REFERENCE: CellValue = |cell| cell.reference;
const ERROR: CellValue = Cell::error;
const ERROR_TITLE: &str = "Error: prediction − reference";

const FRAME: Ink = ink::AXIS.with(r#"class="frame""#);
const FOOTPRINT: Ink = ink::INTERVAL.with(r#"class="footprint" stroke-linecap="square""#);
/// It lies under the footprint, which it sets off from dark cells.
const HALO: Ink = ink::line(ink::WHITE, 3.5).with(r#"stroke-linecap="square""#);
const PREDICTION_INK: Ink = ink::line(ink::BLUE, 1.8)
    .with(r#"class="prediction" stroke-linejoin="round" stroke-linecap="round""#);
const REFERENCE_INK: Ink = ink::line(ink::ORANGE, 1.8).with(
    r#"class="reference" stroke-linejoin="round" stroke-linecap="round" stroke-dasharray="5 4""#,
);
const ERROR_INK: Ink = ink::line("#b2182b", 1.8)
    .with(r#"class="error" stroke-linejoin="round" stroke-linecap="round""#);

/// The number is odd, so that one shade is centred on the middle of a scale.
const SHADES: usize = 63;
type Palette = LazyLock<[String; SHADES]>;

// Both palettes keep their order for colour-blind readers.
static VALUES: Palette = LazyLock::new(|| shades(|share| colorous::VIRIDIS.eval_continuous(share)));
static ERRORS: Palette =
    LazyLock::new(|| shades(|share| colorous::RED_BLUE.eval_continuous(1.0 - share)));

fn shades(colour: fn(f64) -> colorous::Color) -> [String; SHADES] {
    std::array::from_fn(|shade| format!("#{:x}", colour(shade as f64 / (SHADES - 1) as f64)))
}

fn shade_ink(palette: &'static Palette, shade: usize) -> Ink {
    ink::fill(&palette[shade]).with(r#"shape-rendering="crispEdges""#)
}

struct NamedScale {
    scale: PixelScale,
    name: String,
}

impl NamedScale {
    fn new(values: impl Iterator<Item = f64>, name: &str, unit: &Unit) -> Self {
        let name = with_unit(name, Some(unit).filter(|unit| !unit.is_plain()));
        Self { scale: PixelScale::with_room(values, 0.0), name }
    }
}

struct Plot<'a> {
    picture: &'a Picture,
    across: NamedScale,
    /// The prediction and the reference share this scale.
    values: NamedScale,
    errors: NamedScale,
}

pub(super) fn row(drawing: &mut Drawing, picture: &Picture, field: &Field) {
    drawing.height += 12.0;
    drawing.append_text(MARGIN, &picture.name, Font::HEADING);
    picture.notes.iter().for_each(|note| drawing.append_text(MARGIN, note, Font::PLAIN));

    let along = |side: usize| {
        let (name, unit) = &picture.axes[side];
        NamedScale::new(picture.edges[side].iter().copied(), name, unit)
    };
    let values = picture.values(PREDICTION).chain(picture.values(REFERENCE));
    // An error of 0 is in the middle of its scale.
    let errors = picture.values(ERROR).flat_map(|error| [-error, error]).chain([0.0]);
    let plot = Plot {
        picture,
        across: along(0),
        values: NamedScale::new(values, &field.name, &field.unit),
        errors: NamedScale::new(errors, &format!("error in {}", field.name), &field.unit),
    };
    match picture.axes.len() {
        2 => plot.maps(drawing, &along(1), picture.is_to_scale),
        _ => plot.curves(drawing),
    }
    plot.legend(drawing);
}

impl Plot<'_> {
    fn maps(&self, drawing: &mut Drawing, up: &NamedScale, is_to_scale: bool) {
        let span = |axis: &NamedScale| axis.scale.values[1] - axis.scale.values[0];
        let shape =
            if is_to_scale { (span(up) / span(&self.across)).clamp(0.4, 1.5) } else { 0.85 };
        let top = drawing.height + HEAD;
        let upwards = up.scale.over([top + 270.0 * shape, top]);
        let left = MARGIN + AXIS_NAME + upwards.gutter(TICKS);
        let width = ((WIDTH - MARGIN - left - 2.0 * GAP) / 3.0).min(270.0);
        let columns = [0.0, 1.0, 2.0].map(|at| left + at * (width + GAP)).map(|x| [x, x + width]);
        let maps = [
            ("Prediction", PREDICTION, &self.values, &VALUES),
            ("Reference", REFERENCE, &self.values, &VALUES),
            (ERROR_TITLE, ERROR, &self.errors, &ERRORS),
        ];
        for (column, (title, value, range, palette)) in columns.into_iter().zip(maps) {
            let tiles = Tiles::new(self.picture, self.across.scale.over(column), upwards);
            let shades = range.scale.over([0.0, SHADES as f64]);
            let shade_of = |cell: &Cell| (shades.at(value(cell)) as usize).min(SHADES - 1);
            for shade in 0..SHADES {
                let cells = tiles.covering(|cell| is_drawn(cell, value) && shade_of(cell) == shade);
                drawing.shape(&cells, shade_ink(palette, shade));
            }
            self.mark(drawing, &tiles, title, value);
        }
        axis_left(drawing, left, upwards, &up.name);
        // Under the maps are the bars that explain their colours.
        let top = drawing.height + 10.0;
        let rows = [top, top + 12.0];
        let values = ([columns[0][0], columns[1][1]], &self.values, &VALUES);
        for (pixels, range, palette) in [values, (columns[2], &self.errors, &ERRORS)] {
            let edges = PixelScale { values: [0.0, SHADES as f64], pixels };
            for shade in 0..SHADES {
                let across = [shade, shade + 1].map(|edge| edges.at(edge as f64));
                drawing
                    .shape(SvgPath::default().rectangle(across, rows), shade_ink(palette, shade));
            }
            frame(drawing, range.scale.over(pixels), rows, &range.name);
        }
    }

    fn curves(&self, drawing: &mut Drawing) {
        let (top, half) = (drawing.height + HEAD, (WIDTH - 2.0 * MARGIN + GAP) / 2.0);
        let both = [(PREDICTION, PREDICTION_INK), (REFERENCE, REFERENCE_INK)];
        let panels = [
            (MARGIN, "Prediction and reference", &self.values, &both[..]),
            (MARGIN + half, ERROR_TITLE, &self.errors, &[(ERROR, ERROR_INK)]),
        ];
        for (start, title, up, curves) in panels {
            let upwards = PixelScale::around(up.scale.values, [top + 240.0, top]);
            let left = start + AXIS_NAME + upwards.gutter(TICKS);
            let across = self.across.scale.over([left, start + half - GAP]);
            let tiles = Tiles::new(self.picture, across, upwards);
            drawing.shape(&tiles.covering(|cell| cell.is_read), ink::fill("#f1f1f1"));
            self.mark(drawing, &tiles, title, ERROR);
            axis_left(drawing, left, upwards, &up.name);
            for &(value, ink) in curves {
                drawing.shape(&self.curve(&tiles, value), ink);
            }
        }
    }

    /// A curve breaks off where a cell has no value. A lone point is a dot.
    fn curve(&self, tiles: &Tiles, value: CellValue) -> SvgPath {
        let (mut path, mut is_broken) = (SvgPath::default(), true);
        for cell in &self.picture.cells {
            let point = [tiles.across.at(cell.across), tiles.up.at(value(cell))];
            if is_drawn(cell, value) {
                match is_broken {
                    true => path.dot(point),
                    false => path.line_to(point),
                };
            }
            is_broken = !is_drawn(cell, value);
        }
        path
    }

    /// What every panel has: the cells without a value, the frame, the footprint and an axis.
    fn mark(&self, drawing: &mut Drawing, tiles: &Tiles, title: &str, value: CellValue) {
        let ([left, right], [bottom, top]) = (tiles.across.pixels, tiles.up.pixels);
        drawing.label([left.midpoint(right), top - 7.0], title, Font::PLAIN.centred());
        drawing.shape(&tiles.covering(|cell| cell.is_masked), ink::MASKED);
        drawing.shape(&tiles.covering(|cell| is_not_finite(cell, value)), ink::NOT_FINITE);
        frame(drawing, tiles.across, [top, bottom], &self.across.name);
        drawing.shape(&tiles.outline(), HALO);
        drawing.shape(&tiles.outline(), FOOTPRINT);
    }

    fn legend(&self, drawing: &mut Drawing) {
        let (cells, has_curves) = (&self.picture.cells, self.picture.edges.len() == 1);
        let lacks_values = cells.iter().any(|cell| is_not_finite(cell, ERROR));
        let keys = [
            (has_curves, PREDICTION_INK, KeyMark::Stroke, "prediction"),
            (has_curves, REFERENCE_INK, KeyMark::Stroke, "reference"),
            (
                cells.iter().any(|cell| cell.is_read),
                FOOTPRINT,
                KeyMark::Patch,
                "what the claim reads",
            ),
            (cells.iter().any(|cell| cell.is_masked), ink::MASKED, KeyMark::Patch, "masked"),
            (lacks_values, ink::NOT_FINITE, KeyMark::Patch, "not finite"),
        ];
        let (mut x, y) = (MARGIN, drawing.height + 14.0);
        for (_, ink, mark, name) in keys.into_iter().filter(|(is_used, ..)| *is_used) {
            let mut sample = SvgPath::default();
            match mark {
                KeyMark::Stroke => sample.line([x, y], [x + 24.0, y]),
                _ => sample.rectangle([x, x + 24.0], [y - 6.0, y + 6.0]),
            };
            drawing.shape(&sample, ink);
            drawing.label([x + 31.0, y + 4.0], name, Font::PLAIN);
            x += 45.0 + text::width(name);
        }
        drawing.height = y + 8.0;
    }
}

fn is_drawn(cell: &Cell, value: CellValue) -> bool {
    !cell.is_masked && value(cell).is_finite()
}

fn is_not_finite(cell: &Cell, value: CellValue) -> bool {
    !cell.is_masked && !cell.is_outside && !value(cell).is_finite()
}

/// A rectangle with a named axis under it. The drawing grows to hold them.
fn frame(drawing: &mut Drawing, across: PixelScale, [top, bottom]: [f64; 2], name: &str) {
    drawing.shape(SvgPath::default().rectangle(across.pixels, [top, bottom]), FRAME);
    drawing.height = drawing.height.max(across.draw_across(drawing, bottom, name));
}

fn axis_left(drawing: &mut Drawing, x: f64, scale: PixelScale, name: &str) {
    let ([bottom, top], mut ticks) = (scale.pixels, SvgPath::default());
    scale.draw_up(drawing, x, TICKS, &mut ticks);
    drawing.shape(&ticks, ink::AXIS);
    let name = text::shortened(name, bottom - top + 30.0);
    drawing.label([x - scale.gutter(TICKS) - 10.0, bottom.midpoint(top)], &name, Font::UPRIGHT);
}
