//! Datasets that are worked out from others as they are read: a series cut into forecasts, and the
//! mean of an ensemble.

use std::sync::Arc;

use common::{Encoding, ReadResult};
use itertools::Itertools;

use crate::array::{ArrayReader, Attribute, ReadRegion, Scalar};
use crate::picks::{gather, span};
use crate::{Dataset, Indices, Precision};

/// Frames with fewer values than this are gathered in one read.
const SMALL_FRAME: usize = 4096;

/// Where a frame lies: in which part of the series, and at which index of each looked-up dimension.
pub type Entry = (usize, [usize; 3]);

/// A series in one or more parts, which differ only along the dimensions that are looked up.
pub trait FrameIndex: Send + Sync + 'static {
    fn entry(&self, start: usize, frame: usize) -> ReadResult<Entry>;

    fn part(&self, part: usize) -> ReadResult<Arc<Dataset>>;
}

impl Dataset {
    /// The series with the `added` dimensions, of starts and maybe of frames, in place of those that
    /// are `looked_up`. `encoding` is that of all the parts, if they share one.
    pub fn of_frames(
        index: impl FrameIndex,
        looked_up: Vec<usize>,
        added: &[(String, usize)],
        encoding: Option<Encoding>,
    ) -> ReadResult<Self> {
        let first = index.part(0)?;
        let (names, lens): (Vec<_>, Vec<_>) = added.iter().cloned().unzip();
        let shape = replaced(&first.shape, &looked_up, &lens);
        let dimensions = replaced(&first.dimensions, &looked_up, &names);
        let chunk = first.chunk.as_ref().map(|it| replaced(it, &looked_up, &vec![1; added.len()]));
        let frames = Frames { index, first: first.clone(), looked_up, added: added.len() };
        let mut dataset = Self::new(&first.path, shape, Scalar::Float(8), frames)?;
        (dataset.dimensions, dataset.chunk, dataset.passed_on) = (dimensions, chunk, encoding);
        (dataset.unit, dataset.other_files) = (first.unit.clone(), first.other_files.clone());
        Ok(dataset)
    }

    /// Its mean along a dimension, which keeps the length 1.
    pub fn mean_along(self, dimension: usize) -> ReadResult<Self> {
        let (members, mut shape) = (Arc::new(self), vec![]);
        shape.clone_from(&members.shape);
        shape[dimension] = 1;
        let reader = Mean { members: members.clone(), dimension };
        let mut mean = Self::new(&members.path, shape, Scalar::Float(8), reader)?;
        (mean.chunk, mean.unit) = (members.chunk.clone(), members.unit.clone());
        mean.other_files = members.other_files.clone();
        Ok(mean)
    }
}

/// The list with `new` at the first of these places, and nothing at the others.
fn replaced<T: Clone>(list: &[T], places: &[usize], new: &[T]) -> Vec<T> {
    let rest = (places[0]..list.len()).filter(|at| !places.contains(at)).map(|at| &list[at]);
    list[..places[0]].iter().chain(new).chain(rest).cloned().collect()
}

fn size(region: &[Indices]) -> usize {
    region.iter().map(|indices| indices.count).product()
}

struct Frames<I> {
    index: I,
    first: Arc<Dataset>,
    looked_up: Vec<usize>,
    added: usize,
}

impl<I: FrameIndex> Frames<I> {
    /// A region's dimensions before the added ones, its frames, and its dimensions after them.
    fn divided<'r>(
        &self,
        region: &'r [Indices],
    ) -> ReadResult<(&'r [Indices], Vec<Entry>, &'r [Indices])> {
        let (outer, rest) = region.split_at(self.looked_up[0]);
        let (added, inner) = rest.split_at(self.added);
        let frames = added.get(1).copied().unwrap_or(Indices::over(0..1));
        let pairs = added[0].iter().cartesian_product(frames.iter());
        let entries = pairs.map(|(start, frame)| self.index.entry(start, frame)).try_collect()?;
        Ok((outer, entries, inner))
    }

    /// The stored indices of some entries of one part, along each stored dimension.
    fn stored(&self, outer: &[Indices], entries: &[Entry], inner: &[Indices]) -> Vec<Vec<usize>> {
        let mut lists = outer.iter().chain(inner).map(|it| it.iter().collect_vec()).collect_vec();
        for (nth, &at) in self.looked_up.iter().enumerate() {
            lists.insert(at, entries.iter().map(|(_, indices)| indices[nth]).collect());
        }
        lists
    }
}

impl<I: FrameIndex> ReadRegion for Frames<I> {
    fn read<T: Precision>(&self, region: &[Indices], out: &mut [T]) -> ReadResult<()> {
        let (outer, entries, inner) = self.divided(region)?;
        let (rows, frame) = (size(outer), size(inner));
        let are_gathered = self.looked_up.len() == 1 && (rows > 1 || frame < SMALL_FRAME);
        let (mut done, mut buffer) = (0, vec![]);
        for together in entries.chunk_by(|a, b| are_gathered && a.0 == b.0) {
            let (part, len) = (self.index.part(together[0].0)?, together.len() * frame);
            let (wanted, read) =
                (self.stored(outer, together, inner), |at: &_, out: &mut _| part.read(at, out));
            if rows == 1 {
                gather(&wanted, &part.shape, &read, &mut out[done..][..len])?;
            } else {
                buffer.resize(rows * len, T::default());
                gather(&wanted, &part.shape, &read, &mut buffer)?;
                for (to, from) in out.chunks_mut(entries.len() * frame).zip(buffer.chunks(len)) {
                    to[done..][..len].copy_from_slice(from);
                }
            }
            done += len;
        }
        Ok(())
    }
}

impl<I: FrameIndex> ArrayReader for Frames<I> {
    fn check_written(&self, region: &dyn Fn() -> Vec<Indices>) -> ReadResult<()> {
        let region = region();
        let (outer, entries, inner) = self.divided(&region)?;
        entries.chunks(1).try_for_each(|entry| {
            let stored = || {
                self.stored(outer, entry, inner)
                    .into_iter()
                    .map(|it| span(it.into_iter()))
                    .collect()
            };
            self.index.part(entry[0].0)?.check_written(stored)
        })
    }

    fn attribute(&self, name: &str) -> Option<Attribute> {
        self.first.text(name).filter(|_| name == "coordinates").map(Attribute::Text)
    }

    fn scale(&self, dimension: usize, _: &str) -> ReadResult<Option<Dataset>> {
        let own = (0..self.first.shape.len()).map(Some).collect_vec();
        let stored = replaced(&own, &self.looked_up, &vec![None; self.added])[dimension];
        stored.map_or(Ok(None), |stored| self.first.scale(stored))
    }
}

struct Mean {
    members: Arc<Dataset>,
    dimension: usize,
}

impl Mean {
    fn with_members(
        &self,
        mut region: Vec<Indices>,
        members: std::ops::Range<usize>,
    ) -> Vec<Indices> {
        region[self.dimension] = Indices::over(members);
        region
    }
}

impl ReadRegion for Mean {
    fn read<T: Precision>(&self, region: &[Indices], out: &mut [T]) -> ReadResult<()> {
        let members = self.members.shape[self.dimension];
        let (mut sums, mut values) = (vec![0.0; out.len()], vec![0.0_f64; out.len()]);
        for member in 0..members {
            self.members
                .read(&self.with_members(region.to_vec(), member..member + 1), &mut values)?;
            sums.iter_mut().zip(&values).for_each(|(sum, value)| *sum += value);
        }
        out.iter_mut().zip(sums).for_each(|(out, sum)| *out = T::of(sum / members as f64));
        Ok(())
    }
}

impl ArrayReader for Mean {
    fn check_written(&self, region: &dyn Fn() -> Vec<Indices>) -> ReadResult<()> {
        self.members
            .check_written(|| self.with_members(region(), 0..self.members.shape[self.dimension]))
    }
}
