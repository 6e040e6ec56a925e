//! One array of a VTK file: as text, or in binary behind a header of byte counts.
//!
//! A compressed array is cut into blocks, and its header lists them. In base64 that header is
//! encoded apart from the data. An uncompressed array's may or may not be.

use std::io::Read;
use std::ops::Range;
use std::sync::OnceLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use common::{ReadError, ReadResult, bail, ensure, file_error};

use crate::array::{ArrayReader, ReadRegion};
use crate::chunks::Filter;
use crate::item::{Item, converter};
use crate::shared_file::SharedFile;
use crate::{Dataset, Indices, Precision, Scalar};

/// Neither compressor shrinks a block by more.
const BEST_RATIO: u64 = 1032;

#[derive(Clone, Copy)]
pub enum Compressor {
    Zlib,
    Lz4,
}

/// How a file stores all its binary arrays.
#[derive(Clone, Copy, Default)]
pub struct Framing {
    pub is_big_endian: bool,
    pub has_wide_header: bool,
    pub compressor: Option<Compressor>,
}

/// Where an array's values lie in the file.
#[derive(Clone)]
pub enum Payload {
    Absent {
        is_text: bool,
    },
    /// At this offset into data that have not been come to.
    Appended(u64),
    Text(Range<u64>),
    Binary {
        start: u64,
        is_base64: bool,
    },
}

#[derive(Clone)]
pub struct DataArray {
    pub section: String,
    pub name: String,
    pub kind: String,
    pub components: u64,
    /// Absent where only the values tell.
    pub tuples: Option<u64>,
    pub payload: Payload,
    pub framing: Framing,
    pub file: SharedFile,
}

/// Bytes in a file, as they are or in base64.
#[derive(Clone)]
struct Bytes {
    file: SharedFile,
    start: u64,
    is_base64: bool,
}

impl Bytes {
    /// How much of the file so many take.
    fn stored_len(&self, len: u64) -> u64 {
        if self.is_base64 { len.div_ceil(3).saturating_mul(4) } else { len }
    }

    fn check_holds(&self, len: u64) -> ReadResult<()> {
        let end = self.start.saturating_add(self.stored_len(len));
        ensure!(end <= self.file.len, "{}", ReadError::CUT_SHORT);
        Ok(())
    }

    fn read(&self, range: Range<u64>) -> ReadResult<Vec<u8>> {
        self.check_holds(range.end)?;
        let skipped = if self.is_base64 { range.start % 3 } else { 0 };
        let from = self.stored_len(range.start - skipped);
        let mut bytes = vec![0; (self.stored_len(range.end) - from) as usize];
        self.file.at(self.start + from).read_exact(&mut bytes)?;
        if self.is_base64 {
            let damaged = || file_error!("its base64 is damaged, or is broken into lines");
            bytes = BASE64_STANDARD.decode(bytes).map_err(|_| damaged())?;
            let len = (skipped + range.end - range.start) as usize;
            bytes.get(..len).ok_or_else(damaged)?;
            bytes.truncate(len);
            bytes.drain(..skipped as usize);
        }
        Ok(bytes)
    }
}

/// What a header says.
struct Blocks {
    data: Bytes,
    /// Where each block starts among the data, and where the last one ends.
    bounds: Vec<u64>,
    /// How many bytes a block and the whole array have, once inflated.
    block_len: u64,
    len: u64,
}

impl DataArray {
    pub fn path(&self) -> String {
        match self.section.as_str() {
            "Points" => "Points".to_owned(),
            section => format!("{section}/{}", self.name),
        }
    }

    fn scalar(&self) -> ReadResult<Scalar> {
        let kind = self.kind.trim_end_matches(|c: char| c.is_ascii_digit());
        Ok(match (kind, self.kind[kind.len()..].parse::<usize>()) {
            ("Float", Ok(bits @ (32 | 64))) => Scalar::Float(bits / 8),
            ("Int", Ok(bits @ (8 | 16 | 32 | 64))) => Scalar::Signed(bits / 8),
            ("UInt", Ok(bits @ (8 | 16 | 32 | 64))) => Scalar::Unsigned(bits / 8),
            _ => bail!("`{}` has the type {}, which is not one of numbers", self.path(), self.kind),
        })
    }

    fn blocks(&self, start: u64, is_base64: bool) -> ReadResult<Blocks> {
        let Framing { is_big_endian, has_wide_header, compressor } = self.framing;
        let header = Bytes { file: self.file.clone(), start, is_base64 };
        let width: u64 = if has_wide_header { 8 } else { 4 };
        let counts = |len: u64| {
            let mut bytes = header.read(0..len.saturating_mul(width))?;
            let count = |bytes: &mut [u8]| {
                is_big_endian.then(|| bytes.reverse());
                bytes.iter().rfold(0, |count, &byte| count << 8 | u64::from(byte))
            };
            ReadResult::Ok(Vec::from_iter(bytes.chunks_mut(width as usize).map(count)))
        };
        let after =
            |len: u64| Bytes { start: start + header.stored_len(len * width), ..header.clone() };
        let first = counts(1)?[0];
        let blocks = if compressor.is_some() {
            let counts = counts(first.saturating_add(3))?;
            let (block_len, last) = (counts[1], if counts[2] == 0 { counts[1] } else { counts[2] });
            let len = first
                .checked_sub(1)
                .map_or(0, |whole| whole.saturating_mul(block_len).saturating_add(last));
            let mut bounds = vec![0_u64];
            counts[3..]
                .iter()
                .for_each(|&it| bounds.push(bounds[bounds.len() - 1].saturating_add(it)));
            let is_possible = last <= block_len && len / BEST_RATIO <= bounds[bounds.len() - 1];
            ensure!(is_possible, "the header of `{}` is damaged", self.path());
            Blocks { data: after(first + 3), bounds, block_len, len }
        } else {
            let mut last = [0];
            self.file.at(after(1).start - 1).read_exact(&mut last)?;
            let (data, from) =
                if is_base64 && last == *b"=" { (after(1), 0) } else { (header, width) };
            Blocks {
                data,
                bounds: vec![from, from.saturating_add(first)],
                block_len: first,
                len: first,
            }
        };
        blocks.data.check_holds(blocks.bounds[blocks.bounds.len() - 1])?;
        Ok(blocks)
    }

    /// How much of the file its binary values take, less their last few bytes.
    pub fn least_len(&self) -> ReadResult<u64> {
        let Payload::Binary { start, is_base64 } = self.payload else { return Ok(0) };
        let Blocks { data, bounds, .. } = self.blocks(start, is_base64)?;
        Ok(data.start - start + data.stored_len(bounds[bounds.len() - 1].saturating_sub(3)))
    }

    pub fn shape(&self) -> ReadResult<Vec<usize>> {
        let shape = |tuples| [tuples, self.components].map(|len| len as usize);
        match self.tuples {
            Some(tuples) => Ok(shape(tuples)[..1 + usize::from(self.components > 1)].to_vec()),
            None => Ok(self.dataset().map_or(vec![], |dataset| dataset.shape)),
        }
    }

    pub fn dataset(&self) -> ReadResult<Dataset> {
        let (path, scalar) = (self.path(), self.scalar()?);
        let values = match self.payload {
            Payload::Binary { start, is_base64 } => Values::Binary(self.blocks(start, is_base64)?),
            _ => Values::Text(OnceLock::new()),
        };
        let reader = Reader { array: self.clone(), scalar, values };
        let held = match (&reader.values, self.tuples) {
            (Values::Binary(blocks), _) => blocks.len / scalar.width() as u64,
            (Values::Text(_), Some(tuples)) => {
                tuples.saturating_mul(self.components).min(self.file.len)
            }
            (Values::Text(_), None) => reader.parsed()?.len() as u64,
        };
        let tuples = self.tuples.unwrap_or(held / self.components);
        self.check_count(held, tuples)?;
        let shape = Self { tuples: Some(tuples), ..self.clone() }.shape()?;
        Dataset::new(&path, shape, scalar, reader)
    }

    fn check_count(&self, held: u64, tuples: u64) -> ReadResult<()> {
        let needed = tuples.saturating_mul(self.components);
        ensure!(
            held == needed,
            "`{}` holds {held} values, where its mesh needs {needed}",
            self.path()
        );
        Ok(())
    }
}

enum Values {
    Binary(Blocks),
    /// Text can only be read whole.
    Text(OnceLock<ReadResult<Vec<f64>>>),
}

struct Reader {
    array: DataArray,
    scalar: Scalar,
    values: Values,
}

impl Reader {
    fn parsed(&self) -> ReadResult<&[f64]> {
        let (array, Values::Text(parsed)) = (&self.array, &self.values) else { return Ok(&[]) };
        let parse = || {
            let range =
                if let Payload::Text(range) = &array.payload { range.clone() } else { 0..0 };
            let bytes =
                Bytes { file: array.file.clone(), start: 0, is_base64: false }.read(range)?;
            let number = |word: &str| match self.scalar {
                Scalar::Float(4) => word.parse::<f32>().map(f64::from),
                _ => word.parse(),
            };
            let text = String::from_utf8_lossy(&bytes);
            let numbers = text.split_ascii_whitespace().map(|word| {
                number(word).map_err(|_| file_error!("it has \"{word:.20}\", which is no number"))
            });
            let numbers: Vec<_> = numbers.collect::<ReadResult<_>>()?;
            array
                .tuples
                .map_or(Ok(()), |tuples| array.check_count(numbers.len() as u64, tuples))?;
            Ok(numbers)
        };
        parsed.get_or_init(parse).as_deref().map_err(Clone::clone)
    }

    /// Fills `out` with the values from the `first` on.
    fn read_run<T: Precision>(&self, first: usize, out: &mut [T]) -> ReadResult<()> {
        let Values::Binary(blocks) = &self.values else {
            out.iter_mut().zip(&self.parsed()?[first..]).for_each(|(out, &it)| *out = T::of(it));
            return Ok(());
        };
        let (width, framing) = (self.scalar.width() as u64, self.array.framing);
        let wanted = first as u64 * width..(first + out.len()) as u64 * width;
        let mut bytes = match framing.compressor {
            None => {
                blocks.data.read(blocks.bounds[0] + wanted.start..blocks.bounds[0] + wanted.end)?
            }
            Some(compressor) => blocks.inflate(compressor, wanted)?,
        };
        Item::number(self.scalar, framing.is_big_endian).unswap(&mut bytes);
        converter(self.scalar)(&bytes, out);
        Ok(())
    }
}

impl Blocks {
    fn inflate(&self, compressor: Compressor, wanted: Range<u64>) -> ReadResult<Vec<u8>> {
        let mut bytes = Vec::with_capacity((wanted.end - wanted.start) as usize);
        for block in wanted.start / self.block_len..wanted.end.div_ceil(self.block_len) {
            let stored =
                self.data.read(self.bounds[block as usize]..self.bounds[block as usize + 1])?;
            let start = block * self.block_len;
            let len = self.block_len.min(self.len - start) as usize;
            let inflated = match compressor {
                Compressor::Zlib => Filter::Zlib.undo(&stored, len).ok(),
                Compressor::Lz4 => lz4_flex::decompress(&stored, len).ok(),
            };
            let inflated = inflated.filter(|inflated| inflated.len() == len);
            let inflated = inflated.ok_or_else(|| file_error!("a compressed block is damaged"))?;
            let end = len.min((wanted.end - start) as usize);
            bytes.extend(&inflated[wanted.start.saturating_sub(start) as usize..end]);
        }
        Ok(bytes)
    }
}

impl ReadRegion for Reader {
    fn read<T: Precision>(&self, region: &[Indices], out: &mut [T]) -> ReadResult<()> {
        let (rows, width) = (region[0], self.array.components as usize);
        let columns = region.get(1).copied().unwrap_or(Indices::over(0..1));
        if out.is_empty() || rows.step == 1 && columns.count == width {
            return if out.is_empty() { Ok(()) } else { self.read_run(rows.start * width, out) };
        }
        let mut all = vec![T::default(); (rows.last() + 1 - rows.start) * width];
        self.read_run(rows.start * width, &mut all)?;
        for (out, row) in out.chunks_mut(columns.count).zip(all.chunks(width).step_by(rows.step)) {
            out.iter_mut().zip(columns.iter()).for_each(|(out, column)| *out = row[column]);
        }
        Ok(())
    }
}

impl ArrayReader for Reader {}
