//! Blocks, batches and orders of axes must not change what is measured, and nothing may be read
//! more often than the plan needs.

use std::sync::atomic::{AtomicUsize, Ordering};

use common::ReadError;
use common::random::Stream;
use itertools::Itertools;
use lang::contract::{FieldId, GridRegion, Object};
use lang::plan::Plan;
use ndarray::ArrayD;

use super::{MemoryBudget, Shared};
use crate::{Batch, ChunkLayout, Evaluator, FloatView, Memory, Placement, Source, Values, testing};

const SAMPLES: usize = 5;
const PREDICTED: usize = 7 * 12 * 10;

fn object(accuracy: &str, coordinates: &[&str]) -> Object {
    let schema = "time t = nodes(0, 8, 9) given 2
                  axis x = cells(0, 12, 12) periodic
                  axis y = nodes(0, 9, 10)
                  field u(t, x, y) stored \"u[sample, t, x, y]\"";
    testing::object(&format!("{schema}\naccuracy {accuracy}"), coordinates)
}

/// A source that claims any chunk layout, and counts the values that are read from it.
struct Counted<'a> {
    memory: Memory<'a>,
    chunk_layout: ChunkLayout,
    read: AtomicUsize,
}

impl Source for Counted<'_> {
    fn chunk_layout(&self) -> ChunkLayout {
        self.chunk_layout.clone()
    }

    fn read(
        &self,
        field: FieldId,
        samples: &[usize],
        region: &GridRegion,
        into: &mut Values,
    ) -> Result<Vec<Placement>, ReadError> {
        let size: usize = region.iter().map(ExactSizeIterator::len).product();
        self.read.fetch_add(samples.len() * size, Ordering::Relaxed);
        self.memory.read(field, samples, region, into)
    }
}

/// Every coordinate and accuracy, and how many values were read from each of the three files.
fn measure(
    object: &Object,
    budget: MemoryBudget,
    chunk_layout: &ChunkLayout,
) -> (Vec<f64>, [usize; 3]) {
    let arrays = [0, 1, 2, 0].map(|seed| {
        let mut stream = Stream::new(seed, 0);
        ArrayD::from_shape_simple_fn(vec![SAMPLES, 9, 12, 10], || {
            stream.below(1 << 20) as f64 / 1e6
        })
    });
    let [reference, first, second, inputs] = arrays.each_ref().map(|array| {
        let memory = Memory::new(&object.schema, [Some(FloatView::Double(array.view()))]);
        Counted { memory, chunk_layout: chunk_layout.clone(), read: AtomicUsize::new(0) }
    });
    let plan = Plan::of_object(object);
    let shared = Shared { reference: Some(&reference), inputs: Some(&inputs) };
    let evaluator = Evaluator::new(&plan, budget, shared, vec![Ok(&first), Ok(&second)]);
    let measured = evaluator.tables(&(0..SAMPLES).collect_vec()).unwrap();
    let cells = [&measured.reference]
        .into_iter()
        .chain(&measured.artifacts)
        .cartesian_product(0..SAMPLES)
        .flat_map(|(table, sample)| {
            (0..plan.coordinates.len())
                .map(move |claim| table.column(claim).truth(sample))
                .chain(table.accuracy(sample))
        });
    (cells.collect(), [reference, first, second].map(|source| source.read.into_inner()))
}

fn chunk_layouts() -> Vec<ChunkLayout> {
    let chunk_layout = |(order, (chunk, samples)): (Vec<usize>, ([usize; 3], usize))| ChunkLayout {
        order: [3, 4, 5, order[0], order[1], order[2]],
        chunk: [chunk[0], chunk[1], chunk[2], 1, 1, 1],
        samples,
    };
    (0..3)
        .permutations(3)
        .cartesian_product([([1, 1, 1], 1), ([2, 5, 3], 3)])
        .map(chunk_layout)
        .collect()
}

/// Many samples at once; one kept whole but swept in blocks; one streamed; and tiny blocks.
const BUDGETS: [MemoryBudget; 4] = [
    MemoryBudget { block: 3000, sample: 10_000, large_block: 1 },
    MemoryBudget { block: 200, sample: 1000, large_block: 1 },
    MemoryBudget { block: 1, sample: 500, large_block: 250 },
    MemoryBudget { block: 1, sample: 1, large_block: 4 },
];

#[test]
fn blocks_and_orders_give_the_same_values() {
    let coordinates = [
        "mean(u[t = 5, x in [9, 3]])",
        "max(fraction(u > 0.5), over = t)",
        "integral(d(d(u, x), x) * d(u, t) + d(u, y)^2, over = (t, x, y))",
        "mean(std(u - u[t = 4]), over = t)",
        "max(d(mean(u, over = y), x), over = (t, x))",
        "first(max(u[(x - 6)^2 + (y - 4)^2 < 9]) > 1.02, else = 9)",
        "mean(quantile(u, 30%, over = (t, y)))",
        "rms(u[t = last] - initial(u)) + min(u[x = 3.5, y = 2], over = t)",
    ];
    for accuracy in ["nrmse", "relative_l2", "vrmse"] {
        let object = object(accuracy, &coordinates);
        let (whole, _) = measure(&object, MemoryBudget::default(), &chunk_layouts()[0]);
        assert_eq!(whole.len(), SAMPLES * (3 * coordinates.len() + 2));
        for (budget, chunk_layout) in BUDGETS.into_iter().cartesian_product(chunk_layouts()) {
            for (found, expected) in
                measure(&object, budget, &chunk_layout).0.into_iter().zip_eq(&whole)
            {
                assert!(
                    (found - expected).abs() < 1e-12 * expected.abs().max(1.0),
                    "{found} is not {expected} with {budget:?} and {chunk_layout:?}"
                );
            }
        }
    }
}

#[test]
fn the_batch_and_the_other_claims_change_no_bit() {
    let [alone, among] = [
        &["mean(u * u, over = (t, x, y))"][..],
        &["mean(u * u, over = (t, x, y))", "max(d(u, y), over = (t, x, y))"],
    ];
    for chunk_layout in chunk_layouts() {
        let first_claim = |claims: &[&str], block| {
            let budget = MemoryBudget { block, ..MemoryBudget::default() };
            let (cells, _) = measure(&object("nrmse", claims), budget, &chunk_layout);
            cells[..SAMPLES * claims.len()].iter().step_by(claims.len()).copied().collect_vec()
        };
        assert_eq!(first_claim(alone, PREDICTED), first_claim(among, 4 * PREDICTED));
    }
}

#[test]
fn each_file_is_read_once_for_all_claims_and_methods() {
    let object =
        object("nrmse", &["mean(u[t = 5, x in [9, 3]])", "max(fraction(u > 0.5), over = t)"]);
    for (budget, chunk_layout) in BUDGETS.into_iter().cartesian_product(chunk_layouts()) {
        assert_eq!(
            measure(&object, budget, &chunk_layout).1,
            [SAMPLES * PREDICTED; 3],
            "{budget:?} and {chunk_layout:?}"
        );
    }
}

#[test]
fn a_second_pass_reads_nothing_again_if_the_sample_fits() {
    let object = object("vrmse", &["mean(std(u), over = t)"]);
    assert_eq!(measure(&object, BUDGETS[1], &chunk_layouts()[0]).1, [SAMPLES * PREDICTED; 3]);
}

#[test]
fn samples_that_share_chunks_are_in_one_batch() {
    let object = object("nrmse", &["mean(u[t = 5])"]);
    let (schema, plan) = (&object.schema, Plan::of_object(&object));
    let memory = Memory::new(schema, []);
    let source = Counted { memory, chunk_layout: chunk_layouts().remove(1), read: 0.into() };
    let shared = Shared { reference: Some(&source), inputs: None };
    let (samples, artifacts) = (vec![1, 2, 3, 5, 6, 9, 10, 11], vec![]);
    let all = Batch { samples, reference: true, artifacts, with_accuracy: false };
    let batches = Evaluator::new(&plan, BUDGETS[1], shared, vec![]).split(&all);
    let batches = batches.into_iter().map(|batch| batch.samples).collect_vec();
    assert_eq!(batches, [&[1, 2][..], &[3, 5], &[6], &[9, 10, 11]]);
}

/// Rows that are shorter than a vector take another way, as the edges do.
#[test]
fn the_length_of_a_gradient_is_that_of_its_differences() {
    for rows in [21, 6] {
        let schema = format!(
            "axis x = nodes(0, 9, 4)\naxis y = nodes(0, 2, 5)\naxis z = nodes(1, {rows}, {rows})
             field u(x, y, z)\naccuracy rmse"
        );
        let mut stream = Stream::new(0, 0);
        let u = ArrayD::from_shape_simple_fn(vec![1, 4, 5, rows], || stream.uniform() as f32);
        let (lens, steps) = ([4, 5, rows], [3.0, 0.5, 1.0]);
        let slope = |at: &[usize], axis: usize| {
            let ends = [(at[axis] + 1).min(lens[axis] - 1), at[axis].saturating_sub(1)];
            let [after, before] = ends.map(|end| {
                let mut index = [0, at[0], at[1], at[2]];
                index[1 + axis] = end;
                f64::from(u[index])
            });
            (after - before) / ((ends[0] - ends[1]) as f64 * steps[axis])
        };
        for axes in [&[0, 2][..], &[1, 2], &[0, 1, 2]] {
            let squares = axes.iter().map(|&it| format!("d(u, {})^2", ["x", "y", "z"][it]));
            let coordinate = format!("sum(u * sqrt({}))", squares.format(" + "));
            let object = testing::object(&schema, &[&coordinate]);
            let memory = Memory::new(&object.schema, [Some(FloatView::Single(u.view()))]);
            let (plan, shared) =
                (Plan::of_object(&object), Shared { reference: Some(&memory), inputs: None });
            let tables =
                Evaluator::new(&plan, MemoryBudget::default(), shared, vec![]).tables(&[0]);
            let found = tables.unwrap().reference.column(0).truth(0);
            let term = |at: Vec<usize>| {
                let square: f64 = axes.iter().map(|&axis| slope(&at, axis).powi(2)).sum();
                f64::from(u[[0, at[0], at[1], at[2]]]) * square.sqrt()
            };
            let points = lens.into_iter().map(|len| 0..len).multi_cartesian_product();
            let expected: f64 = points.map(term).sum();
            assert!((found / expected - 1.0).abs() < 1e-12, "{coordinate} on {schema}: {found}");
        }
    }
}
