//! Evidence standards: what a verdict must be backed by.

use std::fmt;
use std::sync::Arc;

use common::diagnostic::Span;

use super::{Level, Term, Unit, confidence};

/// It prints as its canonical name, which does not depend on how the claim is laid out.
#[derive(Clone, Debug)]
pub struct Standard {
    pub guarantee: Guarantee,
    /// Its regions grow from a method's own spread, and not from its estimate.
    pub is_native: bool,
    pub span: Span,
    /// Where its level or its rate is written.
    pub level_span: Span,
}

#[derive(Clone, Debug)]
pub enum Guarantee {
    /// Regions that cover the truth.
    Conformal(Box<Conformal>),
    /// Few of the supported groups have a truth outside the focal set.
    Selection { fdr: Level },
}

#[derive(Clone, Debug)]
pub struct Conformal {
    pub level: Level,
    /// The chance, over calibration sets, that the coverage reaches the level.
    pub confidence: Option<Level>,
    pub scale: Option<ScoreScale>,
    /// The name under which claims share one radius.
    pub joint: Option<Span>,
}

/// One number per sample, by which its residual is divided.
#[derive(Clone, Debug)]
pub struct ScoreScale {
    pub term: Arc<Term>,
    /// It is the coordinate's unit, if their dimensions agree.
    pub unit: Unit,
    /// Its expression, as `fmt` would put it on one line.
    pub text: String,
}

impl Standard {
    pub fn conformal(&self) -> Option<&Conformal> {
        match &self.guarantee {
            Guarantee::Conformal(conformal) => Some(conformal),
            Guarantee::Selection { .. } => None,
        }
    }

    /// This guarantee for one claim alone, on the native track. Selection has none.
    pub fn native(&self) -> Option<Self> {
        let conformal = Conformal { scale: None, joint: None, ..self.conformal()?.clone() };
        let guarantee = Guarantee::Conformal(Box::new(conformal));
        Some(Self { guarantee, is_native: true, ..self.clone() })
    }

    pub fn fdr(&self) -> Option<&Level> {
        match &self.guarantee {
            Guarantee::Conformal(_) => None,
            Guarantee::Selection { fdr } => Some(fdr),
        }
    }

    pub fn scale(&self) -> Option<&ScoreScale> {
        self.conformal()?.scale.as_ref()
    }

    pub fn joint(&self) -> Option<&str> {
        self.conformal()?.joint.as_ref().map(Span::text)
    }

    /// With fewer calibration groups than this, nothing can be supported.
    pub fn groups_needed(&self) -> usize {
        match &self.guarantee {
            Guarantee::Conformal(conformal) => conformal.groups_needed(),
            // The least p-value is 1 / (n + 1).
            Guarantee::Selection { fdr } => fdr.complement().groups_needed(),
        }
    }

    /// What it guarantees, as a sentence.
    pub fn promise(&self) -> String {
        match &self.guarantee {
            Guarantee::Conformal(conformal) => conformal.promise(),
            Guarantee::Selection { fdr } => format!(
                "On average at most {fdr} of the supported groups have a truth outside the focal \
                 set. The rate is over the supported groups in one batch (a stratum, run and \
                 contract), judged together. It says nothing of one verdict, or of a subset."
            ),
        }
    }
}

impl Conformal {
    /// Which of the groups' scores is the radius, counted from the least. It may exceed their number.
    pub fn rank(&self, groups: usize) -> usize {
        match &self.confidence {
            Some(confidence) => confidence::rank(&self.level, confidence, groups),
            None => self.level.rank(groups),
        }
    }

    pub fn groups_needed(&self) -> usize {
        match &self.confidence {
            Some(confidence) => confidence::groups_needed(&self.level, confidence),
            None => self.level.groups_needed(),
        }
    }

    fn promise(&self) -> String {
        let truths = match &self.joint {
            Some(name) => format!("its truths for all the claims of `{}` at once", name.text()),
            None => "its truths".to_owned(),
        };
        let when = match &self.confidence {
            Some(confidence) => format!("for at least {confidence} of calibration sets"),
            None => "on average over calibration sets".to_owned(),
        };
        let level = &self.level;
        format!("A new group's regions hold {truths} with probability {level} or more, {when}.")
    }
}

impl fmt::Display for Standard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Conformal { level, confidence, scale, joint } = match &self.guarantee {
            Guarantee::Conformal(conformal) => &**conformal,
            Guarantee::Selection { fdr } => return write!(f, "selection(fdr = {fdr})"),
        };
        write!(f, "{}({level}", if self.is_native { "native" } else { "conformal" })?;
        if let Some(confidence) = confidence {
            write!(f, ", confidence = {confidence}")?;
        }
        if let Some(scale) = scale {
            write!(f, ", scale = {}", scale.text)?;
        }
        if let Some(joint) = joint {
            write!(f, ", joint = {}", joint.text())?;
        }
        f.write_str(")")
    }
}
