//! Long work runs on threads of its own. The caller's thread lets go of the GIL, and takes it back
//! only to look for Ctrl-C and to run the work's callbacks, such as a warning.

use std::num::NonZeroU16;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use claimc::cli::Terminal;
use claimc::commands::{Log, Outcome, Progress, execute};
use common::ReadError;
use common::diagnostic::{Diagnostic, Diagnostics, sentence};
use common::interrupt::Interrupt;
use pyo3::prelude::*;

/// How long Ctrl-C may go unnoticed.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

type Callback = Box<dyn FnOnce(Python, &Interrupt) -> PyResult<()> + Send>;

/// The work's way back to the thread that called it.
pub(super) struct Caller {
    callbacks: Sender<Callback>,
    /// For its progress bar.
    terminal: Terminal,
}

impl Caller {
    /// If the callback fails, the work stops and its caller gets the exception.
    pub fn ask(&self, callback: impl FnOnce(Python, &Interrupt) -> PyResult<()> + Send + 'static) {
        // Nobody listens any more once the work is being stopped.
        let _ = self.callbacks.send(Box::new(callback));
    }
}

impl Progress for Caller {
    fn show(&self, diagnostics: Diagnostics) {
        // This clears the progress bar.
        self.terminal.show(Diagnostics::default());
        if !diagnostics.is_empty() {
            self.ask(move |python, _| warn(python, &diagnostics));
        }
    }

    fn say(&self, text: &str) {
        let text = text.trim_end().to_owned();
        self.ask(|python, _| messages(python)?.call_method1("log", (text,)).map(drop));
    }

    fn start(&self, task: &str, samples: usize) {
        self.terminal.start(task, samples);
    }

    fn advance(&self, samples: usize) {
        self.terminal.advance(samples);
    }
}

/// Does `work`. Its errors become an exception, and its other diagnostics warnings.
pub(super) fn call<T: Send>(
    python: Python,
    threads: Option<NonZeroU16>,
    work: impl FnOnce(&Caller, &Log) -> Result<T, Diagnostics> + Send,
) -> PyResult<T> {
    let (interrupt, (callbacks, inbox)) = (&Interrupt::default(), mpsc::channel());
    let work = move || {
        let caller = Caller { callbacks, terminal: Terminal::default() };
        execute(&caller, threads, interrupt, |log| work(&caller, log))
    };
    let (served, worked) = python.detach(|| {
        std::thread::scope(|scope| {
            let working = scope.spawn(work);
            let served = serve(inbox, interrupt).inspect_err(|_| interrupt.raise());
            (served, working.join())
        })
    });
    let Outcome { result, diagnostics } = match worked {
        Ok(worked) => served.map(|()| worked)?,
        Err(payload) if Interrupt::explains(&*payload) => {
            return Err(served.expect_err("only an exception stops the work"));
        }
        Err(panic) => std::panic::resume_unwind(panic),
    };
    match result.filter(|_| diagnostics.gate().is_ok()) {
        Some(value) => warn(python, &diagnostics).map(|()| value),
        None => Err(exception(python, diagnostics)),
    }
}

/// Returns when the work has ended, and its [`Caller`] with it.
fn serve(inbox: Receiver<Callback>, interrupt: &Interrupt) -> PyResult<()> {
    loop {
        match inbox.recv_timeout(SIGNAL_INTERVAL) {
            Ok(callback) => Python::attach(|python| callback(python, interrupt))?,
            Err(RecvTimeoutError::Timeout) => Python::attach(|python| python.check_signals())?,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}

fn messages(python: Python<'_>) -> PyResult<Bound<'_, PyModule>> {
    python.import("claimc._messages")
}

fn warn(python: Python, diagnostics: &Diagnostics) -> PyResult<()> {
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

pub(super) fn unsuited(python: Python, error: ReadError) -> PyErr {
    let fault = Diagnostic::error("arrays", "these arrays cannot be used").note(sentence(error));
    exception(python, fault)
}
