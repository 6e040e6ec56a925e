//! A figure: a set of panels that each fit a phone, with a key and a caption.

use serde::Serialize;

use super::drawing::{Drawing, Font, SvgPath};
use super::ink::Ink;
use super::text;

/// The width of a panel, and that of two side by side, in pixels.
pub(crate) const PANEL: f64 = 350.0;
const WIDE: f64 = 720.0;

#[derive(Serialize)]
pub(crate) struct Figure {
    /// The document numbers its figures as they are added.
    pub number: usize,
    pub kind: &'static str,
    caption: String,
    panels: Vec<Drawing>,
    /// What takes the panels' place where there is room.
    wide: Option<Drawing>,
    key: Vec<Drawing>,
}

/// A symbol in a key.
#[derive(Clone, Copy)]
pub(crate) enum KeyMark {
    Patch,
    Stroke,
    Dot,
    Cross,
    Diamond,
}

impl Figure {
    pub fn new(kind: &'static str, panels: Vec<Drawing>, caption: impl Into<String>) -> Self {
        Self { number: 0, kind, caption: caption.into(), panels, wide: None, key: vec![] }
    }

    /// A figure that is drawn once for a phone and once for a wide screen. `text` is its caption.
    pub fn at_both_widths(kind: &'static str, draw: impl Fn(f64) -> Drawing, text: &str) -> Self {
        Self { wide: Some(draw(WIDE)), ..Self::new(kind, vec![draw(PANEL)], text) }
    }

    pub fn key(mut self, symbol: KeyMark, ink: Ink, meaning: &str) -> Self {
        let mut entry = Drawing::new(meaning, 32.0 + text::width(meaning).ceil());
        let mut path = SvgPath::default();
        match symbol {
            KeyMark::Patch => path.rectangle([1.0, 13.0], [3.0, 15.0]),
            KeyMark::Stroke => path.line([7.0, 2.0], [7.0, 16.0]),
            KeyMark::Dot => path.dot([7.0, 9.0]),
            KeyMark::Cross => path.cross([7.0, 9.0]),
            KeyMark::Diamond => path.diamond([7.0, 9.0]),
        };
        entry.shape(&path, ink);
        entry.label([18.0, 13.0], meaning, Font::PLAIN);
        self.key.push(entry.down_to(18.0));
        self
    }

    /// The panels and the key in one drawing, on white.
    pub fn as_one_drawing(&self) -> Drawing {
        const MARGIN: f64 = 12.0;
        let panels = self.wide.as_ref().map_or(&self.panels[..], std::slice::from_ref);
        let width = if panels.len() == 1 { panels[0].width } else { WIDE };
        let mut placed = vec![];
        let mut top = MARGIN;
        for (drawings, gap) in [(panels, WIDE - 2.0 * PANEL), (&self.key[..], 0.0)] {
            let (mut left, mut height) = (0.0, 0.0_f64);
            for drawing in drawings {
                if left > 0.0 && left + drawing.width > width {
                    (left, top, height) = (0.0, top + height + gap, 0.0);
                }
                placed.push(([MARGIN + left, top], drawing));
                (left, height) = (left + drawing.width + gap, height.max(drawing.height));
            }
            top += height + MARGIN / 2.0;
        }
        let mut whole = Drawing::new(&self.caption, width + 2.0 * MARGIN).down_to(top).on_paper();
        placed.into_iter().for_each(|(corner, drawing)| whole.place(corner, drawing));
        whole
    }
}
