//! Long work runs on threads of its own. The caller's thread lets go of the GIL, and takes it back
//! only to look for Ctrl-C and to run the work's errands, such as a warning.

use std::num::NonZeroU16;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use common::diagnostic::{Diagnostics, Reported};
use common::interrupt::Interrupt;
use pyo3::prelude::*;

use crate::cli::Terminal;
use crate::run::{Progress, threads};

/// How long Ctrl-C may go unnoticed.
const PATIENCE: Duration = Duration::from_millis(50);

type Errand = Box<dyn FnOnce(Python, &Interrupt) -> PyResult<()> + Send>;

/// The work's way back to the thread that called it.
pub(super) struct Caller {
    errands: Sender<Errand>,
    /// For its progress bar.
    terminal: Terminal,
}

impl Caller {
    /// If the errand fails, the work stops and its caller gets the exception.
    pub fn ask(&self, errand: impl FnOnce(Python, &Interrupt) -> PyResult<()> + Send + 'static) {
        // Nobody listens any more once the work is being stopped.
        let _ = self.errands.send(Box::new(errand));
    }
}

impl Progress for Caller {
    fn tell(&self, diagnostics: &mut Diagnostics) {
        self.terminal.tell(&mut Diagnostics::default());
        if !diagnostics.is_empty() {
            let diagnostics = std::mem::take(diagnostics);
            self.ask(move |python, _| warn(python, &diagnostics));
        }
    }

    fn say(&self, text: &str) {
        let text = text.trim_end().to_owned();
        self.ask(|python, _| messages(python)?.call_method1("log", (text,)).map(drop));
    }

    fn start(&self, what: &str, samples: usize) {
        self.terminal.start(what, samples);
    }

    fn advance(&self, samples: usize) {
        self.terminal.advance(samples);
    }
}

/// Does `work`. Its errors become an exception, and its other diagnostics warnings.
pub(super) fn attend<T: Send>(
    python: Python,
    count: Option<NonZeroU16>,
    work: impl FnOnce(&Caller, &mut Diagnostics) -> Result<T, Reported> + Send,
) -> PyResult<T> {
    threads::allow_many_files();
    let interrupt = Interrupt::default();
    // A pool for each call, since a lasting one would not survive a data loader's fork.
    let pool = threads::pool(count, &interrupt).map_err(|fault| exception(python, fault))?;
    let (errands, inbox) = mpsc::channel();
    let work = move || {
        let (caller, mut diagnostics) =
            (Caller { errands, terminal: Terminal::new() }, Diagnostics::default());
        (work(&caller, &mut diagnostics), diagnostics)
    };
    let (served, worked) = python.detach(|| {
        std::thread::scope(|scope| {
            let working = scope.spawn(|| pool.install(work));
            let served = serve(inbox, &interrupt).inspect_err(|_| interrupt.raise());
            (served, working.join())
        })
    });
    let (outcome, diagnostics) = match worked {
        Ok(worked) => served.map(|()| worked)?,
        Err(payload) if Interrupt::explains(&*payload) => {
            return Err(served.expect_err("only an exception stops the work"));
        }
        Err(panic) => std::panic::resume_unwind(panic),
    };
    match outcome {
        Ok(value) => warn(python, &diagnostics).map(|()| value),
        Err(Reported) => Err(exception(python, diagnostics)),
    }
}

/// Returns when the work has ended, and its [`Caller`] with it.
fn serve(inbox: Receiver<Errand>, interrupt: &Interrupt) -> PyResult<()> {
    loop {
        match inbox.recv_timeout(PATIENCE) {
            Ok(errand) => Python::attach(|python| errand(python, interrupt))?,
            Err(RecvTimeoutError::Timeout) => Python::attach(|python| python.check_signals())?,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}

fn messages(python: Python<'_>) -> PyResult<Bound<'_, PyModule>> {
    python.import("claimc._messages")
}

pub(super) fn warn(python: Python, diagnostics: &Diagnostics) -> PyResult<()> {
    if diagnostics.is_empty() {
        return Ok(());
    }
    let list = serde_json::json!(diagnostics.records_with_text()).to_string();
    messages(python)?.call_method1("warn", (list,)).map(drop)
}

/// A `ClaimError`.
pub(super) fn exception(python: Python, diagnostics: impl Into<Diagnostics>) -> PyErr {
    let diagnostics = diagnostics.into();
    let arguments =
        (diagnostics.to_string(), serde_json::json!(diagnostics.records_with_text()).to_string());
    let made = messages(python).and_then(|module| module.call_method1("error", arguments));
    made.map_or_else(|fault| fault, PyErr::from_value)
}
