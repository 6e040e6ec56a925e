//! Both ends of a run on a cluster. Python's side only carries briefings and rows between them.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use claimc::commands::{self, Cluster, Log, Progress, ShardRows};
use common::interrupt::checkpoint;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::caller::{Caller, call};

type Records = BTreeMap<String, Vec<u8>>;

pub(super) struct Remote<'a> {
    pub caller: &'a Caller,
    /// A function from a briefing to an iterator of each share's rows.
    pub spread: Arc<Py<PyAny>>,
}

impl Cluster for Remote<'_> {
    fn measure(&self, briefing: String) -> Box<dyn Iterator<Item = ShardRows>> {
        let (spread, (sender, shares)) = (self.spread.clone(), mpsc::channel());
        self.caller.ask(move |python, interrupt| {
            let forward = || -> PyResult<()> {
                for share in spread.bind(python).call1((briefing,))?.try_iter()? {
                    let (durable, temporary) = share?.extract()?;
                    if sender.send(ShardRows { durable, temporary }).is_err() {
                        break;
                    }
                }
                Ok(())
            };
            // Raised while `sender` is open, or the run would go on to measure the rest itself.
            forward().inspect_err(|_| interrupt.raise())
        });
        Box::new(std::iter::from_fn(move || {
            let rows = shares.recv().ok();
            checkpoint();
            rows
        }))
    }
}

/// It takes one thread, as a task of Dask's is expected to.
#[pyfunction]
pub(super) fn measure_share(
    python: Python,
    study: PathBuf,
    out: PathBuf,
    shard: &str,
    briefing: &str,
) -> PyResult<(Records, Records)> {
    let shard = shard.parse().map_err(PyValueError::new_err)?;
    call(python, Some(NonZeroU16::MIN), |_, _| {
        let log = Log::new(&Silent);
        let ShardRows { durable, temporary } =
            commands::measure_share(&study, &out, shard, briefing, &log)?;
        Ok((durable, temporary))
    })
}

/// The run that gathers the shares gives every warning, and gives it once.
struct Silent;

impl Progress for Silent {}
