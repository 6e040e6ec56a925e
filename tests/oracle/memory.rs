//! Runs a case through the library, one claim at a time.

use claimc::{Arrays, Diagnostics, Float, Judgement};
use itertools::Itertools;
use ndarray::{ArrayD, Axis, Slice};

use super::case::{Case, Tally};
use super::schema::{Sample, Schema, at};

pub fn check(mut case: Case, tally: &mut Tally) {
    let schema = &case.schema;
    let layouts = schema.fields.iter().map(|field| {
        let axes = field.axes.iter().map(|&axis| schema.axes[axis].name);
        format!("{}[{}]", field.name, ["sample"].into_iter().chain(axes).join(", "))
    });
    let schema_text = schema.text(&layouts.collect_vec());
    let (trimmed, scattered) = (case.dice.chance(0.5), case.dice.chance(0.3));
    let stack = |samples: &[Sample], trimmed: bool| {
        let field = |field| stacked(schema, samples, field, trimmed, scattered);
        (0..schema.fields.len()).map(field).collect_vec()
    };
    let doubles = [stack(&case.predictions, trimmed), stack(&case.references, false)];
    let singles = doubles.each_ref().map(|all| all.iter().map(|a| a.mapv(|a| a as f32)).collect());

    for claim in &case.claims {
        let text = format!("{schema_text}{}", claim.text("c"));
        tally.claims += 1;
        let judged = if case.single {
            judge(&text, schema, &singles)
        } else {
            judge(&text, schema, &doubles)
        };
        match judged {
            Err(refusal) => tally.refusals.push(format!("seed {}\n{text}{refusal}", case.seed)),
            Ok(judged) => {
                for (expected, judgement) in claim.estimates.iter().zip_eq(judged) {
                    tally.compare(*expected, judgement.estimate, || {
                        format!("seed {}\n{text}", case.seed)
                    });
                }
            }
        }
    }
}

fn judge<T: Float>(
    text: &str,
    schema: &Schema,
    [predictions, references]: &[Vec<ArrayD<T>>; 2],
) -> Result<Vec<Judgement>, Diagnostics> {
    let contract = claimc::compile(text)?.get("s", "c")?;
    let arrays = |samples: Slice| {
        let mut arrays = Arrays::new();
        for (field, own, reference) in itertools::izip!(&schema.fields, predictions, references) {
            arrays = arrays.input(field.name, reference.slice_axis(Axis(0), samples));
            if !field.is_input {
                arrays = arrays.field(field.name, own.slice_axis(Axis(0), samples));
            }
        }
        arrays
    };
    // With nothing to calibrate on there is no region, but each judgement keeps its estimate.
    let none = arrays(Slice::from(0..0));
    Ok(contract.calibrate(&none, &none).unwrap().judge(&arrays(Slice::from(..))).unwrap())
}

/// One field of all samples. A `scattered` array is in Fortran order, with its samples backwards.
fn stacked(
    schema: &Schema,
    samples: &[Sample],
    id: usize,
    trimmed: bool,
    scattered: bool,
) -> ArrayD<f64> {
    let axes = &schema.fields[id].axes;
    let skipped = |axis: usize| if trimmed { schema.axes[axis].given } else { 0 };
    let lens = axes.iter().map(|&axis| schema.axes[axis].len() - skipped(axis));
    let shape = [samples.len()].into_iter().chain(lens).collect_vec();
    let mut array = ArrayD::zeros(ndarray::ShapeBuilder::set_f(shape, scattered));
    if scattered {
        array.invert_axis(Axis(0));
    }
    for (index, value) in array.indexed_iter_mut() {
        let mut point = [0; 4];
        axes.iter().enumerate().for_each(|(i, &axis)| point[axis] = index[i + 1] + skipped(axis));
        *value = at(&samples[index[0]][id], point);
    }
    array
}
