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

/// Each value stands at the middle of its weight, the least at level 0 and the greatest at 1.
/// With equal weights that is NumPy's linear rule.
fn quantile(mut terms: Vec<(f64, Number)>, level: f64, slack: f64) -> Number {
    terms.sort_by(|a, b| a.1.value.total_cmp(&b.1.value).then(a.0.total_cmp(&b.0)));
    let (n, value) = (terms.len(), |i: usize| terms[i].1.value);
    let mut places = vec![0.0];
    for i in 1..n {
        places.push(places[i - 1] + (terms[i - 1].0 + terms[i].0) / 2.0);
    }
    let wanted = level * places[n - 1];
    let low = places.iter().rposition(|&place| place <= wanted).unwrap();
    let high = (low + 1).min(n - 1);
    // Which of two nearly equal values comes first matters if their weights differ.
    let may_swap = |i: usize| {
        let tied = value(i) - value(i - 1) <= 2.0 * slack && (slack > 0.0 || value(i) == 0.0);
        tied && (terms[i].0 / terms[i - 1].0 - 1.0).abs() > 1e-12
    };
    let spread = value(n - 1) - value(0);
    if !spread.is_finite() || (1..n).any(may_swap) {
        return MOOT;
    }
    let share =
        if low == high { 0.0 } else { (wanted - places[low]) / (places[high] - places[low]) };
    let between = value(low) + share * (value(high) - value(low));
    Number { value: between, slack }.rounded().rounded_at(spread * (n * n.min(64)) as f64)
}

/// Minus the schema's error metric, in which every cell that counts weighs the same.
pub fn accuracy(evaluator: Evaluator) -> f64 {
    let schema = evaluator.schema;
    // For each field and frame, the (prediction, reference) pairs.
    let frames = |field: usize| {
        let grid = evaluator.evaluate(&Node::Field(field), false).unwrap();
        let cells = evaluator.behind(&grid, &grid.axes, [0; 4]).into_iter().map(|(point, own)| {
            let frame = schema.time().map(|time| point[time]);
            (frame, (own.value, at(&evaluator.reference[field], point)))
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
    let error = |pairs: &Vec<(f64, f64)>| {
        let over =
            |f: &dyn Fn(f64, f64) -> f64| mean(pairs.iter().map(|&(a, r)| f(a, r)).collect());
        let (n, centre) = (pairs.len() as f64, over(&|_, r| r));
        let scale = match schema.metric {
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
