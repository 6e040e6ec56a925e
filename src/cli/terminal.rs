//! The two output streams. Colour and progress appear only on a terminal, and obey NO_COLOR.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anstream::{AutoStream, ColorChoice};
use common::diagnostic::{Diagnostic, Diagnostics, printable, steers_terminal};
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;

use crate::commands::Progress;

pub struct Terminal {
    progress: ProgressBar,
}

impl Default for Terminal {
    fn default() -> Self {
        let style =
            ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} samples, {eta} left");
        Self { progress: ProgressBar::new(0).with_style(style.expect("the template is valid")) }
    }
}

impl Terminal {
    /// Prints a result, and tells whether it could. A reader that has gone away, as `head` does, is
    /// no fault.
    pub(super) fn print(&self, text: &str) -> bool {
        let mut out = anstream::stdout().lock();
        match out.write_all(inert(text).as_bytes()).and_then(|()| out.flush()) {
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
                let fault = Diagnostic::cannot_write(Path::new("to standard output"), cause);
                self.show(fault.into());
                false
            }
            _ => true,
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
    let bold = anstyle::Style::new().bold();
    let (on, off) = (format!("{bold}"), format!("{bold:#}"));
    text.split(&on).map(|part| part.split(&off).map(spell_out).join(&off)).join(&on)
}

impl Progress for Terminal {
    fn show(&self, diagnostics: Diagnostics) {
        self.progress.finish_and_clear();
        if !diagnostics.is_empty() {
            let colour = AutoStream::choice(&std::io::stderr()) != ColorChoice::Never;
            let _ = writeln!(anstream::stderr(), "{}", diagnostics.render(colour));
        }
    }

    fn say(&self, text: &str) {
        self.progress.finish_and_clear();
        let _ = writeln!(std::io::stderr(), "{}", printable(text));
    }

    fn start(&self, task: &str, samples: usize) {
        if samples > 0 {
            self.progress.set_length(samples as u64);
            self.progress.set_message(printable(task));
            self.progress.reset();
        }
    }

    fn advance(&self, samples: usize) {
        self.progress.inc(samples as u64);
    }
}
