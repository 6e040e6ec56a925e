//! A sample's prediction, reference and error as SVG, with the claim's footprint outlined.

mod mesh;
mod picture;
mod plots;
mod slice;
mod tiles;

use common::ReadError;
use common::diagnostic::{count, listing};
use lang::plan::Footprint;
pub(crate) use picture::DrawingRequest;
use picture::Picture;
use plots::{MARGIN, WIDTH};
use slice::Slice;

use crate::document::figure::{Drawing, Font};

/// Each field takes a row of panels.
const MOST_FIELDS: usize = 6;

/// The SVG, or why there is none.
pub(crate) fn draw(request: &DrawingRequest) -> Result<String, ReadError> {
    let footprint = Footprint::of(request.schema, request.contract);
    let mut fields = footprint.fields();
    fields.retain(|&field| !request.schema.fields[field].axes.is_empty());
    if fields.is_empty() {
        let why = "the claim reads no predicted field that varies along an axis";
        return Err(ReadError::of_file(why));
    }
    let left_out = fields.split_off(fields.len().min(MOST_FIELDS));

    let mut drawing = Drawing::new(&request.title, WIDTH).down_to(MARGIN / 2.0);
    drawing.append_text(MARGIN, &request.title, Font::HEADING);
    request.captions.iter().for_each(|caption| drawing.append_text(MARGIN, caption, Font::PLAIN));
    for field in fields {
        let declared = &request.schema.fields[field];
        let picture = match request.schema.items().find(|axis| declared.axes.contains(axis)) {
            Some(axis) => mesh::picture(request, &footprint, field, axis)?,
            None => Picture::read(request, Slice::of(&footprint, field))?,
        };
        plots::row(&mut drawing, &picture, declared);
    }
    if !left_out.is_empty() {
        let names = listing(left_out.iter().map(|&field| &request.schema.fields[field].name));
        let fields = count(left_out.len(), "more field");
        let text = format!("The claim reads {fields}, not drawn: {names}.");
        drawing.append_text(MARGIN, &text, Font::PLAIN);
    }
    let bottom = drawing.height + MARGIN;
    Ok(drawing.down_to(bottom).on_paper().to_svg())
}
