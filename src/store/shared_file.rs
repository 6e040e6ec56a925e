//! A file that many threads read at once, each at a position of its own.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use crate::region::{Indices, each_index, strides};

#[derive(Clone)]
pub struct SharedFile {
    file: Arc<File>,
    /// Its length when it was opened.
    pub len: u64,
    position: u64,
}

impl SharedFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::new(File::open(path)?)
    }

    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { len: file.metadata()?.len(), file: file.into(), position: 0 })
    }

    pub fn at(&self, position: u64) -> Self {
        Self { position, ..self.clone() }
    }

    /// Fails if the process has all but run out of handles. One spare would prove nothing, since
    /// another thread may just have closed it.
    pub fn check_spare_handles(&self) -> io::Result<()> {
        (0..16).map(|_| self.file.try_clone()).collect::<io::Result<Vec<_>>>().map(drop)
    }

    pub fn has_shrunk(&self) -> bool {
        self.file.metadata().is_ok_and(|metadata| metadata.len() < self.len)
    }

    /// Reads a region of the row-major array that starts at this position. Its values have `width`
    /// bytes. Short pieces that lie close together may share a read of `ahead` bytes.
    pub fn read_region(
        &self,
        shape: &[usize],
        width: usize,
        region: &[Indices],
        ahead: usize,
        out: &mut [u8],
    ) -> io::Result<()> {
        // One piece takes the dimensions that are wanted whole, and a stretch of the next.
        let partial =
            region.iter().zip(shape).rposition(|(indices, &len)| indices.count < len).unwrap_or(0);
        let is_strided =
            region.get(partial).is_some_and(|indices| indices.step > 1 && indices.count > 1);
        let outer = partial + usize::from(is_strided);
        let piece = width * region[outer..].iter().map(|indices| indices.count).product::<usize>();
        let strides = strides(shape.iter().copied());
        let mut reader = BufReader::with_capacity(ahead, self.clone());
        let (mut filled, mut end) = (0, 0);
        each_index(&region[..outer].iter().map(|indices| indices.count).collect_vec(), |at| {
            let mut start = 0;
            for (dimension, (indices, stride)) in region.iter().zip(&strides).enumerate() {
                let index = indices.start + at.get(dimension).unwrap_or(&0) * indices.step;
                start += index * stride * width;
            }
            reader.seek_relative((start - end) as i64)?;
            (filled, end) = (filled + piece, start + piece);
            reader.read_exact(&mut out[filled - piece..filled])
        })
    }
}

impl Read for SharedFile {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let len = std::os::unix::fs::FileExt::read_at(&*self.file, bytes, self.position)?;
        #[cfg(windows)]
        let len = std::os::windows::fs::FileExt::seek_read(&*self.file, bytes, self.position)?;
        self.position += len as u64;
        Ok(len)
    }
}

impl Seek for SharedFile {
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
