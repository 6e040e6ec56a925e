//! The reductions and the accuracy metrics, from their formulas.

use itertools::Itertools;

use super::evaluate::Evaluator;
use super::expression::Node;
use super::number::{MOOT, Number};
use super::schema::at;

/// Reduces (weight, value) pairs. One NaN among them makes the result NaN.
pub fn apply(function: &str, terms: Vec<(f64, Number)>, level: f64) -> Option<Number> {
    let values = || terms.iter().map(|&(_, value)| value);
    let slack = values().map(|a| a.slack).reduce(f64::max)?;
    let extreme = |pick| Number { value: values().map(|a| a.value).reduce(pick).unwrap(), slack };
    let mean = |f: &dyn Fn(Number) -> Number| {
        let total: f64 = terms.iter().map(|(weight, _)| weight).sum();
        Number::sum(&terms.iter().map(|&(weight, a)| (weight / total, f(a))).collect_vec())
    };
    let root = |square: Number| square.map(|a| if a < 0.0 { 0.0 } else { a.sqrt() });
    Some(match function {
        _ if slack == f64::INFINITY => MOOT,
        _ if values().any(|a| a.value.is_nan()) => Number::exact(f64::NAN),
        "min" => extreme(f64::min as fn(f64, f64) -> f64),
        "max" | "occurs" => extreme(f64::max),
        "integral" => Number::sum(&terms),
        "mean" | "fraction" => mean(&|a| a),
        "rms" => root(mean(&|a| a.map(|a| a * a))),
        "std" => {
            let centre = mean(&|a| a);
            root(mean(&|a| a.zip(centre, |a, centre| (a - centre).powi(2))))
        }
        "quantile" => quantile(terms, level, slack),
        _ => unreachable!("there is no `{function}`"),
    })
}

/// Akinshin's weighted form of NumPy's linear rule: the mean of the values whose cumulated weights
/// fall in a window of width 1 / n, with n Kish's effective number of values.
fn quantile(mut terms: Vec<(f64, Number)>, level: f64, slack: f64) -> Number {
    terms.sort_by(|a, b| a.1.value.total_cmp(&b.1.value));
    let spread = terms[terms.len() - 1].1.value - terms[0].1.value;
    if !spread.is_finite() {
        return MOOT;
    }
    let total: f64 = terms.iter().map(|(weight, _)| weight).sum();
    let n = 1.0 / terms.iter().map(|(weight, _)| (weight / total).powi(2)).sum::<f64>();
    let share_below = |cumulated: f64| (cumulated / total * n - (n - 1.0) * level).clamp(0.0, 1.0);
    let (least, mut cumulated, mut rise) = (terms[0].1.value, 0.0, 0.0);
    for (weight, term) in &terms {
        rise += (share_below(cumulated + weight) - share_below(cumulated)) * (term.value - least);
        cumulated += weight;
    }
    let n = terms.len();
    Number { value: least + rise, slack }.rounded().rounded_at(spread * (n * n.min(64)) as f64)
}

/// Minus the schema's error metric, under the schema's weight but not the cells' sizes.
pub fn accuracy(evaluator: Evaluator) -> f64 {
    let schema = evaluator.schema;
    // For each field and frame, the weight, prediction and reference of each cell.
    let frames = |field: usize| {
        let grid = evaluator.evaluate(&Node::Field(field), false).unwrap();
        // A field that has only some of the weight's axes takes its sum along the others.
        let (lacking, mask) = (&schema.weight - &grid.axes, schema.mask_over(&schema.weight));
        let weight = |p: [usize; 4]| {
            let along = ndarray::indices(schema.shape(&lacking)).into_iter();
            let along = along.map(|(a, b, c, d)| [p[0] + a, p[1] + b, p[2] + c, p[3] + d]);
            let counted = along.filter(|&q| mask.as_ref().is_none_or(|mask| at(mask, q)));
            match schema.weight.is_disjoint(&grid.axes) {
                true => 1.0,
                false => counted.map(|q| schema.weight_at(q)).sum(),
            }
        };
        let cells = evaluator.behind(&grid, &grid.axes, [0; 4]);
        let usual = cells.iter().map(|&(point, _)| weight(point)).sum::<f64>() / cells.len() as f64;
        let cells = cells.into_iter().map(|(point, own)| {
            let frame = schema.time().map(|time| point[time]);
            (frame, (weight(point) / usual, own.value, at(&evaluator.reference[field], point)))
        });
        cells
            .into_group_map()
            .into_iter()
            .sorted_by_key(|(frame, _)| *frame)
            .map(|(_, pairs)| pairs)
            .collect_vec()
    };
    let fields = schema.fields.iter().positions(|field| !field.is_input).map(frames).collect_vec();
    let mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
    let error = |pairs: &Vec<(f64, f64, f64)>| {
        let total: f64 = pairs.iter().map(|(weight, ..)| weight).sum();
        let over = |f: &dyn Fn(f64, f64) -> f64| {
            pairs.iter().map(|&(w, a, r)| w * f(a, r)).sum::<f64>() / total
        };
        let (n, centre) = (pairs.len() as f64, over(&|_, r| r));
        let scale = match schema.metric {
            "vrmse" if n == 1.0 => f64::NAN,
            "vrmse" => over(&|_, r| (r - centre).powi(2)) * n / (n - 1.0) + 1e-7,
            _ => over(&|_, r| r * r),
        };
        (over(&|a, r| (a - r).powi(2)) / scale).sqrt()
    };
    match schema.metric {
        "relative_l2" => -error(&fields.concat().concat()),
        _ => -mean(fields.iter().map(|frames| mean(frames.iter().map(error).collect())).collect()),
    }
}
