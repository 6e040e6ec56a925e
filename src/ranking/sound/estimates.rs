//! Each method's mean, and how far a mean or a lead could be off: the t test.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use statrs::function::beta::beta_reg;

use crate::ranking::panel::{Lineage, OutcomePanel};
use crate::ranking::standing::{Endpoint, Lead, Standing, rounding};
use crate::study::Resample;

/// The chance of dropping any of the best methods, and of any interval missing its value.
pub(in crate::ranking) const RISK: f64 = 0.05;

pub(super) const OF_DRAWS: usize = usize::MAX;

/// One endpoint, for some methods.
pub(in crate::ranking) struct Estimates {
    pub endpoint: Endpoint,
    pub resample: Resample,
    /// How many runs each method has.
    pub seeds: Vec<usize>,
    /// Whether each method has seeds at all. One that has none would give the same again.
    pub are_random: Vec<bool>,
    pub lineages: Vec<LineageEstimates>,
}

#[derive(Clone)]
pub(in crate::ranking) struct LineageEstimates {
    /// Its place among all lineages, also where only some are kept.
    pub place: usize,
    pub family: usize,
    /// Its share of the whole.
    pub weight: f64,
    /// How many groups it has, whether or not they are joined into blocks.
    pub groups: usize,
    /// By run.
    pub means: Vec<f64>,
    /// By method and group: the terms whose squares add up to the variance of the method's mean.
    pub residuals: Vec<Vec<f64>>,
    /// For each group, a number for the strata that it lies in. Draws of a bootstrap may follow,
    /// in the cell [`OF_DRAWS`].
    pub cells: Vec<usize>,
    /// The share of the mean that rests on a single evaluation group, and so has no variance to show.
    pub untestable: f64,
}

/// What would tell two methods apart, if the lead that is seen is real.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shortfall {
    Groups(usize),
    Seeds,
    Objects,
}

/// Independent variances, each with its degrees of freedom.
type Variances = Vec<(f64, f64)>;

/// How far a mean or a lead could be off, from each of its sources.
struct Margin {
    groups: f64,
    /// From the choice of families or lineages, which takes in their groups' share.
    objects: f64,
    seeds: f64,
}

impl Estimates {
    /// Plain means over the evaluation groups.
    pub fn of_panel(panel: &OutcomePanel, endpoint: Endpoint, resample: Resample) -> Self {
        let mut estimates = Self {
            endpoint,
            resample,
            seeds: panel.seeds.clone(),
            are_random: vec![false; panel.seeds.len()],
            lineages: vec![],
        };
        for (family, lineages) in panel.families.iter().enumerate() {
            for Lineage { groups, members, values, .. } in lineages {
                let weight = 1.0 / (panel.families.len() * lineages.len()) as f64;
                let mut lineage = estimates.lineage(family, weight, vec![0; *groups]);
                let rows = (0..*groups).collect_vec();
                for (method, run) in estimates.all_runs() {
                    let column =
                        values.iter().skip(2 * run + endpoint as usize).step_by(panel.width());
                    lineage.add(
                        (method, run),
                        panel.seeds[method],
                        1.0,
                        &rows,
                        &column.copied().collect_vec(),
                    );
                }
                (lineage.groups, lineage.untestable) = (*members, f64::from(*groups == 1));
                estimates.lineages.push(lineage);
            }
        }
        estimates
    }

    /// A lineage to which nothing has been added yet.
    pub fn lineage(&self, family: usize, weight: f64, cells: Vec<usize>) -> LineageEstimates {
        let (means, residuals) =
            (vec![0.0; self.seeds.iter().sum()], vec![vec![0.0; cells.len()]; self.seeds.len()]);
        let groups = cells.iter().filter(|&&cell| cell != OF_DRAWS).count();
        LineageEstimates {
            place: self.lineages.len(),
            family,
            weight,
            groups,
            means,
            residuals,
            cells,
            untestable: 0.0,
        }
    }

    /// The same for the lineages in some places, each with a new family and weight.
    pub fn of_part(&self, kept: &[(usize, usize, f64)]) -> Self {
        let lineage = |&(place, family, weight): &(usize, usize, f64)| LineageEstimates {
            family,
            weight,
            ..self.lineages[place].clone()
        };
        let (seeds, are_random) = (self.seeds.clone(), self.are_random.clone());
        Self { lineages: kept.iter().map(lineage).collect(), seeds, are_random, ..*self }
    }

    /// The values and intervals of some methods, with the `winners` marked.
    pub fn standings(&self, methods: &[usize], winners: &[usize]) -> Vec<Standing> {
        let risk = RISK / (2 * methods.len()) as f64;
        let interval = |&it: &usize| (self.value(it), self.half_width(it, None, false, risk));
        let all = Standing::of_all(self.endpoint, &methods.iter().map(interval).collect_vec());
        all.into_iter()
            .zip(methods)
            .map(|(it, method)| Standing { wins: winners.contains(method), ..it })
            .collect()
    }

    pub fn runs(&self, method: usize) -> Range<usize> {
        let first = self.seeds[..method].iter().sum();
        first..first + self.seeds[method]
    }

    /// Each run, after its method.
    pub fn all_runs(&self) -> Vec<(usize, usize)> {
        let methods = self.seeds.iter().enumerate();
        methods.flat_map(|(method, &seeds)| std::iter::repeat_n(method, seeds)).zip(0..).collect()
    }

    fn by_seed(&self, method: usize) -> Vec<f64> {
        let overall = |run: usize| {
            self.lineages.iter().map(|lineage| lineage.weight * lineage.means[run]).sum()
        };
        self.runs(method).map(overall).collect()
    }

    pub fn value(&self, method: usize) -> f64 {
        mean(&self.by_seed(method))
    }

    /// How far one method's value, less any other's, is too high with a chance of at most `risk`.
    /// With `paired`, the two methods' seeds belong together place by place.
    pub fn half_width(&self, method: usize, other: Option<usize>, paired: bool, risk: f64) -> f64 {
        let Margin { groups, objects, seeds } = self.margin(method, other, paired, risk);
        let [least, most] = self.endpoint.range();
        let untestable: f64 =
            self.lineages.iter().map(|lineage| lineage.weight * lineage.untestable).sum();
        let width = groups.max(objects).hypot(seeds)
            + if untestable > 0.0 { untestable * (most - least) } else { 0.0 };
        if width <= rounding(self.value(method), other.map_or(0.0, |other| self.value(other))) {
            0.0
        } else {
            width
        }
    }

    pub fn lead(&self, [a, b]: [usize; 2], paired: bool, risk: f64) -> Lead {
        Lead::around(self.value(a) - self.value(b), self.half_width(a, Some(b), paired, risk))
    }

    /// Whether the first method is ahead of the second by more than chance.
    pub fn leads(&self, [a, b]: [usize; 2], risk: f64) -> bool {
        let [ahead, behind] = [a, b].map(|method| self.value(method));
        ahead > behind
            && ahead - behind - self.half_width(a, Some(b), false, risk) > rounding(ahead, behind)
    }

    /// Nothing if the first method has no lead to show.
    pub fn shortfall(&self, [a, b]: [usize; 2], risk: f64) -> Option<Shortfall> {
        let ([ahead, behind], margin) =
            ([a, b].map(|method| self.value(method)), self.margin(a, Some(b), false, risk));
        let room = ((ahead - behind).powi(2) - margin.seeds.powi(2)).max(0.0).sqrt();
        let groups: usize = self.lineages.iter().map(|lineage| lineage.groups).sum();
        // A margin shrinks with the root of the groups. Where it is narrow enough already, the swap
        // test or a lone group stands in the way, and twice the groups is a guess.
        let factor =
            Some((margin.groups / room).powi(2)).filter(|&factor| factor > 1.0).unwrap_or(2.0);
        (ahead - behind > rounding(ahead, behind)).then(|| match room {
            0.0 => Shortfall::Seeds,
            _ if margin.objects > margin.groups.max(room) => Shortfall::Objects,
            _ => Shortfall::Groups(((factor - 1.0) * groups as f64).ceil() as usize),
        })
    }

    fn margin(&self, method: usize, other: Option<usize>, paired: bool, risk: f64) -> Margin {
        // The squares of a diverged model's errors could overflow, so they are taken in this unit.
        let unit = [method]
            .into_iter()
            .chain(other)
            .map(|method| self.value(method).abs())
            .fold(1.0, f64::max);
        let less_other = |of: &dyn Fn(usize) -> f64| (of(method) - other.map_or(0.0, of)) / unit;
        let within = |lineage: &LineageEstimates| -> Variances {
            let mut cells: BTreeMap<usize, (f64, f64)> = BTreeMap::new();
            for (group, &cell) in lineage.cells.iter().enumerate() {
                let (variance, freedom) = cells.entry(cell).or_insert((0.0, -1.0));
                *variance += (lineage.weight
                    * less_other(&|method| lineage.residuals[method][group]))
                .powi(2);
                *freedom += 1.0;
            }
            cells.into_values().collect()
        };
        let of_lineage = |lineage: &LineageEstimates| {
            less_other(&|method| mean(&lineage.means[self.runs(method)]))
        };
        let by_lineage = |family: &[LineageEstimates]| family.iter().map(of_lineage).collect_vec();
        let families = self.lineages.chunk_by(|a, b| a.family == b.family).collect_vec();
        let among_lineages = |family: &&[LineageEstimates]| match family {
            [only] => within(only),
            _ => vec![of_mean(&by_lineage(family), 1.0 / families.len() as f64)],
        };
        let objects = match self.resample {
            Resample::Groups => vec![],
            Resample::Families if families.len() > 1 => {
                vec![of_mean(
                    &families.iter().map(|family| mean(&by_lineage(family))).collect_vec(),
                    1.0,
                )]
            }
            Resample::Families | Resample::Lineages => {
                families.iter().flat_map(among_lineages).collect()
            }
        };
        let by_seed =
            |method| self.by_seed(method).into_iter().map(|value| value / unit).collect_vec();
        let seeds = match other {
            Some(other) if paired => {
                let differences =
                    by_seed(method).into_iter().zip(by_seed(other)).map(|(a, b)| a - b);
                vec![of_mean(&differences.collect_vec(), 1.0)]
            }
            _ => {
                let both = [method].into_iter().chain(other).collect_vec();
                // A lone seed of a random method is taken to vary as much as the other method's seeds.
                let has_lone_seed =
                    both.iter().any(|&method| self.seeds[method] == 1 && self.are_random[method]);
                let weight = |method: usize| {
                    if has_lone_seed { (1.0 + self.seeds[method] as f64).sqrt() } else { 1.0 }
                };
                both.iter().map(|&method| of_mean(&by_seed(method), weight(method))).collect()
            }
        };
        let [groups, objects, seeds] =
            [self.lineages.iter().flat_map(within).collect(), objects, seeds]
                .map(|variances| unit * t_bound(&variances, risk));
        Margin { groups, objects, seeds }
    }
}

impl LineageEstimates {
    /// Adds a `share` of the mean of `values` to one of a method's `seeds`. The values belong to the
    /// groups in these `rows`.
    pub fn add(
        &mut self,
        (method, run): (usize, usize),
        seeds: usize,
        share: f64,
        rows: &[usize],
        values: &[f64],
    ) {
        let (centre, groups) = (mean(values), values.len() as f64);
        self.means[run] += share * centre;
        let scale = share / seeds as f64 / (groups * (groups - 1.0)).max(1.0).sqrt();
        for (&row, value) in rows.iter().zip(values) {
            self.residuals[method][row] += scale * (value - centre);
        }
    }

    /// Adds how that share varies over the `draws` of a bootstrap, which have the last rows.
    pub fn add_draws(&mut self, method: usize, seeds: usize, share: f64, draws: &[f64]) {
        let (centre, scale) =
            (mean(draws), share / seeds as f64 / (draws.len() as f64 - 1.0).sqrt());
        for (residual, value) in self.residuals[method].iter_mut().rev().zip(draws) {
            *residual += scale * (value - centre);
        }
    }

    /// Sums the residuals over each of some `blocks` of rows. The draws of a bootstrap stay.
    pub fn join(&mut self, blocks: &[Vec<usize>]) {
        // The residuals of a cell add up to 0, which takes a share of each block's variance away.
        let sizes = blocks.iter().flatten().map(|&row| self.cells[row]).counts();
        let lost = |rows: &Vec<usize>| {
            let within = rows.iter().map(|&row| self.cells[row]).sorted().dedup_with_count();
            within.map(|(size, cell)| (size as f64).powi(2) / sizes[&cell] as f64).sum::<f64>()
        };
        let kept =
            1.0 - blocks.iter().map(lost).sum::<f64>() / sizes.values().sum::<usize>() as f64;
        let scale = if kept > 0.0 { kept.sqrt().recip() } else { 0.0 };
        self.untestable = self.untestable.max(f64::from(kept <= 0.0));
        for residuals in &mut self.residuals {
            let sum =
                |rows: &Vec<usize>| scale * rows.iter().map(|&row| residuals[row]).sum::<f64>();
            let sums = blocks.iter().map(sum).collect_vec();
            residuals.splice(..self.groups, sums);
        }
        self.cells.splice(..self.groups, vec![0; blocks.len()]);
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The variance of `weight` times the mean of some values, with its degrees of freedom.
fn of_mean(values: &[f64], weight: f64) -> (f64, f64) {
    let (centre, count) = (mean(values), values.len() as f64);
    let squares: f64 = values.iter().map(|value| (weight * (value - centre)).powi(2)).sum();
    (squares / (count * (count - 1.0)).max(1.0), count - 1.0)
}

/// What a sum with these variances exceeds with a chance of `risk`, by Satterthwaite's rule.
fn t_bound(variances: &Variances, risk: f64) -> f64 {
    /// Beyond this t hardly changes, and `beta_reg` loses digits.
    const MOST_FREEDOM: f64 = 2000.0;
    let total: f64 = variances.iter().map(|(variance, _)| variance).sum();
    if total == 0.0 || total.is_nan() {
        return total;
    }
    let shares =
        variances.iter().map(|(variance, freedom)| (variance / total).powi(2) / freedom.max(1.0));
    let freedom = shares.sum::<f64>().recip().clamp(1.0, MOST_FREEDOM);
    // Bisection on the angle whose tangent is t / √freedom reaches any quantile.
    let (mut low, mut high) = (0.0, FRAC_PI_2);
    for _ in 0..48 {
        let angle = high.midpoint(low);
        if beta_reg(freedom / 2.0, 0.5, angle.cos().powi(2)) > 2.0 * risk {
            low = angle
        } else {
            high = angle
        }
    }
    high.tan() * (freedom * total).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With one degree of freedom t is Cauchy, and with two it has a closed form too.
    #[test]
    fn the_bound_is_students_quantile() {
        for risk in [0.025, 1e-4] {
            let cauchy = (std::f64::consts::PI * (0.5 - risk)).tan();
            let of_two = (1.0 - 2.0 * risk) / f64::sqrt(2.0 * risk * (1.0 - risk));
            assert!((t_bound(&vec![(4.0, 1.0)], risk) / (2.0 * cauchy) - 1.0).abs() < 1e-8);
            assert!((t_bound(&vec![(0.5, 1.0), (0.5, 1.0)], risk) / of_two - 1.0).abs() < 1e-8);
        }
        assert!((t_bound(&vec![(1.0, 1e9)], 0.025) - 1.96).abs() < 2e-3);
    }
}
