//! Measures samples that each have their own number of items.

use lang::plan::Origin;

use super::{BadSample, Batch, Evaluator, Receiver};
use crate::interpreter::{Interpreter, Shared};
use crate::items::{Lengths, WithDerived, check_places};
use crate::{Rows, Source};

impl Evaluator<'_> {
    /// Measures a batch with a plan for each set of lengths that it has.
    pub(super) fn unsized_batch(
        &self,
        interpreter: &mut Interpreter,
        batch: &Batch,
        receive: &Receiver,
    ) -> Result<(), BadSample> {
        let mut parts: Vec<(Vec<usize>, Batch)> = vec![];
        for &sample in &batch.samples {
            let known = Lengths::of(self.plan, self.shared, sample);
            let known = known.map_err(|(origin, fault)| BadSample { origin, sample, fault })?;
            let alone = Batch { samples: vec![sample], artifacts: vec![], ..*batch };
            // With nothing else to tell them, each artifact has the lengths that it has.
            let mut found =
                Vec::from_iter(batch.reference.then(|| (known.numbers(), alone.clone())));
            for &index in &batch.artifacts {
                let source = self.artifacts[index].as_ref().map_err(Clone::clone);
                let lengths = source.and_then(|&(it, _)| {
                    check_places(self.plan, self.shared, it, sample)?;
                    known.clone().and(self.plan, Origin::Answer, it, sample)
                });
                match lengths {
                    Ok(lengths) => {
                        if found.last().is_none_or(|(last, _)| *last != lengths.numbers()) {
                            found.push((lengths.numbers(), alone.clone()));
                        }
                        found
                            .last_mut()
                            .into_iter()
                            .for_each(|(_, part)| part.artifacts.push(index));
                    }
                    Err(fault) if fault.is_of_machine() => {
                        return Err(BadSample { origin: Origin::Answer, sample, fault });
                    }
                    Err(fault) => receive(
                        Some(index),
                        Rows::unread(&[sample], self.plan.coordinates.len(), &fault),
                    ),
                }
            }
            for (lengths, part) in found {
                match parts.last_mut() {
                    Some((last, alike))
                        if (&*last, &alike.artifacts) == (&lengths, &part.artifacts) =>
                    {
                        alike.samples.push(sample)
                    }
                    _ => parts.push((lengths, part)),
                }
            }
        }
        for (lengths, part) in parts {
            let plan = self.plan.with_lengths(&lengths);
            let inputs = self.shared.inputs.map(|inputs| WithDerived::new(&plan, inputs));
            let shared =
                Shared { inputs: inputs.as_ref().map(|it| it as &dyn Source), ..self.shared };
            let sources = part.artifacts.iter().flat_map(|&index| &self.artifacts[index]);
            let sized =
                Evaluator::new(&plan, self.budget, shared, sources.map(|it| Ok(it.0)).collect());
            let sized = Evaluator { is_sized: true, ..sized };
            let receive = |at: Option<usize>, rows| receive(at.map(|at| part.artifacts[at]), rows);
            let all = Batch { artifacts: (0..part.artifacts.len()).collect(), ..part.clone() };
            for batch in sized.split(&all) {
                sized.batch(interpreter, &batch, &receive)?;
                inputs.iter().for_each(WithDerived::forget_meshes);
            }
        }
        Ok(())
    }
}
