//! The cells of every CSV file. No text that passes through here can become a formula.

use std::borrow::Cow;

use crate::evidence::Sample;
use crate::trial::Trial;

/// A spreadsheet computes a cell that starts with one of these.
const FORMULA_SIGNS: [char; 4] = ['=', '+', '-', '@'];

/// Some spreadsheets start a new cell after these, whatever the file's own separator is.
const SEPARATORS: [char; 4] = [';', '\t', '\n', '\r'];

/// Rows under construction.
pub(crate) struct CsvRows(csv::Writer<Vec<u8>>);

impl CsvRows {
    pub fn new() -> Self {
        Self(csv::Writer::from_writer(vec![]))
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        self.cell(&as_text(text))
    }

    fn cell(&mut self, cell: &str) -> &mut Self {
        self.0.write_field(cell).expect("memory takes any field");
        self
    }

    pub fn number(&mut self, value: Option<f64>) -> &mut Self {
        // Adding 0 turns -0 into 0.
        let mut digits = ryu::Buffer::new();
        self.cell(value.map_or("", |value| digits.format(value + 0.0)))
    }

    pub fn flag(&mut self, flag: Option<bool>) -> &mut Self {
        self.cell(flag.map_or("", |flag| if flag { "true" } else { "false" }))
    }

    pub fn seed(&mut self, seed: Option<u64>) -> &mut Self {
        self.cell(&seed.map_or(String::new(), |seed| seed.to_string()))
    }

    pub fn run(&mut self, trial: &Trial) -> &mut Self {
        self.text(&trial.subject.object.name).text(&trial.contract.claim);
        self.text(&trial.method.name).seed(trial.run.seed)
    }

    pub fn sample(&mut self, trial: &Trial, sample: &Sample) -> &mut Self {
        self.run(trial).text(trial.id(sample))
    }

    pub fn end(&mut self) {
        self.0.write_record(None::<&[u8]>).expect("every row has the same columns");
    }

    pub fn bytes(self) -> Vec<u8> {
        self.0.into_inner().expect("memory takes any row")
    }
}

/// Puts an apostrophe before whatever a spreadsheet would compute. Different texts stay different,
/// so tables can still be joined on them.
fn as_text(text: &str) -> Cow<'_, str> {
    let parts = || text.split_inclusive(SEPARATORS);
    if !text.contains(FORMULA_SIGNS) || !parts().any(is_formula) {
        return text.into();
    }
    parts().flat_map(|part| [if is_formula(part) { "'" } else { "" }, part]).collect()
}

/// `'=x` counts too, or it could not be told from an escaped `=x`.
fn is_formula(text: &str) -> bool {
    let bare = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\'' || c == '"');
    bare.starts_with(FORMULA_SIGNS) && !bare.parse().is_ok_and(f64::is_finite)
}
