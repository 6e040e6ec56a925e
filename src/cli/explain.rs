//! `claimc explain`.

use std::fs::File;
use std::io::Write;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use common::diagnostic::{Diagnostic, Diagnostics, Reported};

use super::Terminal;
use super::work::on_threads;
use crate::run::{self, Progress, Question};

#[derive(clap::Args)]
pub(super) struct Explain {
    /// The study.toml
    study: PathBuf,
    /// The object, if several have the claim
    #[arg(long, value_name = "NAME")]
    object: Option<String>,
    /// The claim, if the object has several
    #[arg(long, value_name = "NAME")]
    claim: Option<String>,
    /// The method, if the object has several
    #[arg(long, value_name = "NAME")]
    method: Option<String>,
    /// That method's seed [default: each, in brief]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The sample's id, as in verdicts.csv
    #[arg(long, value_name = "ID")]
    sample: Option<String>,
    /// Also draw the prediction, the reference and the error, in a new file
    #[arg(long, value_name = "FILE.svg", value_parser = svg_file)]
    draw: Option<PathBuf>,
    /// How many threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU16>,
}

fn svg_file(text: &str) -> Result<PathBuf, &'static str> {
    let is_svg = Path::new(text).extension().is_some_and(|own| own.eq_ignore_ascii_case("svg"));
    is_svg.then(|| text.into()).ok_or("the drawing is SVG, so its name must end in `.svg`")
}

impl Explain {
    pub fn execute(
        self,
        terminal: &Terminal,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        if let Some(taken) = self.draw.as_ref().filter(|path| path.symlink_metadata().is_ok()) {
            let fault = Diagnostic::cannot_write(taken, "It exists already, and is left as it is.");
            return Err(diagnostics.report(fault.help("choose another name, or remove the file")));
        }
        let question = Question {
            object: self.object.as_deref(),
            claim: self.claim.as_deref(),
            method: self.method.as_deref(),
            seed: self.seed,
            sample: self.sample.as_deref(),
            with_drawing: self.draw.is_some(),
        };
        let answer = on_threads(self.threads, diagnostics, |diagnostics| {
            run::explain(&self.study, &question, terminal, diagnostics)
        })?;
        if let Some((path, svg)) = self.draw.as_ref().zip(answer.svg) {
            let written = File::create_new(path).and_then(|mut own| own.write_all(svg.as_bytes()));
            diagnostics.keep(written.map_err(|cause| Diagnostic::cannot_write(path, cause)))?;
        }
        terminal.print(&answer.text, diagnostics)?;
        if let Some(path) = &self.draw {
            terminal.say(&format!("\nThe drawing is in {}.", path.display()));
        }
        Ok(())
    }
}
