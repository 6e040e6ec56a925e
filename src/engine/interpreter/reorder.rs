//! Copies a region into another order of axes. A reference is turned once for all the artifacts
//! that are stored the other way round.

use itertools::Itertools;
use lang::contract::MOST_AXES;

use super::domain::Need;
use super::tiles::Strided;
use crate::source::row_major;
use crate::{AxisOrder, Element, Placement, Strides, ValueSlice, Values};

pub(super) fn reorder(
    from: Strided,
    &Need { field, axes, ref region, .. }: &Need,
    samples: usize,
    order: &AxisOrder,
    into: &mut Values,
) -> Placement {
    let shape =
        order.iter().filter(|axis| axes.contains(axis)).map(|&axis| (axis, region[axis].len()));
    let (strides, mut lens) = (row_major(shape.clone()), [1; 1 + MOST_AXES]);
    lens[0] = samples;
    shape.for_each(|(axis, len)| lens[1 + axis] = len);
    let (start, size) = (from.offset, samples * strides[0]);
    match from.array {
        ValueSlice::Single(values) => {
            transpose(&values[start..], &from.strides, into.room(size), &strides, lens)
        }
        ValueSlice::Double(values) => {
            transpose(&values[start..], &from.strides, into.room(size), &strides, lens)
        }
    }
    Placement { field, offset: 0, strides }
}

/// Copies plane by plane, each spanned by the fastest axis of either side, in small squares.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn transpose<T: Element>(
    from: &[T],
    from_strides: &Strides,
    to: &mut [T],
    to_strides: &Strides,
    mut lens: Strides,
) {
    const SIDE: usize = 8;
    let fastest = |strides: &Strides| {
        (0..lens.len()).filter(|&dim| lens[dim] > 1).min_by_key(|&dim| strides[dim]).unwrap_or(0)
    };
    let (along, across) = (fastest(from_strides), fastest(to_strides));
    let [length, width] = [along, across].map(|dim| std::mem::replace(&mut lens[dim], 1));
    let (step, skip, out_step) = (from_strides[along], from_strides[across], to_strides[along]);
    for plane in ndarray::indices(&lens[..]) {
        let start =
            |strides: &Strides| (0..lens.len()).map(|dim| plane[dim] * strides[dim]).sum::<usize>();
        let (from, to) = (&from[start(from_strides)..], &mut to[start(to_strides)..]);
        if step != 1 || length.min(width) < SIDE {
            (0..length)
                .cartesian_product(0..width)
                .for_each(|(i, j)| to[i * out_step + j] = from[j * skip + i * step]);
            continue;
        }
        // The last square of a row overlaps the one before it.
        let corners = |len: usize| (0..len).step_by(SIDE).map(move |corner| corner.min(len - SIDE));
        for j in corners(width) {
            for i in corners(length) {
                let mut square = [[T::default(); SIDE]; SIDE];
                for (row, values) in square.iter_mut().enumerate() {
                    values.copy_from_slice(&from[(j + row) * skip + i..][..SIDE]);
                }
                for column in 0..SIDE {
                    to[(i + column) * out_step + j..][..SIDE]
                        .copy_from_slice(&square.each_ref().map(|row| row[column]));
                }
            }
        }
    }
}
