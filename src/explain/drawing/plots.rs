//! One field's row of the drawing: three maps, or two panels of curves.

use itertools::Itertools;
use lang::contract::{Schema, Unit};

use super::canvas::{Anchor, Canvas, Ink, MARGIN, WIDTH, line, rectangle, width_of};
use super::colour::{ERRORS, Palette, SHADES, VALUES, shade};
use super::panel::Panel;
use super::picture::{Cell, Picture};
use super::scale::Scale;

type Value = fn(&Cell) -> f64;

const PREDICTION: Value = |cell| cell.prediction;
const REFERENCE: Value = |cell| cell.reference;
const ERROR: Value = Cell::error;
const ERROR_TITLE: &str = "Error: prediction − reference";

/// Between panels, and for their titles above them.
const GAP: f64 = 36.0;
const HEAD: f64 = 26.0;

/// A scale with what it measures.
struct Ruler {
    scale: Scale,
    name: String,
}

impl Ruler {
    fn new(scale: Scale, name: &str, unit: &Unit) -> Self {
        let name = if unit.is_plain() { name.to_owned() } else { format!("{name} ({unit})") };
        Self { scale, name }
    }
}

struct Plot<'a> {
    picture: &'a Picture,
    across: Ruler,
    /// The prediction and the reference share it.
    values: Ruler,
    errors: Ruler,
}

pub(super) fn row(canvas: &mut Canvas, schema: &Schema, picture: &Picture) {
    let (slice, field) = (&picture.slice, &schema.fields[picture.slice.field]);
    canvas.height += 8.0;
    canvas.heading(&slice.name(schema));
    let notes = slice.notes(schema).into_iter().chain(thinning(picture));
    canvas.paragraph(&notes.collect_vec().join(" "));

    let axes = slice.shown.iter().map(|&axis| &schema.axes[axis]).collect_vec();
    let ruler = |side: usize| {
        let scale = Scale::holding(picture.edges[side].iter().copied());
        Ruler::new(scale, &axes[side].name, &axes[side].unit)
    };
    let values = Scale::holding(picture.values(PREDICTION).chain(picture.values(REFERENCE)));
    let errors = Scale::symmetric(picture.values(ERROR));
    let plot = Plot {
        picture,
        across: ruler(0),
        values: Ruler::new(values, &field.name, &field.unit),
        errors: Ruler::new(errors, &format!("error in {}", field.name), &field.unit),
    };
    match axes[..] {
        [across, up] => {
            let is_to_scale = !up.is_time && across.unit.is_spelt_like(&up.unit);
            plot.maps(canvas, &ruler(1), is_to_scale);
        }
        _ => plot.curves(canvas),
    }
    plot.legend(canvas);
}

fn thinning(picture: &Picture) -> Option<String> {
    let block = picture.strides.iter().join(" × ");
    picture.strides.iter().any(|&stride| stride > 1).then(|| {
        format!("Thinned: each block of {block} points shows the one with the largest error.")
    })
}

impl Plot<'_> {
    fn maps(&self, canvas: &mut Canvas, up: &Ruler, is_to_scale: bool) {
        let shape = up.scale.half_width() / self.across.scale.half_width();
        let height = 270.0 * if is_to_scale { shape.clamp(0.4, 1.5) } else { 0.85 };
        let left = MARGIN + Panel::gutter(up.scale, height);
        let width = ((WIDTH - MARGIN - left - 2.0 * GAP) / 3.0).min(270.0);
        let top = canvas.height + HEAD;
        let panel = |at: f64| Panel { left: left + at * (width + GAP), top, width, height };
        let maps = [
            (panel(0.0), "Prediction", PREDICTION, self.values.scale, VALUES),
            (panel(1.0), "Reference", REFERENCE, self.values.scale, VALUES),
            (panel(2.0), ERROR_TITLE, ERROR, self.errors.scale, ERRORS),
        ];
        for (panel, title, value, scale, palette) in maps {
            let tiles = panel.holding(self.picture);
            for own in 0..SHADES {
                let has_it =
                    |cell: &Cell| is_drawn(cell, value) && shade(scale.share(value(cell))) == own;
                canvas.shape(tiles.covering(has_it), Ink::Fill(palette.colour(own)));
            }
            self.mark(canvas, panel, title, value);
        }
        panel(0.0).axis_left(canvas, up.scale, &up.name);

        let bar =
            |at: f64| Panel { top: top + height + Panel::FOOT + 8.0, height: 12.0, ..panel(at) };
        colour_bar(canvas, Panel { width: 2.0 * width + GAP, ..bar(0.0) }, &self.values, VALUES);
        colour_bar(canvas, bar(2.0), &self.errors, ERRORS);
        canvas.height = bar(0.0).y(0.0) + Panel::FOOT;
    }

    fn curves(&self, canvas: &mut Canvas) {
        let (top, height, half) = (canvas.height + HEAD, 240.0, (WIDTH - 2.0 * MARGIN + GAP) / 2.0);
        let both = vec![(PREDICTION, Ink::Prediction), (REFERENCE, Ink::Reference)];
        let panels = [
            (MARGIN, "Prediction and reference", &self.values, both),
            (MARGIN + half, ERROR_TITLE, &self.errors, vec![(ERROR, Ink::Error)]),
        ];
        for (left, title, up, curves) in panels {
            let scale = up.scale.padded();
            let gutter = Panel::gutter(scale, height);
            let panel = Panel { left: left + gutter, top, width: half - gutter - GAP, height };
            let band = panel.holding(self.picture).covering(|cell| cell.is_read);
            canvas.shape(band, Ink::Fill("#f1f1f1".to_owned()));
            self.mark(canvas, panel, title, ERROR);
            panel.axis_left(canvas, scale, &up.name);
            for (value, ink) in curves {
                canvas.shape(self.curve(panel, scale, value), ink);
            }
        }
        canvas.height = top + height + Panel::FOOT;
    }

    /// It breaks off where a cell has no value. A lone point is a dot.
    fn curve(&self, panel: Panel, scale: Scale, value: Value) -> String {
        let (mut path, mut is_broken) = (String::new(), true);
        for cell in &self.picture.cells {
            let x = panel.x(self.across.scale.share(cell.across));
            let y = panel.y(scale.share(value(cell)));
            match is_drawn(cell, value) {
                true if is_broken => path += &format!("M{x:.1} {y:.1}h0"),
                true => path += &format!("L{x:.1} {y:.1}"),
                false => {}
            }
            is_broken = !is_drawn(cell, value);
        }
        path
    }

    /// What every panel has: the cells without a value, the frame, the footprint and an axis.
    fn mark(&self, canvas: &mut Canvas, panel: Panel, title: &str, value: Value) {
        let tiles = panel.holding(self.picture);
        canvas.shape(tiles.covering(|cell| cell.is_masked), Ink::Masked);
        canvas.shape(tiles.covering(|cell| is_not_finite(cell, value)), Ink::NotFinite);
        panel.frame(canvas, title);
        canvas.shape(tiles.outline(), Ink::Footprint);
        panel.axis_below(canvas, self.across.scale, &self.across.name);
    }

    fn legend(&self, canvas: &mut Canvas) {
        let (cells, has_curves) = (&self.picture.cells, self.picture.edges.len() == 1);
        let keys = [
            (has_curves, Ink::Prediction, "prediction"),
            (has_curves, Ink::Reference, "reference"),
            (true, Ink::Footprint, "what the claim reads"),
            (cells.iter().any(|cell| cell.is_masked), Ink::Masked, "masked"),
            (cells.iter().any(|cell| is_not_finite(cell, ERROR)), Ink::NotFinite, "not finite"),
        ];
        let (mut x, y) = (MARGIN, canvas.height + 12.0);
        for (_, ink, name) in keys.into_iter().filter(|(is_used, ..)| *is_used) {
            let sample = match ink {
                Ink::Prediction | Ink::Reference => line([x, y], [x + 24.0, y]),
                _ => rectangle([x, x + 24.0], [y - 6.0, y + 6.0]),
            };
            canvas.shape(sample, ink);
            canvas.label([x + 31.0, y + 4.0], Anchor::Start, name);
            x += 45.0 + width_of(name);
        }
        canvas.height = y + 8.0;
    }
}

fn is_drawn(cell: &Cell, value: Value) -> bool {
    !cell.is_masked && value(cell).is_finite()
}

fn is_not_finite(cell: &Cell, value: Value) -> bool {
    !cell.is_masked && !value(cell).is_finite()
}

fn colour_bar(canvas: &mut Canvas, bar: Panel, ruler: &Ruler, palette: Palette) {
    for own in 0..SHADES {
        let ends = [own, own + 1].map(|edge| bar.x(edge as f64 / SHADES as f64));
        canvas.shape(rectangle(ends, [bar.y(1.0), bar.y(0.0)]), Ink::Fill(palette.colour(own)));
    }
    bar.frame(canvas, "");
    bar.axis_below(canvas, ruler.scale, &ruler.name);
}
