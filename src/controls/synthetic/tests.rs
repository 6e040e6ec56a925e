//! The synthetic sources against closed forms, whole and in pieces.

use common::diagnostic::{self, Diagnostics};
use common::random::Stream;
use engine::{FloatView, Memory, Source, read_array};
use lang::check::Namespace;
use lang::contract::Schema;
use ndarray::{Array3, ArrayD, s};

use super::grid::predicted;
use super::*;

/// One field `u(t, x)`, whose first frame is given.
fn schema(frames: usize, cells: usize) -> Schema {
    let text = format!(
        "schema rod {{
           time t = nodes(0, 1, {frames}) given 1
           axis x = cells(0, 1, {cells})
           field u(t, x) stored \"u[sample, t, x]\"
           accuracy nrmse
         }}"
    );
    let mut diagnostics = Diagnostics::default();
    let namespace = Namespace::new(&[diagnostic::SourceText::new("test", &text)], &mut diagnostics);
    namespace.check_all(&mut diagnostics).remove(0).schema
}

fn numbered(frames: usize, cells: usize) -> ArrayD<f64> {
    Array3::from_shape_fn((1, frames, cells), |(_, t, x)| (100 * t + x) as f64).into_dyn()
}

fn memory<'a>(schema: &'a Schema, values: &'a ArrayD<f64>) -> Memory<'a> {
    Memory::new(schema, [Some(FloatView::Double(values.view()))])
}

/// Reads the whole sample, and makes sure that a piece of the sample is the same when it is read alone.
fn whole(source: &dyn Source, schema: &Schema) -> ArrayD<f64> {
    let mut region = predicted(schema);
    let whole = read_array(source, 0, 0, &region, &[0, 1]).unwrap();
    (region[0], region[1]) = (2..4, 1..3);
    let piece = read_array(source, 0, 0, &region, &[0, 1]).unwrap();
    assert_eq!(piece, whole.slice(s![1..3, 1..3]).into_dyn());
    whole
}

fn synthesised(recipe: &Recipe) -> ArrayD<f64> {
    let (schema, values) = (schema(101, 100), numbered(101, 100));
    let memory = memory(&schema, &values);
    let (cache, moments) =
        (ReadCache::new(&schema, &memory), [Moments { mean: 10.0, spread: 4.0 }]);
    whole(
        &SyntheticSource { cache: &cache, moments: &moments, recipe_of: |_| recipe.clone() },
        &schema,
    )
}

#[test]
fn a_warp_stretches_about_the_mean_and_shifts_by_spreads() {
    let plain = synthesised(&Recipe::copy_of(0));
    assert_eq!(plain, numbered(101, 100).slice(s![0, 1.., ..]).into_dyn());
    let warped = synthesised(&Recipe { warp: Warp::even(1, 2.0, 0.5), ..Recipe::copy_of(0) });
    assert_eq!(warped, 3.0 * plain - 18.0);
}

#[test]
fn a_tilt_is_a_plane() {
    let stream = &mut Stream::new(0, 0);
    let warp = (0..20).fold(Warp::default(), |warp, _| warp.nudged(1, 1.0, stream));
    let flat = synthesised(&Recipe { warp, ..Recipe::default() });
    let (down, across) = (flat[[1, 0]] - flat[[0, 0]], flat[[0, 1]] - flat[[0, 0]]);
    assert!(down != 0.0 && across != 0.0);
    assert!((flat[[70, 30]] - flat[[0, 0]] - 70.0 * down - 30.0 * across).abs() < 1e-9);
}

#[test]
fn loud_noise_has_the_fields_moments_and_faint_noise_keeps_to_its_limit() {
    let loud = synthesised(&Recipe { noise: Noise::Loud(7), ..Recipe::default() });
    // Five standard errors of 10,000 cells.
    assert!((loud.mean().unwrap() - 10.0).abs() < 0.2 && (loud.std(0.0) - 4.0).abs() < 0.1);
    let faint = synthesised(&Recipe { noise: Noise::Faint(7), ..Recipe::default() }) - 10.0;
    assert!(faint.iter().all(|&error| error != 0.0 && error.abs() <= 4e-4));
}

#[test]
fn a_donors_longer_axis_is_cropped_and_its_shorter_one_stretched() {
    let (ours, theirs, values) = (schema(5, 4), schema(3, 8), numbered(3, 8));
    let memory = memory(&theirs, &values);
    let swapped = DonorSource {
        schema: &ours,
        chunk_layout: memory.chunk_layout(),
        donor: &ReadCache::new(&theirs, &memory),
        donor_moments: &[Moments { mean: 0.0, spread: 1.0 }],
        samples: &[0],
    };
    let expected =
        ArrayD::from_shape_fn(vec![4, 4], |at| (100 * (1 + at[0] / 2) + 2 + at[1]) as f64);
    assert_eq!(whole(&swapped, &ours), expected);
}
