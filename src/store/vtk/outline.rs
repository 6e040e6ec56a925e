//! Goes through a VTK file's elements, and steps over the data between them.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Seek};

use common::{ReadError, ReadResult, bail, ensure, file_error};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::Vtk;
use super::array::{Compressor, DataArray, Framing, Payload};
use crate::shared_file::SharedFile;

type Attributes = HashMap<String, String>;

/// Whether a file's first bytes are those of any of VTK's XML files.
pub fn is_vtk(head: &[u8]) -> bool {
    head.windows(8).any(|window| window == b"<VTKFile")
}

pub fn outline(file: SharedFile) -> ReadResult<Vtk> {
    let mut reader = Reader::from_reader(BufReader::new(file.at(0)));
    let mut found = Outline { file, framing: Framing::default(), piece: None, arrays: vec![] };
    let (mut open, mut buffer) = (Vec::<String>::new(), vec![]);
    loop {
        // Text is never buffered, since an array's may take gigabytes.
        let stream = reader.get_mut();
        skip_until(stream, |byte| !byte.is_ascii_whitespace())?;
        if open.last().is_some_and(|name| name == "DataArray") {
            found.step_over_values(stream)?;
        }
        skip_until(stream, |byte| byte == b'<')?;
        buffer.clear();
        let event = reader.read_event_into(&mut buffer).map_err(|error| match error {
            quick_xml::Error::Io(cause) => std::io::Error::from(cause.kind()).into(),
            quick_xml::Error::Syntax(_) => ReadError::of_file(ReadError::CUT_SHORT),
            error => file_error!("its XML is damaged ({error})"),
        })?;
        match &event {
            Event::Start(element) | Event::Empty(element) => {
                let name = element.name().as_ref().to_owned();
                let attributes = attributes(element)?;
                match (name.as_str(), open.last()) {
                    ("VTKFile", _) => found.framing = framing(&attributes)?,
                    ("Piece", _) => ensure!(
                        found.piece.replace(attributes).is_none(),
                        "it holds several pieces; merge them, and save it again"
                    ),
                    ("DataArray", Some(section)) => found.add(section, &attributes)?,
                    ("AppendedData", _) => {
                        return found.with_appended(&attributes, reader.get_mut());
                    }
                    _ => {}
                }
                open.extend(matches!(event, Event::Start(_)).then_some(name));
            }
            Event::End(_) if open.len() == 1 => return Ok(Vtk(found.arrays)),
            Event::End(_) => drop(open.pop()),
            Event::Eof => bail!("{}", ReadError::CUT_SHORT),
            _ => {}
        }
    }
}

/// Stops before the first such byte, or at the end.
fn skip_until(stream: &mut impl BufRead, is_it: impl Fn(u8) -> bool) -> ReadResult<()> {
    loop {
        let bytes = stream.fill_buf()?;
        let (found, len) = (bytes.iter().position(|&byte| is_it(byte)), bytes.len());
        stream.consume(found.unwrap_or(len));
        if found.is_some() || len == 0 {
            return Ok(());
        }
    }
}

fn attributes(element: &BytesStart) -> ReadResult<Attributes> {
    let pairs = element.attributes().map(|attribute| {
        let attribute = attribute.ok()?;
        let value = quick_xml::escape::unescape(&attribute.value).ok()?;
        Some((attribute.key.as_ref().to_owned(), value.into_owned()))
    });
    pairs.collect::<Option<_>>().ok_or_else(|| file_error!("its XML has a damaged attribute"))
}

fn text<'a>(attributes: &'a Attributes, name: &str) -> &'a str {
    attributes.get(name).map_or("", |text| text.trim())
}

fn count(attributes: &Attributes, name: &str, default: u64) -> ReadResult<u64> {
    match text(attributes, name) {
        "" => Ok(default),
        text => text.parse().map_err(|_| file_error!("its `{name}` is \"{text}\", and no count")),
    }
}

fn framing(attributes: &Attributes) -> ReadResult<Framing> {
    let kind = text(attributes, "type");
    ensure!(
        ["UnstructuredGrid", "PolyData"].contains(&kind),
        "it is a VTK file of the type {kind}; name a .vtu or .vtp file, or save it as one"
    );
    let compressor = match text(attributes, "compressor") {
        "" => None,
        "vtkZLibDataCompressor" => Some(Compressor::Zlib),
        "vtkLZ4DataCompressor" => Some(Compressor::Lz4),
        other => bail!("it is compressed by {other}; save it with zlib or LZ4"),
    };
    Ok(Framing {
        is_big_endian: text(attributes, "byte_order") == "BigEndian",
        has_wide_header: text(attributes, "header_type") == "UInt64",
        compressor,
    })
}

struct Outline {
    file: SharedFile,
    framing: Framing,
    piece: Option<Attributes>,
    arrays: Vec<DataArray>,
}

impl Outline {
    fn add(&mut self, section: &str, attributes: &Attributes) -> ReadResult<()> {
        let piece = self.piece.clone().unwrap_or_default();
        let of = |part: &str| count(&piece, &format!("NumberOf{part}"), 0);
        let name = text(attributes, "Name");
        let tuples = match (section, name) {
            ("Points" | "PointData", _) => Some(of("Points")?),
            ("CellData", _) => {
                let parts = ["Cells", "Verts", "Lines", "Polys", "Strips"].map(of).into_iter();
                Some(parts.flatten().fold(0, u64::saturating_add))
            }
            ("FieldData", _) => None,
            (_, "offsets" | "types") => Some(of(section)?),
            _ => None,
        };
        let payload = match text(attributes, "format") {
            "appended" => Payload::Appended(count(attributes, "offset", 0)?),
            "binary" => Payload::Absent { is_text: false },
            _ => Payload::Absent { is_text: true },
        };
        self.arrays.push(DataArray {
            section: section.to_owned(),
            name: name.to_owned(),
            kind: text(attributes, "type").to_owned(),
            components: count(attributes, "NumberOfComponents", 1)?.max(1),
            tuples,
            payload,
            framing: self.framing,
            file: self.file.clone(),
        });
        Ok(())
    }

    /// Notes where the latest array's values lie, if they start here.
    fn step_over_values(&mut self, stream: &mut BufReader<SharedFile>) -> ReadResult<()> {
        let is_at_tag = stream.fill_buf()?.first().is_none_or(|&byte| byte == b'<');
        let Some(array) = self.arrays.last_mut().filter(|_| !is_at_tag) else { return Ok(()) };
        let start = stream.stream_position()?;
        match array.payload {
            Payload::Absent { is_text: true } => {
                skip_until(stream, |byte| byte == b'<')?;
                array.payload = Payload::Text(start..stream.stream_position()?);
            }
            Payload::Absent { is_text: false } => {
                array.payload = Payload::Binary { start, is_base64: true };
                stream.seek_relative(array.least_len()? as i64)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// The data follow an underscore. Raw ones are no XML, so nothing after them is parsed.
    fn with_appended(
        mut self,
        attributes: &Attributes,
        stream: &mut BufReader<SharedFile>,
    ) -> ReadResult<Vtk> {
        stream.skip_until(b'_')?;
        let (first, is_base64) = (stream.stream_position()?, text(attributes, "encoding") != "raw");
        for array in &mut self.arrays {
            if let Payload::Appended(offset) = array.payload {
                array.payload = Payload::Binary { start: first.saturating_add(offset), is_base64 };
            }
        }
        Ok(Vtk(self.arrays))
    }
}
