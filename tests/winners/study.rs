//! Studies of one number, in which a test gives every truth and every error.

use itertools::Itertools;
use ndarray::Array1;
use serde_json::Value;

use crate::support::Lab;

/// The samples of an object are its calibration groups and then its evaluation groups.
pub struct Object {
    /// As `family.lineage`.
    pub name: String,
    pub truths: Vec<f64>,
    /// By method, seed and sample.
    pub errors: Vec<Vec<Vec<f64>>>,
}

pub struct Study {
    pub objects: Vec<Object>,
    pub calibration: usize,
    /// The clauses of each claim, beside its object and coordinate.
    pub claims: Vec<&'static str>,
    /// The keys of `[bootstrap]`.
    pub bootstrap: String,
    /// How many samples in a row form a group.
    pub group_size: usize,
    /// Whether each method also gives an interval, which is wider where its estimate is larger.
    pub has_intervals: bool,
    /// Whether the study file lists its objects and methods from the last to the first.
    pub is_reversed: bool,
    /// Each sample's input `x`, or none.
    pub inputs: Vec<f64>,
    /// The first group that is shifted.
    pub first_shifted: Option<usize>,
    /// Whether the samples are days in a row.
    pub is_dated: bool,
}

const CLAIM: &str = "focal [-1, 1]\nevidence conformal(95%)";

impl Study {
    pub fn new(calibration: usize, objects: Vec<Object>) -> Self {
        let bootstrap = "draws = 1000".to_owned();
        Self {
            objects,
            calibration,
            claims: vec![CLAIM],
            bootstrap,
            group_size: 1,
            has_intervals: false,
            is_reversed: false,
            inputs: vec![],
            first_shifted: None,
            is_dated: false,
        }
    }

    /// Its first leaderboard, and the printed summary.
    pub fn run(&self) -> (Value, String) {
        let lab = self.write();
        let summary = lab.run().stdout;
        (lab.json("out/leaderboard.json")["leaderboards"][0].clone(), summary)
    }

    /// The methods are m0, m1 and so on. The column `half` tells odd groups from even ones.
    pub fn write(&self) -> Lab {
        let lab = Lab::new();
        let (mut tables, shifted) =
            (vec![], self.first_shifted.map_or("", |_| "shifted = { far = true }"));
        for object in &self.objects {
            let name = &object.name;
            self.write_data(&lab, object);
            tables.push(format!(
                "[[object]]\nname = '{name}'\nreference = '{name}.h5'\nsamples = '{name}.csv'\n{shifted}\n"
            ));
        }
        for (method, seeds) in self.objects[0].errors.iter().enumerate() {
            let ends =
                ["lower", "upper"].map(|end| format!("{end} = {{ g = '{end}{method}[sample]' }}"));
            let interval = if self.has_intervals {
                format!("interval = {{ {} }}\n", ends.join(", "))
            } else {
                String::new()
            };
            tables.push(format!(
                "[[method]]\nname = 'm{method}'\nseeds = {:?}\nartifacts = '{{object}}-{{seed}}.h5'\n\
                 stored = {{ g = 'm{method}[sample]' }}\n{interval}",
                (0..seeds.len()).collect_vec()
            ));
        }
        if self.is_reversed {
            tables.reverse();
        }
        let (bootstrap, tables) = (&self.bootstrap, tables.concat());
        lab.write(
            "study.toml",
            format!("contracts = ['s.claim']\naccept = ['identical-to-reference']\n[bootstrap]\n{bootstrap}\n{tables}"),
        );
        lab.write("s.claim", self.contracts());
        lab
    }

    fn write_data(&self, lab: &Lab, Object { name, truths, errors }: &Object) {
        let row = |sample: usize| {
            let group = sample / self.group_size;
            let role = if group < self.calibration { "calibration" } else { "evaluation" };
            let x = self.inputs.get(sample).unwrap_or(&0.0);
            let far = self.first_shifted.is_some_and(|first| group >= first);
            let date = format!(
                "{}-{:02}-{:02}",
                2000 + sample / 360,
                sample / 30 % 12 + 1,
                sample % 30 + 1
            );
            let id = if self.is_dated { date } else { sample.to_string() };
            format!("{id},{role},{},{group},{x},{far}\n", group % 2)
        };
        let rows = (0..truths.len()).map(row).join("");
        lab.write(&format!("{name}.csv"), format!("sample,role,half,group,x,far\n{rows}"));
        let truths = Array1::from(truths.clone());
        lab.dataset(&format!("{name}.h5"), "g", &truths);
        let seeds =
            (0..errors.iter().map(Vec::len).max().unwrap()).map(|seed| format!("{name}-{seed}.h5"));
        for file in seeds.chain([format!("{name}.h5")]).filter(|_| self.is_dated) {
            let attributes = [("units", "days since 2000-01-01"), ("calendar", "360_day")];
            lab.coordinate(&file, "time", (0..truths.len()).map(|day| day as f64), &attributes);
        }
        for (method, seeds) in errors.iter().enumerate() {
            for (seed, errors) in seeds.iter().enumerate() {
                let estimates = Array1::from(errors.clone()) + &truths;
                lab.dataset(&format!("{name}-{seed}.h5"), &format!("m{method}"), &estimates);
                for (end, sign) in
                    [("lower", -1.0), ("upper", 1.0)].into_iter().filter(|_| self.has_intervals)
                {
                    let ends = estimates.mapv(|estimate| estimate + sign * 0.02 * estimate.abs());
                    lab.dataset(&format!("{name}-{seed}.h5"), &format!("{end}{method}"), &ends);
                }
            }
        }
    }

    fn contracts(&self) -> String {
        let mut text = String::new();
        let names = self.objects.iter().map(|object| object.name.split_once('.').unwrap());
        for (family, lineages) in &names.chunk_by(|&(family, _)| family) {
            let lineages = lineages.map(|(_, lineage)| format!("lineage {lineage}\n")).join("");
            let slot = if self.is_dated { "date" } else { "sample" };
            text += &format!(
                "schema {family} {{\nfield g stored \"g[{slot}]\"\ninput x from table \"x\"\naccuracy relative_l2\n{lineages}}}\n"
            );
            for (index, clauses) in self.claims.iter().enumerate() {
                text += &format!(
                    "claim c{index} {{\nobject {family}\nassume \"A test.\"\ncoordinate g\n{clauses}\n}}\n"
                );
            }
        }
        text
    }
}
