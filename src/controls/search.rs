//! The search for a warp that puts one reference's coordinate in a zone.
//!
//! It takes random steps of growing reach, keeping those that come closer. Once a step overshoots,
//! it narrows down on what lies between. It assumes nothing of the coordinate: each guess is
//! measured.

use common::random::Stream;

use super::synthetic::Warp;
use super::zone::Zone;

/// The most guesses for one case.
pub(super) const GUESSES: usize = 48;

/// A search that has narrowed down this often is at a jump of the coordinate, and sets out anew.
const MOST_NARROWINGS: usize = 14;

#[derive(Clone)]
pub(super) struct Guess {
    pub warp: Warp,
    /// NaN if the warp leaves the coordinate undefined.
    pub truth: f64,
}

pub(super) struct CaseSearch<'a> {
    pub source: usize,
    /// The accepted guess that is closest to the aim.
    pub found: Option<Guess>,
    zone: &'a Zone,
    aim: f64,
    start: Guess,
    /// The closest guess that falls short of the aim, and one that goes beyond it.
    short: Guess,
    beyond: Option<Guess>,
    steps: usize,
    narrowings: usize,
}

impl<'a> CaseSearch<'a> {
    pub fn new(source: usize, truth: f64, zone: &'a Zone, stream: &mut Stream) -> Self {
        let start = Guess { warp: Warp::default(), truth };
        let (aim, short) = (zone.aim(stream.uniform()), start.clone());
        Self { source, found: None, zone, aim, start, short, beyond: None, steps: 0, narrowings: 0 }
    }

    pub fn is_over(&self) -> bool {
        let Some(found) = &self.found else { return false };
        found.truth == self.aim || self.zone.preferred.contains(&found.truth)
    }

    pub fn next_warp(&mut self, fields: usize, stream: &mut Stream) -> Warp {
        let Some(beyond) = &self.beyond else {
            self.steps += 1;
            let reach = 2f64.powi(stream.below(4 + self.steps / 2) as i32 - 2);
            return self.short.warp.nudged(fields, reach, stream);
        };
        self.narrowings += 1;
        // A straight line hits a linear coordinate at once, and halving closes in on any other.
        let line = (self.aim - self.short.truth) / (beyond.truth - self.short.truth);
        let part = if self.narrowings % 2 == 1 && line.is_finite() { line } else { 0.5 };
        self.short.warp.towards(&beyond.warp, part)
    }

    pub fn learn(&mut self, guess: Guess) {
        let is_closer = |other: &Guess| self.miss(&guess).abs() < self.miss(other).abs();
        let is_best =
            self.zone.accepted.contains(&guess.truth) && self.found.as_ref().is_none_or(is_closer);
        let falls_short = self.miss(&guess) * self.miss(&self.short).signum() > 0.0;
        let is_progress = self.beyond.is_some() || is_closer(&self.short);
        if is_best {
            self.found = Some(guess.clone());
        }
        if !falls_short {
            self.beyond = Some(guess);
        } else if is_progress {
            self.short = guess;
        }
        if self.narrowings == MOST_NARROWINGS {
            (self.short, self.beyond, self.narrowings) = (self.start.clone(), None, 0);
        }
    }

    fn miss(&self, guess: &Guess) -> f64 {
        guess.truth - self.aim
    }
}
