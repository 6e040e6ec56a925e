//! Quantiles of (value, weight) pairs. With equal weights both rules are NumPy's default.

/// As xarray's `weighted().quantile` has it.
pub fn quantile(pairs: impl IntoIterator<Item = (f64, f64)>, level: f64) -> f64 {
    let Some(pairs) = sorted(pairs) else { return f64::NAN };
    // The weights are scaled to add up to Kish's effective number of values. Laid end to end, they
    // are averaged over a stretch of length 1.
    let heaviest = pairs.iter().fold(0.0, |most, &(_, weight)| weight.max(most));
    let weights = pairs.iter().map(|(_, weight)| weight / heaviest);
    let total: f64 = weights.clone().sum();
    let scale = total / weights.clone().map(|weight| weight * weight).sum::<f64>();
    let (start, mut reached, mut mean) = (level * (total * scale - 1.0), 0.0, pairs[0].0);
    for (&[(low, _), (high, _)], weight) in pairs.array_windows().zip(weights) {
        reached += weight * scale;
        match start - (reached - 1.0) {
            1.0.. => mean = high,
            share if share > 0.0 && low != high => mean += (high - low) * share,
            _ => {}
        }
    }
    mean
}

/// What a lock of format 1 registered: neighbours stand the mean of their two weights apart.
pub fn quantile_of_format_1(pairs: impl IntoIterator<Item = (f64, f64)>, level: f64) -> f64 {
    let Some(pairs) = sorted(pairs) else { return f64::NAN };
    let distance = |[a, b]: &[(f64, f64); 2]| (a.1 + b.1) / 2.0;
    let mut remaining = level * pairs.array_windows().map(distance).sum::<f64>();
    for pair @ &[(low, _), (high, _)] in pairs.array_windows() {
        if remaining < distance(pair) {
            let between = low + (high - low) * (remaining / distance(pair));
            return if remaining == 0.0 || low == high { low } else { between };
        }
        remaining -= distance(pair);
    }
    pairs[pairs.len() - 1].0
}

/// Those that have a weight. Nothing if there is none, or if one is NaN.
fn sorted(pairs: impl IntoIterator<Item = (f64, f64)>) -> Option<Vec<(f64, f64)>> {
    let mut pairs: Vec<_> = pairs.into_iter().filter(|&(_, weight)| weight != 0.0).collect();
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let has_nan = pairs.iter().any(|(value, weight)| value.is_nan() || weight.is_nan());
    (!pairs.is_empty() && !has_nan).then_some(pairs)
}
