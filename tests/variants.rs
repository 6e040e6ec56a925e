//! Each variant of `robustness` has the winners that `run` gives a study which is edited likewise.

use itertools::Itertools;
use ndarray::Array2;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::Value;

use crate::support::Lab;

const SAMPLES: usize = 320;
const PRIMARY: &str = "conformal(95%)";
const SCALED: &str = "conformal(95%, scale = doubt)";
const SELECTION: &str = "selection(fdr = 20%)";

/// Each has its cost, and for each seed the size of its usual error and of a rare one.
const METHODS: [(&str, u32, [[f64; 2]; 2]); 4] = [
    ("spiky", 1, [[0.02, 0.9], [0.02, 0.9]]),
    ("steady", 2, [[0.2, 0.2], [0.2, 0.2]]),
    ("fickle", 3, [[0.05, 0.05], [0.5, 0.5]]),
    ("dear", 4, [[0.16, 0.3], [0.16, 0.3]]),
];

/// What a variant changes, in the study's own terms.
#[derive(Clone)]
struct Edits {
    families: Vec<usize>,
    methods: Vec<usize>,
    seeds: &'static str,
    evidence: String,
}

impl Edits {
    fn none() -> Self {
        let evidence = [PRIMARY, SCALED, SELECTION].join(", ");
        Self { families: vec![0, 1], methods: vec![0, 1, 2, 3], seeds: "0, 1", evidence }
    }

    /// None for those that no study can state.
    fn of(variant: &str) -> Option<Self> {
        let mut edits = Self::none();
        let without = variant.strip_prefix("without ").unwrap_or_default();
        edits.families.retain(|family| format!("f{family}") != without);
        edits.methods.retain(|&method| METHODS[method].0 != without);
        match variant {
            "seed position 1" => edits.seeds = "0",
            "seed position 2" => edits.seeds = "1",
            "train ≤ 2" => edits.methods = vec![0, 1],
            "level 90%" => edits.evidence = "conformal(90%)".into(),
            "confidence 90%" => edits.evidence = "conformal(95%, confidence = 90%)".into(),
            SCALED | SELECTION => edits.evidence = variant.into(),
            _ if without.is_empty() => return None,
            _ => {}
        }
        Some(edits)
    }

    fn write(&self, lab: &Lab) {
        let mut claims = String::new();
        let mut study = "contracts = ['all.claim']\n\
                         bootstrap = { draws = 300, resample = 'groups' }\n"
            .to_owned();
        for family in &self.families {
            claims += &format!(
                "schema f{family} {{\n axis x = cells(0, 2, 2)\n \
                 field u(x) stored \"u[sample, x]\"\n accuracy relative_l2\n}}\n\
                 claim positive {{\n object f{family}\n assume \"Alike.\"\n \
                 let doubt = u[x = 1.5]\n coordinate u[x = 0.5]\n focal [0, inf)\n \
                 stratum by regime\n evidence {}\n}}\n",
                self.evidence
            );
            study += &format!(
                "[[object]]\nname = 'f{family}'\nreference = 'f{family}.h5'\nsamples = 'all.csv'\n"
            );
        }
        for (name, cost, _) in self.methods.iter().map(|&method| METHODS[method]) {
            study += &format!(
                "[[method]]\nname = '{name}'\nseeds = [{}]\nbudget = {{ train = {cost} }}\n\
                 artifacts = '{name}/{{object}}.{{seed}}.h5'\n",
                self.seeds
            );
        }
        lab.write("all.claim", claims).write("study.toml", study);
    }
}

/// The first cell is the claim's. In the second, a method says how large its error may be.
fn data() -> Lab {
    let (lab, mut random) = (Lab::new(), ChaCha8Rng::seed_from_u64(5));
    let mut even = || 2.0 * f64::from(random.next_u32()) / f64::from(u32::MAX) - 1.0;
    for family in 0..2 {
        let truth = Array2::from_shape_fn((SAMPLES, 2), |(_, cell)| [0.6 + even(), 1.0][cell]);
        lab.dataset(&format!("f{family}.h5"), "u", &truth);
        for ((name, _, sizes), seed) in METHODS.into_iter().cartesian_product(0..2) {
            let mut predicted = truth.clone();
            for (at, mut row) in predicted.rows_mut().into_iter().enumerate() {
                let is_rare = at % 28 < 2 && family == 0;
                let size = sizes[seed][usize::from(is_rare)] * [1.0, 2.0][at % 2];
                (row[0], row[1]) = (row[0] + size * even().signum() + 0.01 * even(), size);
            }
            lab.dataset(&format!("{name}/f{family}.{seed}.h5"), "u", &predicted);
        }
    }
    let role = |at| if at < 112 { "calibration" } else { "evaluation" };
    let rows: String = (0..SAMPLES).map(|at| format!("{at},{},r{}\n", role(at), at % 2)).collect();
    lab.write("all.csv", format!("sample,role,regime\n{rows}"));
    lab
}

fn picks(ranking: &Value) -> String {
    ["q_winners", "s_winners", "comparison"].map(|key| ranking[key].to_string()).join(" ")
}

#[test]
fn a_variant_is_the_study_edited_by_hand() {
    let lab = data();
    Edits::none().write(&lab);
    let output = lab.claimc(&["analyze", "study.toml", "--out", "tried", "--only", "robustness"]);
    assert_eq!(output.status, 0, "{}", output.stderr);
    let tested = &lab.json("tried/robustness.json")["leaderboards"][0];

    let (mut compared, mut changing) = (0, vec![]);
    for variant in tested["variants"].as_array().unwrap() {
        let Some(edits) = Edits::of(variant["variant"].as_str().unwrap()) else { continue };
        edits.write(&lab);
        lab.run();
        let edited = &lab.json("out/leaderboard.json")["leaderboards"][0];
        assert_eq!(picks(variant), picks(edited), "{}", variant["variant"]);
        compared += 1;
        if variant["s_winners"] != tested["s_winners"] {
            changing.push(variant["factor"].as_str().unwrap());
        }
    }
    assert_eq!(compared, 13);
    // Or a variant that changed nothing would pass as well.
    changing.dedup();
    assert_eq!(changing, ["level", "construction", "seed", "family", "method", "budget"]);
}
