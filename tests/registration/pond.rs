//! A study with all that a seal must carry: uneven points, a mask, a pilot and strata.
//!
//! Sample i is i metres deep wherever there is water, so its mean depth is i.

use ndarray::{Array1, Array2, array};

use crate::support::{Lab, Output};

pub const SCHEMA: &str = r#"
schema pond {
  axis x = points("x"): m
  map land(x) stored "land[x]"
  field h(x): m stored "h[sample, x]"
  mask drop land > 0
  accuracy relative_l2
}
"#;

pub const CLAIMS: &str = r#"
claim deep {
  "The pond is deeper than most."
  object     pond
  assume     "Ponds are exchangeable."
  coordinate mean(h)
  focal      [pilot(50%) + 12 m, inf)
  gap        0.5 m
  stratum    by season
  evidence   conformal(75%)
}

claim shore {
  object     pond
  assume     "Ponds are exchangeable."
  coordinate max(h[x in [0 m, 1 m]])
  focal      [0 m, 13.2 m]
  evidence   conformal(75%)
}
"#;

pub const OBJECT: &str = r#"
contracts = ["schema.claim", "claims.claim"]

[[object]]
name = "pond"
reference = "reference.h5"
samples = "samples.csv"
"#;

pub const NEAR: &str = "\n[[method]]\nname = \"near\"\nartifacts = \"near.h5\"\n";
pub const FAR: &str =
    "\n[[method]]\nname = \"far\"\nseeds = [1, 2]\nartifacts = \"far{seed}.h5\"\n";
pub const BOOTSTRAP: &str = "\n[bootstrap]\ndraws = 100\n";

pub const SAMPLES: usize = 18;

/// Three validation samples, whose median is 1; then eight to calibrate, and seven to evaluate.
pub fn role(sample: usize) -> &'static str {
    match sample {
        0..3 => "validation",
        3..11 => "calibration",
        _ => "evaluation",
    }
}

pub fn table() -> String {
    let row = |at: usize| format!("{at},{},{}\n", role(at), ["wet", "dry"][at % 2]);
    "sample,role,season\n".to_owned() + &(0..SAMPLES).map(row).collect::<String>()
}

/// The third point is land.
pub fn depths(samples: usize, depth: impl Fn(usize) -> f64) -> Array2<f64> {
    Array2::from_shape_fn((samples, 4), |(at, x)| if x == 2 { f64::NAN } else { depth(at) })
}

/// `near` is too deep by 1/4 in wet seasons and by 1/2 in dry ones.
pub fn near(sample: usize) -> f64 {
    sample as f64 + [0.25, 0.5][sample % 2]
}

pub trait Pond {
    fn pond() -> Self;
    fn reference(&self, depth: impl Fn(usize) -> f64) -> &Self;
    fn artifact(&self, name: &str, depth: impl Fn(usize) -> f64) -> &Self;
    fn edit(&self, file: &str, from: &str, to: &str) -> &Self;
    fn remove(&self, file: &str) -> &Self;
    /// A command line that must succeed.
    fn ok(&self, line: &str) -> Output;
    /// What a command line says as it refuses its input.
    fn refusal(&self, line: &str) -> String;
    /// Freezes the study, and gives the lock's digest.
    fn freeze(&self) -> String;
}

impl Pond for Lab {
    fn pond() -> Self {
        let lab = Lab::new();
        lab.write("schema.claim", SCHEMA).write("claims.claim", CLAIMS);
        lab.write("study.toml", [OBJECT, NEAR, FAR, BOOTSTRAP].concat());
        lab.write("samples.csv", table()).reference(|at| at as f64).artifact("near.h5", near);
        lab.artifact("far1.h5", |at| at as f64 + 1.0).artifact("far2.h5", |at| at as f64 - 2.0);
        lab
    }

    fn reference(&self, depth: impl Fn(usize) -> f64) -> &Self {
        self.artifact("reference.h5", depth)
            .dataset("reference.h5", "x", &array![0.0, 1.0, 3.0, 4.0])
            .dataset("reference.h5", "land", &Array1::from(vec![0_u8, 0, 1, 0]))
    }

    fn artifact(&self, name: &str, depth: impl Fn(usize) -> f64) -> &Self {
        let _ = std::fs::remove_file(self.path(name));
        self.dataset(name, "h", &depths(SAMPLES, depth))
    }

    fn edit(&self, file: &str, from: &str, to: &str) -> &Self {
        let text = self.read(file);
        assert!(text.contains(from), "{file} has no {from}");
        self.write(file, text.replacen(from, to, 1))
    }

    fn remove(&self, file: &str) -> &Self {
        std::fs::remove_file(self.path(file)).unwrap();
        self
    }

    fn ok(&self, line: &str) -> Output {
        let output = self.claimc(&line.split(' ').collect::<Vec<_>>());
        assert_eq!(output.status, 0, "{line}: {}", output.stderr);
        output
    }

    fn refusal(&self, line: &str) -> String {
        let output = self.claimc(&line.split(' ').collect::<Vec<_>>());
        assert_eq!(output.status, 1, "{line}: {}{}", output.stdout, output.stderr);
        output.stderr
    }

    fn freeze(&self) -> String {
        self.ok("freeze study.toml").stdout.split_whitespace().last().unwrap().to_owned()
    }
}

#[track_caller]
pub fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "expected `{words}` in:\n{text}");
}
