//! Reads a region whose indices are listed one by one, in any order.

use common::ReadResult;
use itertools::Itertools;
use num_integer::Integer;

use crate::region::{each_index, strides};
use crate::{Indices, Precision};

type Read<'a, T> = &'a dyn Fn(&[Indices], &mut [T]) -> ReadResult<()>;

/// A read may take this many times the values that are wanted, or `SMALL_READ` in any case.
const MOST_WASTE: usize = 8;
const SMALL_READ: usize = 1 << 14;

/// Along one dimension: each stored index, ascending, with its offset in the output.
type Places = [(usize, usize)];

/// Fills `out` with the values at `wanted`, which has a list of indices for each dimension. `read`
/// reads a region of an array of this `shape`. What lies beyond that is NaN.
pub fn gather<T: Precision>(
    wanted: &[Vec<usize>],
    shape: &[usize],
    read: Read<T>,
    out: &mut [T],
) -> ReadResult<()> {
    let region = wanted.iter().map(|indices| span(indices.iter().copied())).collect_vec();
    let is_inside = region.iter().zip(shape).all(|(span, &len)| span.last() < len);
    if is_inside && region.iter().zip(wanted).all(|(span, list)| span.iter().eq(list.clone())) {
        return read(&region, out);
    }
    if !is_inside {
        out.fill(T::of(f64::NAN));
    }
    let places = itertools::izip!(wanted, shape, strides(wanted.iter().map(Vec::len)));
    let places = places.map(|(indices, &len, stride)| {
        let places = indices.iter().copied().zip((0..).step_by(stride));
        places.filter(|&(index, _)| index < len).sorted().collect_vec()
    });
    let places = places.collect_vec();
    if places.iter().any(Vec::is_empty) {
        return Ok(());
    }
    copy(places.iter().map(Vec::as_slice).collect(), read, out)
}

/// The fewest evenly spaced indices that include all of these.
pub fn span(indices: impl Iterator<Item = usize> + Clone) -> Indices {
    let (start, last) = indices.clone().minmax().into_option().unwrap_or_default();
    let step = indices.fold(0, |step: usize, index| step.gcd(&(index - start))).max(1);
    Indices { start, step, count: (last - start) / step + 1 }
}

fn copy<T: Precision>(places: Vec<&Places>, read: Read<T>, out: &mut [T]) -> ReadResult<()> {
    let region = places.iter().map(|all| span(all.iter().map(|&(index, _)| index))).collect_vec();
    let size: usize = region.iter().map(|indices| indices.count).product();
    let counts = places.iter().map(|all| all.len()).collect_vec();
    if size > SMALL_READ.max(MOST_WASTE * counts.iter().product::<usize>())
        && let Some(sparse) = (0..counts.len()).find(|&at| region[at].count > counts[at])
    {
        let halves = <[_; 2]>::from(places[sparse].split_at(counts[sparse] / 2));
        return halves.into_iter().try_for_each(|half| {
            let mut places = places.clone();
            places[sparse] = half;
            copy(places, read, out)
        });
    }
    let mut values = vec![T::default(); size];
    read(&region, &mut values)?;
    let steps = strides(region.iter().map(|indices| indices.count));
    let offsets = itertools::izip!(&places, &region, steps).map(|(all, span, step)| {
        all.iter().map(|(index, to)| ((index - span.start) / span.step * step, *to)).collect_vec()
    });
    let offsets = offsets.collect_vec();
    let Some((line, outer)) = offsets.split_last() else { return Ok(()) };
    each_index(&counts[..outer.len()], |at| {
        let starts = outer.iter().zip(at).map(|(offsets, &at)| offsets[at]);
        let (from, to) = starts.fold((0, 0), |sum, start| (sum.0 + start.0, sum.1 + start.1));
        line.iter().for_each(|(source, target)| out[to + target] = values[from + source]);
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn listed_indices_give_their_own_values_however_far_apart() {
        let shape = [5000, 3, 900];
        let value = |at: &[usize]| (at[0] * 10_000 + at[1] * 1000 + at[2]) as f64;
        let read = |region: &[Indices], out: &mut [f64]| {
            assert!(out.len() <= SMALL_READ, "a few values need no large read");
            let all = region.iter().map(|indices| indices.iter()).multi_cartesian_product();
            out.iter_mut().zip(all).for_each(|(out, at)| *out = value(&at));
            Ok(())
        };
        let wanted = [vec![4999, 0, 17, 17, 5000], vec![2, 0], vec![899, 1, 450, 2]];
        let mut out = vec![0.0; 40];
        gather(&wanted, &shape, &read, &mut out).unwrap();
        for (found, at) in out.iter().zip(wanted.into_iter().multi_cartesian_product()) {
            assert!(if at[0] == 5000 { found.is_nan() } else { *found == value(&at) }, "{at:?}");
        }
    }
}
