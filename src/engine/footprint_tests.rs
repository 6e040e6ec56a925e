//! A footprint must hold just the cells whose change moves the coordinate.

use common::random::Stream;
use itertools::Itertools;
use lang::contract::{GridRegion, Object};
use lang::plan::{Footprint, Plan};
use ndarray::{ArrayD, Dimension, IxDyn};

use crate::{FloatView, MeasurementTable, Memory, Shared, evaluate, testing};

/// The shape of the predicted frames.
const SHAPE: [usize; 3] = [3, 6, 5];
const CELLS: usize = 3 * 6 * 5;

const COORDINATES: [&str; 12] = [
    "mean(u[t = last])",
    "mean(u[x in [1, 3]], over = (t, x, y))",
    "mean(u[t = 2, (x - 2)^2 + (y - 2)^2 < 4])",
    "mean(u[t = 1, x < 2]) * mean(u[t = 1, y > 2])",
    "integral(u[x = 0.5, y = 4], over = t)",
    "rms(d(u, x)[t = last, x = 0.5])",
    "rms(d(u, y)[t = last, y = 0])",
    "rms(d(u, y)[t = last, y = 3])",
    "rms(d(u, t)[t = 1, x > 4])",
    "rms(d(d(u, x), y)[t = 2, x in [2, 4], y in [1, 2]])",
    "mean(where(x < 2, u, 0)[t = last])",
    "mean(((y - 1) * u)[t = last])",
];

fn object(mask: &str, coordinate: &str) -> Object {
    let schema = "time t = nodes(0, 3, 4) given 1
                  axis x = cells(0, 6, 6) periodic
                  axis y = nodes(0, 4, 5)
                  field u(t, x, y) stored \"u[sample, t, x, y]\"";
    testing::object(&format!("{schema}\n{mask}\naccuracy nrmse"), &[coordinate])
}

/// Measures a sample for each cell, which is wrong in that cell alone. The reference comes first.
fn measure(object: &Object, plan: &Plan) -> (MeasurementTable, MeasurementTable) {
    let mut stream = Stream::new(0, 0);
    let field = ArrayD::from_shape_simple_fn(IxDyn(&SHAPE), || stream.uniform());
    let reference = field.broadcast(IxDyn(&[&[CELLS], &SHAPE[..]].concat())).unwrap().to_owned();
    let mut artifact = reference.clone();
    for (sample, mut values) in artifact.outer_iter_mut().enumerate() {
        *values.iter_mut().nth(sample).unwrap() += 1.0;
    }
    let [reference, artifact] = [&reference, &artifact]
        .map(|values| Memory::new(&object.schema, [Some(FloatView::Double(values.view()))]));
    let shared = Shared { reference: Some(&reference), inputs: None };
    let samples = (0..CELLS).collect_vec();
    let mut measured = evaluate(plan, shared, vec![Ok(&artifact)], &samples).unwrap();
    (measured.reference, measured.artifacts.remove(0))
}

#[test]
fn a_footprint_has_the_cells_that_move_the_coordinate() {
    let masks = [("", CELLS), ("mask drop x in [2, 4] and y = 4", CELLS - 3 * 2)];
    for ((mask, unmasked), coordinate) in masks.into_iter().cartesian_product(COORDINATES) {
        let object = object(mask, coordinate);
        let footprints = [Footprint::of(&object.schema, &object.contracts[0])];
        let (truths, estimates) = measure(&object, &Plan::of_error_shares(&object, &footprints));
        let mut inside = 0;
        for (sample, cell) in ndarray::indices(IxDyn(&SHAPE)).into_iter().enumerate() {
            let context = format!("{coordinate} at {:?} with `{mask}`", cell.slice());
            let moves = estimates.column(0).truth(sample) != truths.column(0).truth(sample);
            let point = [cell[0] + 1, cell[1], cell[2], 0, 0, 0];
            let region: GridRegion = point.map(|index| index..index + 1);
            let expected = Some(f64::from(moves));
            assert_eq!(footprints[0].over(0, &region).uniform(), expected, "{context}");
            // A sample that is wrong in a masked cell has no error, and so no share.
            assert_eq!(estimates.column(1).get(sample).ok().or(Some(0.0)), expected, "{context}");
            inside += usize::from(moves);
        }
        assert_eq!(footprints[0].cell_share(), inside as f64 / unmasked as f64, "{coordinate}");
    }
}

#[test]
fn each_frame_has_its_own_share() {
    let object = object("", "mean(u[t = 1, x < 1]) + mean(u[t = 3, y = 0])");
    let footprint = Footprint::of(&object.schema, &object.contracts[0]);
    let frames = footprint.frames().into_iter().filter(|frame| frame.inside > 0.0).collect_vec();
    let sizes = frames.iter().map(|frame| (frame.index, frame.inside, frame.cells)).collect_vec();
    assert_eq!(sizes, [(Some(1), 5.0, 30.0), (Some(3), 6.0, 30.0)]);

    let (_, shares) = measure(&object, &Plan::of_frame_shares(&footprint, &frames));
    for (sample, cell) in ndarray::indices(IxDyn(&SHAPE)).into_iter().enumerate() {
        let first = (cell[0] == 0).then_some(f64::from(cell[1] == 0));
        let last = (cell[0] == 2).then_some(f64::from(cell[2] == 0));
        assert_eq!([0, 1].map(|frame| shares.column(frame).get(sample).ok()), [first, last]);
    }
}
