//! The two output streams. Colour and progress appear only on a terminal, and obey NO_COLOR.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anstream::{AutoStream, ColorChoice};
use common::diagnostic::{Diagnostic, Diagnostics, Reported, printable, steers_terminal};
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;

use crate::results::text::BOLD;
use crate::run::Progress;

pub(crate) struct Terminal {
    progress: ProgressBar,
}

impl Terminal {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} samples, {eta} left");
        Self { progress: ProgressBar::new(0).with_style(style.expect("the template is valid")) }
    }

    /// Prints a result. A reader that has gone away, as `head` does, is no fault.
    pub fn print(&self, text: &str, diagnostics: &mut Diagnostics) -> Result<(), Reported> {
        self.tell(diagnostics);
        let mut out = anstream::stdout().lock();
        match out.write_all(inert(text).as_bytes()).and_then(|()| out.flush()) {
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
                let fault = Diagnostic::cannot_write(Path::new("to standard output"), cause);
                Err(diagnostics.report(fault))
            }
            _ => Ok(()),
        }
    }
}

/// Spells out what a terminal would act on, other than our own bold. The spelling is JSON's, which
/// leaves some such characters raw, so a JSON result keeps its meaning.
fn inert(text: &str) -> String {
    let spell_out = |text: &str| {
        let mut spelt = String::with_capacity(text.len());
        for c in text.chars() {
            match steers_terminal(c) {
                true => spelt += &format!("\\u{:04x}", u32::from(c)),
                false => spelt.push(c),
            }
        }
        spelt
    };
    let (on, off) = (format!("{BOLD}"), format!("{BOLD:#}"));
    text.split(&on).map(|part| part.split(&off).map(spell_out).join(&off)).join(&on)
}

impl Progress for Terminal {
    fn tell(&self, diagnostics: &mut Diagnostics) {
        self.progress.finish_and_clear();
        if !diagnostics.is_empty() {
            let colour = AutoStream::choice(&std::io::stderr()) != ColorChoice::Never;
            let _ = writeln!(anstream::stderr(), "{}", std::mem::take(diagnostics).render(colour));
        }
    }

    fn say(&self, text: &str) {
        self.progress.finish_and_clear();
        let _ = writeln!(std::io::stderr(), "{}", printable(text));
    }

    fn start(&self, what: &str, samples: usize) {
        if samples > 0 {
            self.progress.set_length(samples as u64);
            self.progress.set_message(printable(what));
            self.progress.reset();
        }
    }

    fn advance(&self, samples: usize) {
        self.progress.inc(samples as u64);
    }
}
