//! A sample's prediction, reference and error as SVG, with the claim's footprint outlined.

mod canvas;
mod colour;
mod panel;
mod picture;
mod plots;
mod scale;
mod slice;

use canvas::Canvas;
use common::ReadError;
use common::diagnostic::{count, listing};
use engine::Source;
use lang::contract::{Contract, Schema};
use lang::plan::Footprint;
use picture::Picture;
use slice::Slice;

/// Each takes a row of panels.
const MOST_FIELDS: usize = 6;

/// What is to be drawn.
pub(crate) struct Drawing<'a> {
    pub title: String,
    /// Paragraphs under the title.
    pub captions: Vec<String>,
    pub schema: &'a Schema,
    pub contract: &'a Contract,
    pub sample: usize,
    pub prediction: &'a dyn Source,
    pub reference: &'a dyn Source,
}

/// The SVG, or why there is none.
pub(crate) fn draw(drawing: &Drawing) -> Result<String, ReadError> {
    let footprint = Footprint::of(drawing.schema, drawing.contract);
    let mut fields = footprint.fields();
    fields.retain(|&field| !drawing.schema.fields[field].axes.is_empty());
    if fields.is_empty() {
        return Err(ReadError::of_file(
            "the claim reads no predicted field that varies along an axis",
        ));
    }
    let left_out = fields.split_off(fields.len().min(MOST_FIELDS));

    let mut canvas = Canvas::new(&drawing.title);
    drawing.captions.iter().for_each(|caption| canvas.paragraph(caption));
    for field in fields {
        let picture = Picture::read(drawing, &footprint, Slice::of(&footprint, field))?;
        plots::row(&mut canvas, drawing.schema, &picture);
    }
    if !left_out.is_empty() {
        let names = listing(left_out.iter().map(|&field| &drawing.schema.fields[field].name));
        let fields = count(left_out.len(), "more field");
        canvas.paragraph(&format!("The claim reads {fields}, not drawn: {names}."));
    }
    Ok(canvas.finish())
}
