//! Finds an axis's points among the labels of a dimension.

use std::ops::Range;

use common::{ReadError, ReadResult, ensure, file_error};
use itertools::Itertools;
use lang::contract::{Axis, AxisId, CIRCLE, Schema, Spacing};

use super::axis_names::axis_named;
use super::labels::{LabelValues, Labels};
use super::reference_labels::ReferenceLabels;
use super::unit_text::FileUnit;

/// Which entries of a dimension to take, in order. Nothing if it is right as it is.
pub(crate) type Picks = Option<Vec<usize>>;

/// The points of an axis that a dimension must hold.
#[derive(Clone)]
pub(crate) struct Alignment<'a> {
    pub schema: &'a Schema,
    pub axis: AxisId,
    pub reference: &'a ReferenceLabels,
    /// What has the dimension, for messages: "file" or "array".
    pub holder: &'a str,
    pub points: Range<usize>,
    /// How many entries go to one point.
    pub stride: usize,
    /// Whether it is read as the reference is, with any entries beyond the last point.
    pub is_as_stored: bool,
    /// The point that the first entry would be taken for. Nothing if no rule allows its length.
    pub start: Option<usize>,
}

impl Alignment<'_> {
    fn axis(&self) -> &Axis {
        &self.schema.axes[self.axis]
    }

    /// Aligns a dimension of `len` entries. Without labels it is taken as it is.
    pub fn picks(&self, labels: Option<&Labels>, len: usize) -> ReadResult<Picks> {
        let (Axis { name, .. }, holder) = (self.axis(), self.holder);
        let picks = labels.map(|labels| self.by_labels(labels)).transpose()?.flatten();
        let is_labelled = labels.is_some_and(|labels| !labels.are_plain_index());
        ensure!(
            is_labelled || len < 2 || !self.reference.reordered.contains(name),
            "the reference stores `{name}` in another order than the schema has it in, and the \
             {holder} has no coordinates to tell which it follows; give it some, or sort the reference"
        );
        Ok(picks)
    }

    /// Takes these for the reference's labels, and notes in `learnt` what the axis does not say.
    pub fn learn(&self, labels: &Labels, learnt: &mut ReferenceLabels) -> ReadResult<()> {
        let (axis, labels) = (self.axis(), &self.as_stated(labels));
        let is_named = axis_named(&self.schema.axes, &labels.name) == Some(self.axis);
        let is_like_axis = labels.unit().and_then(FileUnit::parse).is_some_and(|found| {
            !axis.unit.is_plain() && found.unit.factor_to(&axis.unit).is_some()
        });
        let (picks, is_foreign) = match self.by_labels(labels) {
            Ok(picks) => (picks, false),
            // A schema may count the levels, say, where the file has their pressures.
            Err(_) if !is_named && !is_like_axis => (None, true),
            Err(error) => return Err(error),
        };
        learnt.reordered.extend(picks.is_some().then(|| axis.name.clone()));
        let are_points = match &labels.values {
            LabelValues::Numbers(_, unit) => unit.is_none() || !axis.unit.is_plain(),
            _ => false,
        };
        let has_all =
            self.start == Some(0) && self.points == (0..axis.len()) && !self.is_of_windows();
        if (is_foreign || !are_points) && has_all && labels.are_finite() {
            let entries = (0..axis.len()).map(|i| i * self.stride);
            let entries = entries.map(|at| picks.as_ref().map_or(at, |picks| picks[at]));
            learnt.axes.insert(axis.name.clone(), labels.select(entries));
        }
        Ok(())
    }

    /// A window's times count from its own start.
    fn is_of_windows(&self) -> bool {
        self.axis().is_time && self.schema.windows.is_some()
    }

    fn as_stated(&self, labels: &Labels) -> Labels {
        let mut labels = labels.clone();
        if let (LabelValues::Numbers(_, unit), Some(stated)) =
            (&mut labels.values, &self.axis().stated_unit)
        {
            *unit = Some(stated.clone());
        }
        labels
    }

    fn by_labels(&self, labels: &Labels) -> ReadResult<Picks> {
        let axis = self.axis();
        if self.is_of_windows() {
            return Ok(self.in_order(labels));
        }
        let of_reference = self.reference.axes.get(&axis.name);
        let of_reference = of_reference.map(|all| all.select(self.points.clone()));
        let mut unlike_reference = None;
        if let Some(wanted) = of_reference.filter(|_| !labels.are_plain_index()) {
            match self.look_up(labels, &wanted, "the reference's")? {
                Some(Ok(entries)) => return Ok(self.taking(entries)),
                found => unlike_reference = found.and_then(Result::err),
            }
        }
        if labels.are_dates() || labels.numbers().is_none() {
            return unlike_reference.map_or_else(|| self.by_spacing(labels), Err);
        }
        let unlike = match self.among_points(labels)? {
            Ok(entries) => return Ok(self.taking(entries)),
            Err(error) => unlike_reference.clone().unwrap_or(error),
        };
        // Durations that have nothing to do with an axis of steps still tell their order.
        let are_durations = labels
            .unit()
            .and_then(FileUnit::parse)
            .is_some_and(|found| found.unit.exponent_of("s") == 1.0);
        let are_steps = are_durations
            && axis.unit.is_plain()
            && unlike_reference.is_none()
            && !self.has_axis_step(labels);
        let are_leads = axis.is_time && self.schema.is_dated();
        if !are_leads && (are_steps || self.is_index(labels)) {
            Ok(self.in_order(labels))
        } else {
            Err(unlike)
        }
    }

    /// The axis's points that are needed, as labels.
    fn points(&self, shift: f64) -> Labels {
        let axis = self.axis();
        let points = axis.points[self.points.clone()].iter().map(|point| point + shift).collect();
        let unit = (!axis.unit.is_plain()).then(|| axis.unit.to_string());
        let values = LabelValues::Numbers(points, unit);
        Labels { name: axis.name.clone(), values, rounding: axis.rounding }
    }

    /// The entries that are the needed points, or else the edges of their cells.
    fn among_points(&self, labels: &Labels) -> ReadResult<ReadResult<Vec<usize>>> {
        let axis = self.axis();
        let attempt = |labels: &Labels, shift: f64| {
            let found = self.look_up(labels, &self.points(shift), "the axis")?;
            ReadResult::Ok(
                found
                    .unwrap_or_else(|| Err(self.unlike(labels, &self.points(0.0), "the axis", ""))),
            )
        };
        let mut found = attempt(labels, 0.0)?;
        if let Ok(entries) = &found {
            // 0, 1, 2… may be the points, or may only count entries that are other points.
            let is_in_doubt = labels.are_plain_index() && self.start.is_some();
            if is_in_doubt && self.taking(entries.clone()).is_some() {
                let why = "; if those are its points, give them `units`, and if not, remove them";
                found = Err(self.unlike(labels, &self.points(0.0), "the axis", why));
            }
            return Ok(found);
        }
        let mut others = vec![(self.as_stated(labels), 0.0)];
        if let LabelValues::Numbers(numbers, Some(unit)) = &labels.values
            && FileUnit::parse(unit).is_none()
        {
            // That the numbers are the axis's own says more than a unit that is not known.
            others.push((
                Labels { values: LabelValues::Numbers(numbers.clone(), None), ..labels.clone() },
                0.0,
            ));
        }
        if let (Spacing::Cells(width), false, Some(_)) = (axis.spacing, axis.is_time, self.start) {
            others.extend(
                [-0.5, 0.5].map(|half| (labels.clone(), half * width / axis.stride as f64)),
            );
        }
        // Between strided points there are spare labels, and some of another grid's may fit by chance.
        let is_sure =
            |entries: &Vec<usize>| self.stride == 1 || self.taking(entries.clone()).is_none();
        let mut others = others.iter().filter_map(|(labels, shift)| {
            attempt(labels, *shift).ok()?.ok().filter(|entries| *shift == 0.0 || is_sure(entries))
        });
        Ok(others.next().ok_or(()).or(found))
    }

    /// The entry for each of `wanted`, which are `whose`. Nothing if they are of another kind.
    fn look_up(
        &self,
        labels: &Labels,
        wanted: &Labels,
        whose: &str,
    ) -> ReadResult<Option<ReadResult<Vec<usize>>>> {
        let found = self.wrapped(labels);
        let Some(entries) = found.find(&self.wrapped(wanted))? else { return Ok(None) };
        let refuse = |why: String| Ok(Some(Err(self.unlike(labels, wanted, whose, &why))));
        if let Some(absent) = entries.iter().position(Option::is_none) {
            return refuse(format!("; it lacks {}", wanted.show(absent)));
        }
        let entries = entries.into_iter().flatten().collect_vec();
        // A longitude may close its circle with its first column.
        let firsts = if self.axis().is_longitude { vec![] } else { found.firsts() };
        let repeated =
            firsts.iter().enumerate().filter_map(|(at, first)| first.filter(|&it| it != at));
        let is_taken: std::collections::HashSet<_> = entries.iter().collect();
        match repeated.into_iter().find(|first| is_taken.contains(first)) {
            Some(twice) => refuse(format!("; it has {} twice", labels.show(twice))),
            None if is_taken.len() < entries.len() => refuse(String::new()),
            None => Ok(Some(Ok(entries))),
        }
    }

    /// Longitudes within one turn, which starts between two of the axis's points.
    fn wrapped(&self, labels: &Labels) -> Labels {
        let (axis, mut labels) = (self.axis(), labels.clone());
        let is_in_degrees =
            labels.unit().and_then(FileUnit::parse).is_none_or(|it| it.unit.has_symbol("deg"));
        if let (LabelValues::Numbers(numbers, _), true) =
            (&mut labels.values, axis.is_longitude && is_in_degrees)
        {
            let seam = axis.points[0] - axis.step(0).abs() / 3.0;
            numbers
                .iter_mut()
                .for_each(|number| *number = seam + (*number - seam).rem_euclid(CIRCLE));
        }
        labels
    }

    fn unlike(&self, labels: &Labels, wanted: &Labels, whose: &str, why: &str) -> ReadError {
        file_error!(
            "the {}'s `{}` has {}, but {whose} `{}` has {}{why}",
            self.holder,
            labels.name,
            labels.outline(),
            wanted.name,
            wanted.outline()
        )
    }

    /// Dates do not count from the axis's origin. Where the schema names them as its coordinates,
    /// they must at least be as far apart as its points.
    fn by_spacing(&self, labels: &Labels) -> ReadResult<Picks> {
        let axis = self.axis();
        let has_seconds = axis.unit.exponent_of("s") == 1.0 && axis.dataset.is_some();
        let (LabelValues::Dates(times, _), Some(start), true) =
            (&labels.values, self.start, has_seconds)
        else {
            return Ok(self.in_order(labels));
        };
        let first = times.iter().copied().fold(f64::INFINITY, f64::min);
        let seconds =
            LabelValues::Numbers(times.iter().map(|time| time - first).collect(), Some("s".into()));
        let (since_first, wanted) =
            (Labels { values: seconds, ..labels.clone() }, self.points(-axis.points[start]));
        match self.look_up(&since_first, &wanted, "")? {
            Some(Ok(entries)) => Ok(self.taking(entries)),
            _ => Err(self.unlike(labels, &self.points(0.0), "the axis", "; their steps differ")),
        }
    }

    /// Sorts labels that tell their order and no more.
    fn in_order(&self, labels: &Labels) -> Picks {
        let numbers = labels.numbers().filter(|_| labels.are_finite())?;
        let mut order =
            (0..numbers.len()).sorted_by(|&a, &b| numbers[a].total_cmp(&numbers[b])).collect_vec();
        if labels.are_dates() && self.axis().step(0) < 0.0 {
            order.reverse();
        }
        Some(order).filter(|order| !order.is_sorted())
    }

    fn has_axis_step(&self, labels: &Labels) -> bool {
        let sorted = labels.numbers().into_iter().flatten().sorted_by(f64::total_cmp);
        let step = sorted.tuple_windows().map(|(a, b)| b - a).next();
        step.is_some_and(|step| {
            (step - self.axis().step(0).abs()).abs() <= self.axis().tolerance(0)
        })
    }

    /// Whether the labels count the points from 0, from 1 or from the first that they stand for,
    /// before or after any stride. Unless their step differs from the axis's, they may just as well
    /// be misplaced points.
    fn is_index(&self, labels: &Labels) -> bool {
        let (axis, LabelValues::Numbers(numbers, None)) = (self.axis(), &labels.values) else {
            return false;
        };
        let sorted = numbers.iter().copied().sorted_by(f64::total_cmp).collect_vec();
        [1, axis.stride].into_iter().any(|step| {
            let counts_from =
                |first: usize| (first..).step_by(step).zip(&sorted).all(|(n, &it)| it == n as f64);
            if sorted.len() > 1 && (axis.step(0).abs() - step as f64).abs() > axis.tolerance(0) {
                return [0, 1, self.start.unwrap_or(0) * step].into_iter().any(counts_from);
            }
            let is_off_axis =
                |end: Option<&f64>| end.is_some_and(|&it| axis.matching(it).is_none());
            counts_from(0) && (is_off_axis(sorted.first()) || is_off_axis(sorted.last()))
        })
    }

    /// The picks that put these entries, one for each needed point, where those are read from.
    fn taking(&self, entries: Vec<usize>) -> Picks {
        let by_position =
            |start: usize| self.points.clone().map(move |i| (i - start) * self.stride);
        if self.start.is_some_and(|start| by_position(start).eq(entries.iter().copied())) {
            return None;
        }
        let axis = self.axis();
        let len = match self.is_as_stored && self.points == (0..axis.len()) {
            true => axis.stored_len,
            false => (entries.len() - 1) * self.stride + 1,
        };
        // The entries between strided points are never used.
        Some((0..len).map(|at| entries[(at / self.stride).min(entries.len() - 1)]).collect())
    }
}
