//! `leaderboard.json`. Each key is spelt out, so that renaming a field in the code breaks nobody.

use lang::contract::Object;
use serde_json::{Map, Value, json};

use super::FORMAT;
use super::contracts::each_contract;
use super::contrasts::{contrast_json, tally_json};
use crate::evidence::Verdict;
use crate::protocol::Registration;
use crate::ranking::{Entry, Leaderboard, Standing};
use crate::study::{Bootstrap, Budget};

pub(crate) fn leaderboard_json(
    leaderboards: &[Leaderboard],
    objects: &[&Object],
    bootstrap: Bootstrap,
    registration: &Registration,
) -> Value {
    let leaderboard = |board: &Leaderboard| {
        json!({
            "name": board.name,
            "accuracy": board.metric.name(),
            "objects": board.objects,
            "claims": board.claims,
            "record": board.is_record,
            "methods": board.entries.iter().map(entry).collect::<Value>(),
            "q_winners": board.q_winners(),
            "s_winners": board.s_winners(),
            "s_winners_recalibrated": board.s_winners_recalibrated(),
            "comparison": board.comparison,
            "contrasts": board.contrasts.iter().map(contrast_json).collect::<Value>(),
            "evidence": board.evidence.iter().map(ToString::to_string).collect::<Value>(),
        })
    };
    let mut skipped = vec![];
    for (object, contract) in each_contract(objects) {
        if let Some(reason) = &contract.not_applicable {
            skipped
                .push(json!({ "object": object.name, "claim": contract.claim, "reason": reason }));
        }
    }
    let boards = |is_secondary: bool| -> Value {
        let own = leaderboards.iter().filter(|board| board.is_secondary == is_secondary);
        own.map(leaderboard).collect()
    };
    json!({
        "format": FORMAT,
        "registration": registration,
        "leaderboards": boards(false),
        "secondary_leaderboards": boards(true),
        "tally": tally_json(leaderboards),
        "not_applicable": skipped,
        "bootstrap": { "draws": bootstrap.draws, "seed": bootstrap.seed, "resample": bootstrap.resample },
    })
}

fn entry(entry: &Entry) -> Value {
    let tally = &entry.tally;
    let verdicts: Map<_, _> = Verdict::ALL
        .into_iter()
        .map(|verdict| (verdict.to_string(), tally.count(verdict).into()))
        .collect();
    let costs = Budget::PARTS.into_iter().zip(entry.budget.costs());
    let budget: Map<_, _> = costs.map(|(part, cost)| (part.to_owned(), json!(cost))).collect();
    json!({
        "method": entry.method,
        "secondary": entry.is_secondary,
        "budget": budget,
        "q": entry.q.as_ref().ok().map(standing),
        "q_reason": entry.q.as_ref().err(),
        "s": standing(&entry.s),
        "s_recalibrated": standing(&entry.s_recalibrated),
        "verdicts": verdicts,
        "coverage": tally.covered.rate(),
        "correct_rate": tally.rate(tally.correct),
        "wrong_direction_rate": tally.rate(tally.wrong_direction),
        "invalid_rate": tally.rate(tally.count(Verdict::Invalid)),
        "median_width": tally.median_width,
        "native_gain": entry.gain.map(|gain| {
            json!({ "value": gain.value, "lower": gain.lower, "upper": gain.upper })
        }),
        "joint_coverage": tally.jointly_covered.rate(),
        "selection": tally.false_discoveries.map(|share| {
            json!({ "supported_groups": share.of, "wrong_groups": share.count })
        }),
    })
}

fn standing(standing: &Standing) -> Value {
    json!({
        "value": standing.value,
        "lower": standing.lower,
        "upper": standing.upper,
        "rank": standing.rank,
        "degenerate": standing.degenerate,
    })
}
