//! Compiles a contract from a string and judges arrays in memory.
//!
//! Run it with `cargo run --example judge_in_memory`.

use claimc::ndarray::{Array2, array};
use claimc::{Arrays, Diagnostics};

const TEXT: &str = r#"
schema channel {
  axis x = cells(0 m, 3 m, 3)
  field h(x): m stored "h[sample, x]"
  accuracy relative_l2
}

claim navigable {
  "The channel is at least 2 m deep all along."
  object     channel
  assume     "New channels are drawn like those used for calibration."
  coordinate min(h)
  focal      [2 m, inf)
  evidence   conformal(95%)
}"#;

fn main() -> Result<(), Diagnostics> {
    let contract = claimc::compile(TEXT)?.get("channel", "navigable")?;

    // Nineteen surveyed channels, which the model makes up to 18 cm too deep.
    let surveyed = Array2::from_elem((19, 3), 2.0);
    let modelled = Array2::from_shape_fn((19, 3), |(sample, _)| 2.0 + sample as f64 / 100.0);
    let [modelled, surveyed] = [&modelled, &surveyed].map(|h| Arrays::new().field("h", h.view()));
    let calibrated = contract.calibrate(&modelled, &surveyed)?;

    let new = array![[3.0, 2.5, 2.8], [2.6, 2.1, 2.4], [2.2, 1.5, 2.0]];
    for judgement in calibrated.judge(&Arrays::new().field("h", new.view()))? {
        println!("{:9} {:.2?}", judgement.verdict, judgement.region);
    }
    Ok(())
}
