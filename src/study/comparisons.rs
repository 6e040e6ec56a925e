//! How a study's methods are to be compared: its leaderboards, contrasts and analyses.

use common::diagnostic::{Diagnostic, Diagnostics, Reported};
use itertools::Itertools;

use super::analysis::Analysis;
use super::board::{Board, BoardResolver};
use super::file::{ContrastEntry, SpannedText};
use super::spanned::Spanned;

pub(crate) struct Comparisons {
    pub boards: Vec<Board>,
    pub contrasts: Vec<Contrast>,
    pub analysis: Analysis,
}

/// The lead of one method over another, on a leaderboard's support.
#[derive(Clone)]
pub(crate) struct Contrast {
    pub methods: [usize; 2],
    pub leaderboard: String,
    pub q_band: f64,
    pub least_s: f64,
}

impl Comparisons {
    pub(super) fn resolve(
        study: &BoardResolver,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Reported> {
        // With an object or a method at fault, its name would look unknown too.
        diagnostics.gate()?;
        let (file, boards) = (study.file, study.resolve(diagnostics));
        diagnostics.gate()?;
        let contrast = |entry| diagnostics.keep(contrast(entry, study, &boards));
        let contrasts = file.contrasts.iter().flat_map(contrast).collect_vec();
        diagnostics.gate()?;
        let pair = |at: &usize| (contrasts[*at].methods, &contrasts[*at].leaderboard);
        if let Some(again) = (0..contrasts.len()).duplicates_by(pair).next() {
            let fault = Diagnostic::error("listed-twice", "this contrast is listed twice");
            let fault = fault.at(&file.span(&file.contrasts[again]), "again here");
            return Err(diagnostics.report(fault.help("remove one of them")));
        }
        Ok(Self { boards, contrasts, analysis: file.analysis.clone() })
    }
}

fn contrast(
    entry: &Spanned<ContrastEntry>,
    BoardResolver { file, methods, .. }: &BoardResolver,
    boards: &[Board],
) -> Result<Contrast, Diagnostic> {
    let fault = |title: &str| Diagnostic::error("contrast", title).at(&file.span(entry), "");
    let find = |name: &SpannedText, kind: &str, known: Vec<&str>| {
        let found = known.iter().position(|known| known == name.get_ref());
        found.ok_or_else(|| file.unknown_name(name, kind, &known))
    };
    let entry = entry.get_ref();
    let method = |name| find(name, "method", methods.iter().map(|method| &*method.name).collect());
    let pair: Vec<_> = entry.methods.iter().map(method).try_collect()?;
    let pair = <[usize; 2]>::try_from(pair).ok().filter(|[a, b]| a != b).ok_or_else(|| {
        fault("a contrast takes two different methods").help("write `methods = [\"A\", \"B\"]`")
    })?;
    let board = |name| find(name, "leaderboard", boards.iter().map(|board| &*board.name).collect());
    let named = entry.leaderboard.as_ref().map(board).transpose()?;
    let candidates = named.map_or(boards, |index| &boards[index..=index]).iter();
    let fitting =
        candidates.filter(|board| pair.iter().all(|method| board.methods.contains(method)));
    let board = fitting.exactly_one().map_err(|mut found| match found.next() {
        None => fault("this contrast has no leaderboard that ranks both its methods")
            .help("declare a `[[leaderboard]]` whose `methods` has both, and name that"),
        Some(board) => fault("several leaderboards rank both these methods")
            .help(format!("name one, as in `leaderboard = \"{}\"`", board.name)),
    })?;
    Ok(Contrast {
        methods: pair,
        leaderboard: board.name.clone(),
        q_band: entry.q_band.unwrap_or(file.analysis.q_band).0,
        least_s: entry.least_s.unwrap_or(file.analysis.least_s).0,
    })
}
