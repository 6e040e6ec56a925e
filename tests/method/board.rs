//! Studies of many objects and methods, in which a test sets each q and W directly.
//!
//! Every truth is 1 and calibration is exact. So an estimate g has q = -|g - 1|, and supports the
//! claim `high` if g ≥ 1. An object may have a second claim, `far`, which needs g ≥ 1.25.

use itertools::Itertools;
use ndarray::Array1;

use super::claim;
use crate::support::Lab;

pub struct Object {
    pub name: String,
    /// How many evaluation samples each group has.
    pub groups: Vec<usize>,
    pub metric: &'static str,
    pub has_far: bool,
}

impl Object {
    pub fn new(name: &str, groups: Vec<usize>) -> Self {
        Self { name: name.into(), groups, metric: "relative_l2", has_far: false }
    }

    pub fn singles(name: &str, samples: usize) -> Self {
        Self::new(name, vec![1; samples])
    }

    pub fn family(&self) -> &str {
        self.name.split('.').next().unwrap()
    }
}

/// Positions in the lists of seeds, objects, groups, and samples of a group.
#[derive(Clone, Copy)]
pub struct At {
    pub seed: usize,
    pub object: usize,
    pub group: usize,
    pub sample: usize,
}

pub struct Method {
    pub name: &'static str,
    /// None for a deterministic method.
    pub seeds: Option<usize>,
    pub objects: Option<&'static [&'static str]>,
    pub estimate: Box<dyn Fn(At) -> f64>,
}

impl Method {
    pub fn new(name: &'static str, estimate: impl Fn(At) -> f64 + 'static) -> Self {
        Self { name, seeds: None, objects: None, estimate: Box::new(estimate) }
    }
}

pub struct Board {
    pub objects: Vec<Object>,
    pub methods: Vec<Method>,
}

impl Board {
    pub fn new(objects: Vec<Object>, methods: Vec<Method>) -> Self {
        Self { objects, methods }
    }

    pub fn run_as_in_the_paper(&self) -> Lab {
        let lab = self.write();
        lab.write("study.toml", lab.read("study.toml") + "\n[bootstrap]\ninference = 'paper'\n")
            .run();
        lab
    }

    pub fn run(&self) -> Lab {
        let lab = self.write();
        lab.run();
        lab
    }

    pub fn write(&self) -> Lab {
        let lab = Lab::new();
        let mut study = String::from("contracts = ['s.claim']\n");
        for (index, Object { name, groups, .. }) in self.objects.iter().enumerate() {
            let samples = groups
                .iter()
                .enumerate()
                .flat_map(|(group, &n)| (0..n).map(move |sample| (group, sample)));
            let samples = samples.collect_vec();
            let rows = samples
                .iter()
                .zip(1..)
                .map(|((group, _), id)| format!("{id},evaluation,{group}\n"));
            lab.write(
                &format!("{name}.csv"),
                format!("sample,role,group\n0,calibration,c\n{}", rows.format("")),
            );
            lab.dataset(&format!("{name}.h5"), "g", &Array1::from_elem(samples.len() + 1, 1.0));
            study += &format!(
                "[[object]]\nname = '{name}'\nreference = '{name}.h5'\nsamples = '{name}.csv'\n"
            );
            for method in &self.methods {
                for seed in 0..method.seeds.unwrap_or(1) {
                    let estimate = |&(group, sample): &_| {
                        (method.estimate)(At { seed, object: index, group, sample })
                    };
                    let values: Array1<_> =
                        [1.0].into_iter().chain(samples.iter().map(estimate)).collect();
                    lab.dataset(&format!("{}/{name}/{seed}.h5", method.name), "g", &values);
                }
            }
        }
        for Method { name, seeds, objects, .. } in &self.methods {
            let seed = if seeds.is_some() { "{seed}" } else { "0" };
            study += &format!(
                "[[method]]\nname = '{name}'\nartifacts = '{name}/{{object}}/{seed}.h5'\n"
            );
            study.extend(seeds.map(|n| format!("seeds = {:?}\n", (0..n).collect_vec())));
            study.extend(objects.map(|objects| format!("objects = {objects:?}\n")));
        }
        lab.write("study.toml", study).write("s.claim", self.contracts());
        lab
    }

    fn contracts(&self) -> String {
        let mut text = String::new();
        let clauses =
            |from: f64| format!("coordinate g; focal [{from}, inf); evidence conformal(50%)");
        for (family, objects) in &self.objects.iter().chunk_by(|object| object.family()) {
            let objects = objects.collect_vec();
            let lineages = objects
                .iter()
                .filter_map(|object| Some(format!("lineage {}\n", object.name.split_once('.')?.1)));
            let (lineages, metric) = (lineages.format(""), objects[0].metric);
            text += &format!(
                "schema {family} {{\nfield g stored \"g[sample]\"\naccuracy {metric}\n{lineages}}}\n"
            );
            text += &claim("high", family, &clauses(1.0));
            text.extend(
                objects
                    .iter()
                    .filter(|object| object.has_far)
                    .map(|object| claim("far", &object.name, &clauses(1.25))),
            );
        }
        text
    }
}
