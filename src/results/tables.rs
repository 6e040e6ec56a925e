//! The CSV files. Numbers round-trip, and what does not apply is empty.

use std::io::{self, Write};

use engine::{BENCHMARK_METRICS, BenchmarkMetrics};
use rayon::prelude::*;

use super::rows::CsvRows;
use crate::evidence::Sample;
use crate::study::{Role, Study};
use crate::trial::{Audited, Trial};

/// Starts with the columns that [`CsvRows::run`] fills.
fn header(out: &mut dyn Write, columns: &str) -> io::Result<()> {
    writeln!(out, "object,claim,method,seed,{columns}")
}

/// Formats a row for each sample on all threads, and writes them in order.
fn each_sample(
    out: &mut dyn Write,
    samples: &[Sample],
    row: impl Fn(&mut CsvRows, &Sample) + Sync,
) -> io::Result<()> {
    const PART: usize = 4096;
    let format = |samples: &[Sample]| {
        let mut rows = CsvRows::new();
        samples.iter().for_each(|sample| row(&mut rows, sample));
        rows.bytes()
    };
    for samples in samples.chunks(32 * PART) {
        common::interrupt::checkpoint();
        let parts: Vec<_> = samples.par_chunks(PART).map(format).collect();
        parts.iter().try_for_each(|part| out.write_all(part))?;
    }
    Ok(())
}

pub(crate) fn calibration_csv(out: &mut dyn Write, trials: &[&Trial]) -> io::Result<()> {
    header(out, "stratum,groups,rank,radius,evidence")?;
    let mut rows = CsvRows::new();
    for trial in trials {
        let (evidence, has_rank) =
            (trial.evidence(), trial.criterion.standard.conformal().is_some());
        for (stratum, calibration) in trial.strata.names.iter().zip(&trial.verdicts.calibrations) {
            rows.run(trial)
                .text(stratum)
                .text(&calibration.groups().to_string())
                .text(&if has_rank { calibration.rank.to_string() } else { String::new() })
                .number(calibration.radius)
                .text(&evidence)
                .end();
        }
    }
    out.write_all(&rows.bytes())
}

/// Takes trials, not audits, so nothing from an evaluation reference can reach this file.
pub(crate) fn verdicts_csv(out: &mut dyn Write, trials: &[&Trial]) -> io::Result<()> {
    let ruling = "estimate,lower,upper,verdict,complement,margin,reason,p_value";
    header(out, &format!("sample,group,stratum,{ruling},evidence"))?;
    for trial in trials {
        let evidence = trial.evidence();
        each_sample(out, trial.samples(), |rows, sample| {
            let ruling = trial.ruling(sample);
            rows.sample(trial, sample)
                .text(&trial.subject.samples.groups[sample.group])
                .text(&trial.strata.names[trial.strata.of(sample)])
                .number(ruling.estimate)
                .number(ruling.region.map(|region| region.ends[0]))
                .number(ruling.region.map(|region| region.ends[1]))
                .text(ruling.verdict.name())
                .text(ruling.complement.map_or("", |index| &trial.sets.complements[index].0))
                .number(ruling.region.map(|region| region.margin))
                .text(ruling.reason.unwrap_or_default())
                .number(ruling.p_value)
                .text(&evidence)
                .end();
        })?;
    }
    Ok(())
}

pub(crate) fn audit_csv(out: &mut dyn Write, trials: &[Audited]) -> io::Result<()> {
    let audit = "truth,covered,wrong_direction,clearance,directed_error,accuracy,jointly_covered";
    header(out, &format!("sample,{audit},evidence"))?;
    for audited in trials {
        let evidence = audited.trial.evidence();
        each_sample(out, audited.trial.samples(), |rows, sample| {
            let (_, audit) = audited.audit(sample);
            rows.sample(&audited.trial, sample)
                .number(Some(audit.truth))
                .flag(audit.covered)
                .flag(Some(audit.correct == Some(false)))
                .number(audit.clearance)
                .number(audit.directed_error)
                .number(audited.artifact.accuracy(sample.position))
                .flag(audited.jointly_covered(sample))
                .text(&evidence)
                .end();
        })?;
    }
    Ok(())
}

/// `metrics` holds the benchmark metrics of each run of each subject.
pub(crate) fn diagnostics_csv(
    out: &mut dyn Write,
    study: &Study,
    metrics: &[Vec<BenchmarkMetrics>],
) -> io::Result<()> {
    writeln!(out, "object,method,seed,{},samples", BENCHMARK_METRICS.join(","))?;
    let mut rows = CsvRows::new();
    for (subject, metrics) in study.subjects.iter().zip(metrics) {
        for (run, metrics) in subject.runs.iter().zip(metrics) {
            rows.text(&subject.object.name).text(&study.methods[run.method].name).seed(run.seed);
            for &metric in metrics {
                rows.number(Some(metric).filter(|metric| metric.is_finite()));
            }
            rows.text(&subject.samples.of(Role::Evaluation).len().to_string()).end();
        }
    }
    out.write_all(&rows.bytes())
}
