//! Both ends of a run on a cluster. Python's side only carries briefings and parcels between them.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use common::diagnostic::Diagnostics;
use common::interrupt::checkpoint;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::caller::{Caller, attend};
use crate::cache::ShardRows;
use crate::run::{self, Cluster, Progress};

type Records = BTreeMap<String, Vec<u8>>;

pub(super) struct Remote<'a> {
    pub caller: &'a Caller,
    /// A function from a briefing to an iterator of parcels.
    pub spread: Arc<Py<PyAny>>,
}

impl Cluster for Remote<'_> {
    fn measure(&self, briefing: String) -> Box<dyn Iterator<Item = ShardRows>> {
        let (spread, (post, parcels)) = (self.spread.clone(), mpsc::channel());
        self.caller.ask(move |python, interrupt| {
            let forward = || -> PyResult<()> {
                for parcel in spread.bind(python).call1((briefing,))?.try_iter()? {
                    let (lasting, fleeting) = parcel?.extract()?;
                    if post.send(ShardRows { lasting, fleeting }).is_err() {
                        break;
                    }
                }
                Ok(())
            };
            // Raised while `post` is open, or the run would go on to measure the rest itself.
            forward().inspect_err(|_| interrupt.raise())
        });
        Box::new(std::iter::from_fn(move || {
            let parcel = parcels.recv().ok();
            checkpoint();
            parcel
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
    attend(python, Some(NonZeroU16::MIN), |_, diagnostics| {
        let ShardRows { lasting, fleeting } =
            run::measure_share(&study, &out, shard, briefing, &Silent, diagnostics)?;
        Ok((lasting, fleeting))
    })
}

/// The run that gathers the shares gives every warning, and gives it once.
struct Silent;

impl Progress for Silent {
    fn tell(&self, diagnostics: &mut Diagnostics) {
        *diagnostics = Diagnostics::default();
    }

    fn say(&self, _: &str) {}

    fn start(&self, _: &str, _: usize) {}

    fn advance(&self, _: usize) {}
}
