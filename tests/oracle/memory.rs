//! Runs a case through the library, one claim at a time.

use claimc::{Arrays, Diagnostics, Float, Judgement};
use itertools::Itertools;
use ndarray::{Array1, ArrayD, Axis, Slice};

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
    // Samples with their own items are an array each.
    let together = if schema.items().is_some() { 1 } else { case.schemas.len() };
    let mut doubles = vec![];
    for (id, field) in schema.fields.iter().enumerate() {
        let stack = |samples: &[Sample], trimmed: bool| {
            let parts = samples.chunks(together).zip(&case.schemas);
            parts.map(|(part, schema)| stacked(schema, part, id, trimmed, scattered)).collect_vec()
        };
        doubles.push((field.name, true, stack(&case.references, false)));
        doubles.extend(
            (!field.is_input).then(|| (field.name, false, stack(&case.predictions, trimmed))),
        );
    }
    if let Some(id) = schema.items() {
        let each = |values: &dyn Fn(&Schema) -> Vec<f64>| {
            let row = |it| Array1::from(values(it)).insert_axis(Axis(0)).into_dyn();
            case.schemas.iter().map(row).collect()
        };
        doubles.push(("area", true, each(&|it| it.axes[id].points.clone())));
        doubles.push(("m", true, each(&|it| it.map.iter().flat_map(|it| it.1.clone()).collect())));
    }
    let single = |parts: &[ArrayD<f64>]| parts.iter().map(|it| it.mapv(|a| a as f32)).collect();
    let singles = doubles.iter().map(|(name, is_input, parts)| (*name, *is_input, single(parts)));
    let singles = singles.collect_vec();

    for claim in &case.claims {
        let text = format!("{schema_text}{}", claim.text("c"));
        tally.claims += 1;
        let judged = if case.single { judge(&text, &singles) } else { judge(&text, &doubles) };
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

/// A name, whether it is an input, and one array for all samples or one for each.
type Named<T> = (&'static str, bool, Vec<ArrayD<T>>);

fn judge<T: Float>(text: &str, named: &[Named<T>]) -> Result<Vec<Judgement>, Diagnostics> {
    let contract = claimc::compile(text)?.get("s", "c")?;
    let arrays = |samples: Slice| {
        named.iter().fold(Arrays::new(), |arrays, (name, is_input, parts)| {
            let views = parts.iter().map(|it| T::view(it.slice_axis(Axis(0), samples)));
            let most = if samples.end.is_some() { 1 } else { parts.len() };
            arrays.with(name, *is_input, views.take(most).collect(), None)
        })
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
