//! A file that many threads read at once, each at a position of its own.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::run::{Run, each_index, strides};

#[derive(Clone)]
pub struct Plain {
    file: Arc<File>,
    /// When it was opened.
    pub len: u64,
    position: u64,
}

impl Plain {
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::new(File::open(path)?)
    }

    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { len: file.metadata()?.len(), file: Arc::new(file), position: 0 })
    }

    pub fn at(&self, position: u64) -> Self {
        Self { position, ..self.clone() }
    }

    pub fn has_shrunk(&self) -> bool {
        self.file.metadata().is_ok_and(|metadata| metadata.len() < self.len)
    }

    /// Reads a box of the row-major array that starts at this position. Its values have `width`
    /// bytes. Short pieces that lie close together may share a read of `ahead` bytes.
    pub fn read_box(
        &self,
        shape: &[usize],
        width: usize,
        runs: &[Run],
        ahead: usize,
        out: &mut [u8],
    ) -> io::Result<()> {
        // One piece takes the dimensions that are wanted whole, and a stretch of the next.
        let partial = runs.iter().zip(shape).rposition(|(run, &len)| run.count < len).unwrap_or(0);
        let is_strided = runs.get(partial).is_some_and(|run| run.step > 1 && run.count > 1);
        let outer = partial + usize::from(is_strided);
        let piece = width * runs[outer..].iter().map(|run| run.count).product::<usize>();
        let strides = strides(shape.iter().copied());
        let mut reader = BufReader::with_capacity(ahead, self.clone());
        let (mut pieces, mut end, mut outcome) = (out.chunks_exact_mut(piece), 0, Ok(()));
        each_index(&runs[..outer].iter().map(|run| run.count).collect_vec(), |at| {
            let mut start = 0;
            for (dimension, (run, stride)) in runs.iter().zip(&strides).enumerate() {
                start += (run.start + at.get(dimension).unwrap_or(&0) * run.step) * stride * width;
            }
            let out = pieces.next()?;
            let gap = (start - end) as i64;
            outcome = reader.seek_relative(gap).and_then(|()| reader.read_exact(out));
            end = start + piece;
            outcome.is_ok().then_some(())
        });
        outcome
    }
}

impl Read for Plain {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let len = std::os::unix::fs::FileExt::read_at(&*self.file, bytes, self.position)?;
        #[cfg(windows)]
        let len = std::os::windows::fs::FileExt::seek_read(&*self.file, bytes, self.position)?;
        self.position += len as u64;
        Ok(len)
    }
}

impl Seek for Plain {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.len.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// Turns values of `width` bytes from one byte order to the other.
#[inline]
pub fn swap_bytes(bytes: &mut [u8], width: usize) {
    bytes.chunks_exact_mut(width).for_each(<[u8]>::reverse);
}
