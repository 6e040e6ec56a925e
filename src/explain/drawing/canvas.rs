//! Shapes and labels on a page that grows downwards. Its template escapes all text.

use minijinja::Environment;
use minijinja::value::Serde;
use serde::Serialize;

use crate::explain::prose::wrap;

pub(super) const WIDTH: f64 = 980.0;
pub(super) const MARGIN: f64 = 20.0;

#[derive(Serialize)]
pub(super) struct Canvas {
    title: String,
    width: f64,
    /// How far down the page is filled.
    pub height: f64,
    shapes: Vec<Shape>,
    labels: Vec<Label>,
}

/// The template says what each looks like.
#[derive(Clone, Serialize)]
#[serde(tag = "kind", content = "colour", rename_all = "snake_case")]
pub(super) enum Ink {
    Fill(String),
    Frame,
    Footprint,
    Masked,
    NotFinite,
    Prediction,
    Reference,
    Error,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
    /// Centred, and read from below.
    Upright,
}

#[derive(Serialize)]
struct Shape {
    path: String,
    ink: Ink,
}

#[derive(Serialize)]
struct Label {
    x: String,
    y: String,
    text: String,
    anchor: Anchor,
    is_heading: bool,
}

impl Canvas {
    pub fn new(title: &str) -> Self {
        let (shapes, labels) = (vec![], vec![]);
        let mut canvas =
            Self { title: for_xml(title), width: WIDTH, height: MARGIN / 2.0, shapes, labels };
        canvas.heading(title);
        canvas
    }

    pub fn shape(&mut self, path: String, ink: Ink) {
        if !path.is_empty() {
            self.shapes.push(Shape { path, ink });
        }
    }

    pub fn label(&mut self, [x, y]: [f64; 2], anchor: Anchor, text: &str) {
        let (x, y, text) = (format!("{x:.1}"), format!("{y:.1}"), for_xml(text));
        self.labels.push(Label { x, y, text, anchor, is_heading: false });
    }

    pub fn heading(&mut self, text: &str) {
        let first = self.labels.len();
        self.height += 6.0;
        self.lines(text, 1.3);
        self.labels[first..].iter_mut().for_each(|label| label.is_heading = true);
    }

    pub fn paragraph(&mut self, text: &str) {
        self.lines(text, 1.0);
    }

    fn lines(&mut self, text: &str, size: f64) {
        let room = (WIDTH - 2.0 * MARGIN) / size;
        for line in wrap(text, |line| width_of(line) <= room) {
            self.height += 17.0 * size.sqrt();
            self.label([MARGIN, self.height], Anchor::Start, &shortened(&line, room));
        }
        self.height += 3.0;
    }

    pub fn finish(mut self) -> String {
        self.height = (self.height + MARGIN).ceil();
        // The name's ending turns escaping on.
        let (environment, template) = (Environment::new(), include_str!("drawing.svg.jinja"));
        let svg = environment.render_named_str("drawing.xml", template, Serde(&self));
        svg.expect("the template is valid") + "\n"
    }
}

/// A generous guess, since the reader's font is not known.
pub(super) fn width_of(text: &str) -> f64 {
    let width = |c: char| match c {
        'M' | 'W' | 'm' | 'w' | '%' | '@' | '\u{2000}'.. => 12.0,
        ' ' | '.' | ',' | 'i' | 'l' => 4.0,
        _ if c.is_uppercase() => 9.5,
        _ => 7.7,
    };
    text.chars().map(width).sum()
}

/// As much of a text as fits a width. The middle goes, so that a unit at the end stays.
pub(super) fn shortened(text: &str, width: f64) -> String {
    if width_of(text) <= width {
        return text.to_owned();
    }
    let letters: Vec<char> = text.chars().collect();
    let keeping = |each: usize| {
        let (start, end) = (&letters[..each], &letters[letters.len() - each..]);
        start.iter().chain(&['…']).chain(end).collect::<String>()
    };
    let fitting = (0..letters.len() / 2).map(keeping).take_while(|own| width_of(own) <= width);
    fitting.last().unwrap_or_default()
}

pub(super) fn rectangle([left, right]: [f64; 2], [top, bottom]: [f64; 2]) -> String {
    format!("M{left:.1} {top:.1}H{right:.1}V{bottom:.1}H{left:.1}z")
}

pub(super) fn line([x1, y1]: [f64; 2], [x2, y2]: [f64; 2]) -> String {
    format!("M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}")
}

/// XML has no way to write some characters, escaped or not.
fn for_xml(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}
