//! What the SVG template draws. Points are `[x, y]` in pixels, from the top left.

use std::fmt::Write;

use common::diagnostic::printable;
use minijinja::context;
use minijinja::value::Serde;
use serde::Serialize;

use super::ink::{self, Ink};
use super::text::{self, LINE};
use crate::document::template::fill;

#[derive(Default, Serialize)]
pub(crate) struct Drawing {
    /// What a screen reader says in its place.
    title: String,
    pub width: f64,
    pub height: f64,
    /// The first is drawn on. Each of the others is a drawing that was placed in this one.
    layers: Vec<Layer>,
    has_patterns: bool,
}

#[derive(Clone, Default, Serialize)]
struct Layer {
    shift: Option<String>,
    shapes: Vec<InkedPath>,
    labels: Vec<TextLabel>,
}

#[derive(Clone, Serialize)]
struct InkedPath {
    path: String,
    #[serde(flatten)]
    ink: Ink,
}

#[derive(Clone, Serialize)]
struct TextLabel {
    x: i32,
    y: i32,
    text: String,
    #[serde(flatten)]
    font: Font,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Font {
    colour: &'static str,
    anchor: Option<&'static str>,
    is_bold: bool,
    size: Option<u8>,
    is_upright: bool,
}

impl Font {
    pub const PLAIN: Self =
        Self { colour: ink::BLACK, anchor: None, is_bold: false, size: None, is_upright: false };
    pub const BOLD: Self = Self { is_bold: true, ..Self::PLAIN };
    pub const HEADING: Self = Self { size: Some(14), ..Self::BOLD };
    pub const QUIET: Self = Self { colour: ink::GREY, ..Self::PLAIN };
    /// Centred, and read from below.
    pub const UPRIGHT: Self = Self { is_upright: true, anchor: Some("middle"), ..Self::QUIET };

    pub fn coloured(self, colour: &'static str) -> Self {
        Self { colour, ..self }
    }

    pub fn centred(self) -> Self {
        Self { anchor: Some("middle"), ..self }
    }

    pub fn flush_right(self) -> Self {
        Self { anchor: Some("end"), ..self }
    }
}

impl Drawing {
    pub fn new(title: &str, width: f64) -> Self {
        Self { title: title.to_owned(), width, layers: vec![Layer::default()], ..Self::default() }
    }

    pub fn down_to(self, height: f64) -> Self {
        Self { height: height.ceil(), ..self }
    }

    /// With white behind it, as a file of its own needs.
    pub fn on_paper(mut self) -> Self {
        self.shape(SvgPath::default().rectangle([0.0, self.width], [0.0, self.height]), ink::PAPER);
        self.layers[0].shapes.rotate_right(1);
        self
    }

    pub fn shape(&mut self, path: &SvgPath, ink: Ink) {
        if !path.0.is_empty() {
            self.has_patterns |= ink.is_pattern();
            self.layers[0].shapes.push(InkedPath { path: path.0.clone(), ink });
        }
    }

    /// `y` is the label's baseline.
    pub fn label(&mut self, [x, y]: [f64; 2], text: &str, font: Font) {
        if !text.is_empty() {
            let (x, y) = (x.round() as i32, y.round() as i32);
            self.layers[0].labels.push(TextLabel { x, y, text: text.to_owned(), font });
        }
    }

    /// Wraps a text into `room`, from `top` down. Gives the height at which it ends.
    pub fn paragraph(&mut self, [x, top]: [f64; 2], room: f64, text: &str, font: Font) -> f64 {
        let mut bottom = top;
        for line in text::wrap(text, room).iter().filter(|line| !line.is_empty()) {
            bottom += LINE;
            self.label([x, bottom - 3.0], line, font);
        }
        bottom
    }

    /// Adds lines of any number under all that is drawn, and makes the drawing higher by them.
    pub fn append_text(&mut self, margin: f64, text: &str, font: Font) {
        let zoom = font.size.map_or(1.0, |size| f64::from(size) / text::SIZE);
        for line in text::wrap_sentences(text, (self.width - 2.0 * margin) / zoom) {
            self.height += zoom * (LINE + 2.0);
            self.label([margin, self.height], &line, font);
        }
        self.height += 3.0;
    }

    pub fn to_svg(&self) -> String {
        let svg = printable(&fill("drawing.svg", context! { drawing => Serde(self) }));
        // XML has no way to write these two, escaped or not.
        svg.replace(['\u{fffe}', '\u{ffff}'], " ") + "\n"
    }

    pub fn place(&mut self, [x, y]: [f64; 2], other: &Drawing) {
        self.layers.push(Layer { shift: Some(format!("{x} {y}")), ..other.layers[0].clone() });
    }
}

/// Many marks of one ink share a path, which keeps a page of many figures small.
#[derive(Default)]
pub(crate) struct SvgPath(String);

impl SvgPath {
    /// Writes the numbers to a tenth of a pixel.
    fn step(&mut self, command: char, numbers: &[f64]) -> &mut Self {
        self.0.push(command);
        for (place, number) in numbers.iter().enumerate() {
            let tenths = (10.0 * number).round() as i64;
            let gap = if place > 0 && tenths >= 0 { " " } else { "" };
            let _ = write!(self.0, "{gap}{}", tenths as f64 / 10.0);
        }
        self
    }

    pub fn line(&mut self, from: [f64; 2], to: [f64; 2]) -> &mut Self {
        match from[0] == to[0] {
            true => self.step('M', &from).step('V', &to[1..]),
            false => self.step('M', &from).step('L', &to),
        }
    }

    pub fn rectangle(&mut self, [left, right]: [f64; 2], [top, bottom]: [f64; 2]) -> &mut Self {
        self.step('M', &[left, top]).step('H', &[right]).step('V', &[bottom]);
        self.step('H', &[left]).step('Z', &[])
    }

    /// Goes on from where the last mark ended.
    pub fn line_to(&mut self, to: [f64; 2]) -> &mut Self {
        self.step('L', &to)
    }

    /// A dot shows only in an ink with round ends.
    pub fn dot(&mut self, at: [f64; 2]) -> &mut Self {
        self.step('M', &at).step('h', &[0.1])
    }

    pub fn cross(&mut self, [x, y]: [f64; 2]) -> &mut Self {
        self.line([x - 3.0, y - 3.0], [x + 3.0, y + 3.0]);
        self.line([x - 3.0, y + 3.0], [x + 3.0, y - 3.0])
    }

    pub fn diamond(&mut self, [x, y]: [f64; 2]) -> &mut Self {
        self.step('M', &[x - 5.0, y]).step('l', &[5.0, -5.0, 5.0, 5.0, -5.0, 5.0]).step('Z', &[])
    }

    /// A horizontal line with a bar at each end.
    pub fn interval(&mut self, [left, right]: [f64; 2], y: f64) -> &mut Self {
        self.line([left, y - 3.0], [left, y + 3.0]).line([right, y - 3.0], [right, y + 3.0]);
        self.line([left, y], [right, y])
    }
}
