//! The CSV files. Numbers round-trip, and what does not apply is empty.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};
use std::slice::from_ref;

use engine::{BENCHMARK_METRICS, BenchmarkMetrics};
use itertools::Itertools;
use rayon::prelude::*;

use super::rows::CsvRows;
use crate::evidence::Sample;
use crate::study::{Study, Subject, TextColumn};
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
    // Each round is formatted while the one before is written, so an empty round comes last.
    let mut formatted: Vec<Vec<u8>> = vec![];
    for samples in samples.chunks(16 * PART).chain([&[][..]]) {
        common::interrupt::checkpoint();
        let earlier = std::mem::take(&mut formatted);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| formatted = samples.par_chunks(PART).map(format).collect());
            earlier.iter().try_for_each(|part| out.write_all(part))
        })?;
    }
    Ok(())
}

pub(crate) fn calibration_csv(out: &mut dyn Write, trials: &[&Trial]) -> io::Result<()> {
    header(out, "stratum,groups,rank,radius,evidence")?;
    let mut rows = CsvRows::new();
    for trial in trials {
        let evidence = trial.evidence();
        for (stratum, calibration) in trial.strata.names.iter().zip(&trial.verdicts.calibrations) {
            rows.run(trial)
                .text(stratum)
                .text(&calibration.groups().to_string())
                .text(&if calibration.rank > 0 {
                    calibration.rank.to_string()
                } else {
                    String::new()
                })
                .number(calibration.radius)
                .text(&evidence)
                .end();
        }
    }
    out.write_all(&rows.bytes())
}

/// Takes trials, not audits, so nothing from an evaluation reference can reach this file.
pub(crate) fn verdicts_csv(out: &mut dyn Write, trials: &[&Trial]) -> io::Result<()> {
    let own = "object,claim,method,seed,sample,group,stratum,\
               estimate,lower,upper,verdict,complement,margin,reason,p_value,evidence";
    let own = own.split(',').collect_vec();
    let subjects = trials.iter().map(|trial| trial.subject).unique_by(|subject| subject.id);
    let copied: BTreeMap<_, _> =
        subjects.map(|it| (&it.object.name, copied_columns(it, &own))).collect();
    let names = copied.values().flatten().map(|(name, _)| name.as_str());
    let names = names.unique_by(|name| name.to_lowercase()).collect_vec();
    let mut head = CsvRows::new();
    own.iter().chain(&names).fold(&mut head, |head, name| head.text(name)).end();
    out.write_all(&head.bytes())?;
    for trial in trials {
        let (evidence, has) = (trial.evidence(), &copied[&trial.subject.object.name]);
        let cells =
            |name: &&str| has.iter().find(|(own, _)| own.to_lowercase() == name.to_lowercase());
        let columns = names.iter().map(cells).collect_vec();
        let of_groups = trial.judged().iter().filter(|_| trial.contract.is_of_group());
        let groups = of_groups.map(|it| (it.group, it.position)).into_group_map();
        each_sample(out, &trial.by_verdict(trial.judged()), |rows, sample| {
            let ruling = trial.ruling(sample);
            rows.sample(trial, sample)
                .text(&trial.subject.samples.groups[sample.group])
                .text(&trial.strata.names[trial.strata.of(sample)])
                .number(ruling.estimate)
                .number(ruling.region().map(|region| region.ends[0]))
                .number(ruling.region().map(|region| region.ends[1]))
                .text(ruling.verdict.name())
                .text(ruling.complement.map_or("", |index| &trial.sets.complements[index].0))
                .number(ruling.reach.map(|reach| reach.margin))
                .text(ruling.reason.unwrap_or_default())
                .number(ruling.p_value)
                .text(&evidence);
            for column in &columns {
                // A group's row has only what all its samples have.
                let all =
                    groups.get(&sample.group).map_or(from_ref(&sample.position), Vec::as_slice);
                let cells =
                    |column| all.iter().map(move |&it| trial.subject.samples.cell(it, column));
                let cell = column.and_then(|(_, column)| cells(column).all_equal_value().ok()?);
                rows.text(cell.unwrap_or(""));
            }
            rows.end();
        })?;
    }
    Ok(())
}

/// The other columns of a subject's samples table, under names that are not `taken`.
fn copied_columns<'a>(subject: &'a Subject, taken: &[&str]) -> Vec<(String, &'a TextColumn)> {
    let mut taken: HashSet<_> = taken.iter().map(ToString::to_string).collect();
    let mut copied = vec![];
    for column in &subject.samples.columns {
        let mut name = column.name.clone();
        while !taken.insert(name.to_lowercase()) {
            name.insert_str(0, "table.");
        }
        copied.push((name, column));
    }
    copied
}

pub(crate) fn audit_csv(out: &mut dyn Write, trials: &[Audited]) -> io::Result<()> {
    let audit = "truth,covered,wrong_direction,clearance,directed_error,accuracy,jointly_covered";
    header(out, &format!("sample,{audit},evidence"))?;
    for audited in trials {
        let evidence = audited.trial.evidence();
        each_sample(out, &audited.trial.by_verdict(audited.trial.judged()), |rows, sample| {
            let (_, audit) = audited.audit(sample);
            rows.sample(&audited.trial, sample)
                .number(Some(audit.truth))
                .flag(audit.covered)
                .flag(Some(audit.correct == Some(false)))
                .number(audit.clearance)
                .number(audit.directed_error)
                .number(
                    audited
                        .artifact
                        .accuracy(sample.position)
                        .filter(|_| !audited.trial.contract.is_of_group()),
                )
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
            rows.text(&subject.samples.ranked(None).len().to_string()).end();
        }
    }
    out.write_all(&rows.bytes())
}
