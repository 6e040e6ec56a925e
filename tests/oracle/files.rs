//! Runs a case through the binary: all its claims in one study, on HDF5 files of random layouts.

use itertools::Itertools;
use ndarray::{Array1, ArrayD};

use super::case::{Case, Tally};
use super::evaluate::Evaluator;
use super::number::Number;
use super::reduce::accuracy;
use super::schema::{Field, Kind, Sample, Schema, Values, at};
use crate::support::Lab;
use crate::support::dice::Dice;

/// Fills what must not be read: other channels, and the points that a stride skips.
const JUNK: f64 = 777.0;

#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Sample,
    Axis(usize),
    /// One index of two.
    Channel(usize),
}

/// How one file is written.
struct Writer<'a> {
    lab: &'a Lab,
    name: &'a str,
    schema: &'a Schema,
    single: bool,
    /// Whether it holds the grid before any stride, as a reference does.
    unstrided: bool,
    /// Whether it lacks the given frames.
    trimmed: bool,
    /// Whether each sample has an HDF5 group.
    grouped: bool,
}

pub fn check(mut case: Case, tally: &mut Tally) {
    let lab = Lab::new();
    let (schema_text, study) = write(&lab, &mut case);
    let Case { seed, schema, claims, references, predictions, .. } = &case;
    lab.write("study.toml", &study);

    // A refused claim is counted and left out, so that the others can run.
    let mut running = claims.iter().enumerate().collect_vec();
    tally.claims += claims.len();
    loop {
        let text = running.iter().map(|(i, claim)| claim.text(&format!("c{i}"))).join("");
        let text = format!("{schema_text}{text}");
        let output = lab.write("s.claim", &text).claimc(&["run", "study.toml", "--out", "out"]);
        if output.status == 0 {
            break;
        }
        let about = format!("seed {seed}\n{study}{text}{}", output.stderr);
        assert_eq!(output.status, 1, "{about}");
        let before = running.len();
        running.retain(|(_, claim)| {
            lab.write("s.claim", format!("{schema_text}{}", claim.text("c")));
            let output = lab.claimc(&["run", "study.toml", "--out", "out"]);
            let refusal = format!("seed {seed}\n{schema_text}{}", output.stderr);
            tally.refusals.extend((output.status != 0).then_some(refusal));
            output.status == 0
        });
        assert!((1..before).contains(&running.len()), "{about}");
    }

    let accuracies = predictions.iter().zip(references).map(|(answer, reference)| {
        let value = accuracy(Evaluator { schema, answer, reference });
        Number { value, slack: if value.is_finite() { 1e-10 * value.abs() } else { 0.0 } }
    });
    let accuracies = accuracies.collect_vec();
    let (verdicts, audits) = (lab.csv("out/verdicts.csv"), lab.csv("out/audit.csv"));
    assert_eq!(verdicts.len(), running.len() * references.len());
    for (verdict, audit) in verdicts.iter().zip_eq(&audits) {
        let claim = &claims[verdict["claim"][1..].parse::<usize>().unwrap()];
        let sample: usize = verdict["sample"].parse().unwrap();
        let mut compare = |expected, column: &str, row: &crate::support::Row| {
            let about =
                || format!("{column}, seed {seed}\n{study}{schema_text}{}", claim.text("c"));
            tally.compare(expected, row[column].parse().ok(), about);
        };
        compare(claim.estimates[sample], "estimate", verdict);
        compare(claim.truths[sample], "truth", audit);
        if std::ptr::eq(claim, running[0].1) {
            compare(accuracies[sample], "accuracy", audit);
        }
    }
}

/// Writes the data, and returns the texts of the schema and of the study.
fn write(lab: &Lab, case: &mut Case) -> (String, String) {
    let Case { dice, schema, single, references, predictions, .. } = case;
    let (schema, single, grouped) = (&*schema, *single, dice.chance(0.25));
    let file = Writer {
        lab,
        name: "reference.h5",
        schema,
        single,
        unstrided: true,
        trimmed: false,
        grouped,
    };

    // One more sample is for fitting, and the artifact may leave it out.
    let all = references.iter().chain([&references[0]]).enumerate().collect_vec();
    let layouts =
        schema.fields.iter().enumerate().map(|(id, field)| file.field(dice, field, id, &all));
    let schema_text = schema.text(&layouts.collect_vec());
    file.grid();

    let (trimmed, grouped) = (dice.chance(0.5), dice.chance(0.2));
    let file = Writer { name: "artifact.h5", unstrided: false, trimmed, grouped, ..file };
    let mut own = predictions.iter().enumerate().collect_vec();
    if !grouped && dice.chance(0.5) {
        own = dice.shuffled(own);
        lab.dataset(
            file.name,
            "sample",
            &own.iter().map(|&(id, _)| id as i64).collect::<Array1<_>>(),
        );
    } else {
        own.push((own.len(), &predictions[0]));
    }
    let answers = schema.fields.iter().enumerate().filter(|(_, field)| !field.is_input);
    let stored = answers
        .map(|(id, f)| format!("{} = \"{}\"", f.name, file.field(dice, f, id, &own)))
        .join(", ");

    let roles = (0..references.len()).map(|id| format!("{id},evaluation\n")).join("");
    lab.write("samples.csv", format!("sample,role\n{roles}{},fit\n", references.len()));
    let strided = schema.axes.iter().filter(|axis| axis.stride > 1);
    let strides = strided.map(|axis| format!("{} = {}", axis.name, axis.stride)).join(", ");
    let study = format!(
        "contracts = ['s.claim']\n\
         accept = ['identical-samples', 'identical-to-reference', 'other-scale', 'blank-samples']\nbootstrap = {{ draws = 2 }}\n\
         [[object]]\nname = 's'\nreference = 'reference.h5'\nsamples = 'samples.csv'\nstride = {{ {strides} }}\n\
         [[method]]\nname = 'M'\nartifacts = 'artifact.h5'\nstored = {{ {stored} }}\n"
    );
    (schema_text, study)
}

impl Writer<'_> {
    /// Writes a field of samples with their ids in a random layout, which it returns.
    fn field(
        &self,
        dice: &mut Dice,
        field: &Field,
        id: usize,
        samples: &[(usize, &Sample)],
    ) -> String {
        let mut slots = field.axes.iter().map(|&axis| Slot::Axis(axis)).collect_vec();
        if dice.chance(0.5) {
            slots = dice.shuffled(slots);
        }
        if dice.chance(0.3) {
            slots.push(Slot::Channel(dice.below(2)));
        }
        let path = if self.grouped {
            for (name, sample) in samples {
                let values = self.arrange(&slots, &[&sample[id]]);
                self.dataset(dice, &format!("{name:04}/{}", field.name), &values);
            }
            format!("{{sample}}/{}", field.name)
        } else {
            slots.insert(
                if dice.chance(0.8) { 0 } else { dice.below(slots.len() + 1) },
                Slot::Sample,
            );
            let values = samples.iter().map(|(_, sample)| &sample[id]).collect_vec();
            self.dataset(dice, field.name, &self.arrange(&slots, &values));
            field.name.to_owned()
        };
        let mut slots = slots.iter().map(|slot| match *slot {
            Slot::Sample => "sample".to_owned(),
            Slot::Axis(axis) => self.schema.axes[axis].name.to_owned(),
            Slot::Channel(channel) => channel.to_string(),
        });
        format!("{path}[{}]", slots.join(", "))
    }

    fn grid(&self) {
        for axis in self.schema.axes.iter().filter(|axis| axis.kind == Kind::Points) {
            self.lab.dataset(
                self.name,
                &format!("grid/{}", axis.name),
                &Array1::from(axis.stored.clone()),
            );
        }
        if let Some((axes, values)) = &self.schema.map {
            let slots = axes.iter().rev().map(|&axis| Slot::Axis(axis)).collect_vec();
            self.lab.dataset(self.name, "m", &self.arrange(&slots, &[values]));
        }
    }

    fn arrange(&self, slots: &[Slot], samples: &[&Values]) -> ArrayD<f64> {
        let axes = &self.schema.axes;
        let skipped = |axis: usize| if self.trimmed { axes[axis].given } else { 0 };
        let shape = slots.iter().map(|slot| match *slot {
            Slot::Sample => samples.len(),
            Slot::Axis(axis) if self.unstrided => axes[axis].stored.len(),
            Slot::Axis(axis) => axes[axis].len() - skipped(axis),
            Slot::Channel(_) => 2,
        });
        ArrayD::from_shape_fn(shape.collect_vec(), |index| {
            let (mut sample, mut point) = (0, [0; 4]);
            for (dimension, slot) in slots.iter().enumerate() {
                match (*slot, index[dimension]) {
                    (Slot::Sample, i) => sample = i,
                    (Slot::Axis(axis), i) if !self.unstrided => point[axis] = i + skipped(axis),
                    (Slot::Axis(axis), i) if i % axes[axis].stride == 0 => {
                        point[axis] = i / axes[axis].stride
                    }
                    (Slot::Channel(channel), i) if i == channel => {}
                    _ => return JUNK,
                }
            }
            at(samples[sample], point)
        })
    }

    /// Contiguous, in chunks, or in compressed chunks.
    fn dataset(&self, dice: &mut Dice, path: &str, values: &ArrayD<f64>) {
        let chunk = values.shape().iter().map(|len| len.div_ceil(1 + dice.below(3))).collect_vec();
        let storage = if chunk.is_empty() { 0 } else { dice.below(5) };
        self.lab.with_hdf5(self.name, |file| {
            let builder = match (storage, file.new_dataset_builder()) {
                (3, builder) => builder.chunk(chunk),
                (4, builder) => builder.chunk(chunk).shuffle().deflate(1),
                (_, builder) => builder,
            };
            match self.single {
                true => builder.with_data(&values.mapv(|value| value as f32)).create(path).unwrap(),
                false => builder.with_data(values).create(path).unwrap(),
            };
        });
    }
}
