//! Each method's radius and support against the values of a `for` clause.

use crate::document::figure::ink::{self, Ink};
use crate::document::figure::{Drawing, Figure, Font, KeyMark, PANEL, PixelScale, SvgPath};

pub(crate) struct SweepChart<'a> {
    /// The name of the value, and those of the two panels.
    pub axis: String,
    pub titles: [String; 2],
    /// Ascending.
    pub values: Vec<f64>,
    /// Each method's number in each panel at each value, where it has one.
    pub methods: Vec<(&'a str, Vec<[Option<f64>; 2]>)>,
}

const HEIGHT: f64 = 170.0;
const TICKS: usize = 5;
const COLOURS: [&str; 7] =
    [ink::BLUE, ink::ORANGE, "#009e73", ink::BLACK, "#cc79a7", "#56b4e9", "#d55e00"];
const DASHES: [&str; 2] = [r#"stroke-linejoin="round""#, r#"stroke-dasharray="4 3""#];

impl SweepChart<'_> {
    pub fn figure(mut self, mut caption: String) -> Figure {
        let most = COLOURS.len() * DASHES.len();
        if self.methods.len() > most {
            caption += &format!(" Only the first {most} methods are drawn.");
            self.methods.truncate(most);
        }
        let figure = Figure::new("sweep", vec![self.panel(0), self.panel(1)], caption);
        let names = self.methods.iter().map(|(name, _)| name).enumerate();
        names.fold(figure, |figure, (at, name)| figure.key(KeyMark::Stroke, line_ink(at), name))
    }

    fn panel(&self, panel: usize) -> Drawing {
        let title = &self.titles[panel];
        let mut drawing = Drawing::new(&format!("{title}, against {}", self.axis), PANEL);
        let top = drawing.paragraph([1.0, 1.0], PANEL - 2.0, title, Font::BOLD) + 8.0;
        let numbers = self.methods.iter().flat_map(|(_, all)| all).filter_map(|pair| pair[panel]);
        let up = PixelScale::around(numbers.chain([0.0]), [top + HEIGHT, top]);
        let left = up.gutter(TICKS);
        let across = PixelScale::around(self.values.iter().copied(), [left, PANEL - 8.0]);
        let mut frame = SvgPath::default();
        frame.rectangle(across.pixels, up.pixels);
        up.draw_up(&mut drawing, left, TICKS, &mut frame);
        drawing.shape(&frame, ink::AXIS);
        for (at, (_, numbers)) in self.methods.iter().enumerate() {
            let (mut line, mut marks, mut before) = (SvgPath::default(), SvgPath::default(), None);
            for (&value, pair) in self.values.iter().zip(numbers) {
                let point = pair[panel].map(|number| [across.at(value), up.at(number)]);
                before.zip(point).map(|(from, to)| line.line(from, to));
                point.map(|point| marks.diamond(point));
                before = point;
            }
            drawing.shape(&line, line_ink(at));
            drawing.shape(&marks, ink::fill(COLOURS[at % COLOURS.len()]));
        }
        let bottom = across.draw_across(&mut drawing, top + HEIGHT, &self.axis);
        drawing.down_to(bottom + 2.0)
    }
}

fn line_ink(method: usize) -> Ink {
    ink::line(COLOURS[method % COLOURS.len()], 2.0).with(DASHES[method / COLOURS.len()])
}
