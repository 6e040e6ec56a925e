//! Fields that are stored along dates or along the parts of a year, in one file or in many, and are
//! looked up at each frame's valid time.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use common::{Encoding, ReadError, ReadResult, Remedy, bail, ensure, file_error};
use itertools::Itertools;
use lang::contract::{DatePart, Field, Schema};
use store::{Calendar, Dataset, Entry, FrameIndex, Location, Store};

use super::coordinates::Coordinates;
use super::labels::{LabelValues, Labels};
use super::retry::retried;
use super::starts::{Clock, Starts};

/// What a list of dates may be called, where no dimension has a name.
const STAMP_LISTS: [&str; 5] = ["time", "times", "date", "dates", "valid_time"];

/// How many files of one field stay open. Frames are read in the order of time.
const MOST_OPEN: usize = 16;

/// Files that follow each other in time, in any order.
pub(crate) struct Series {
    paths: Vec<PathBuf>,
    /// By the name of a field.
    stamps: Mutex<HashMap<String, Arc<Stamps>>>,
}

/// What a field's files hold along the dimensions that are looked up.
pub(crate) struct Stamps {
    pub clock: Clock,
    dimensions: Vec<usize>,
    /// For each of those, its values in ascending order, each with its file and its index there.
    entries: Vec<Vec<(i64, usize, usize)>>,
    /// Absent if the files are encoded in different ways.
    encoding: Option<Encoding>,
}

impl Series {
    pub fn new(paths: impl IntoIterator<Item = PathBuf>) -> Arc<Self> {
        Arc::new(Self { paths: paths.into_iter().collect(), stamps: Mutex::default() })
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// Without a `clock`, the field's own dates give the calendar.
    pub fn stamps(
        &self,
        field: &Field,
        schema: &Schema,
        clock: Option<&Clock>,
    ) -> ReadResult<Arc<Stamps>> {
        let mut known = self.stamps.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(&field.name) {
            known.insert(field.name.clone(), self.read_stamps(field, schema, clock)?.into());
        }
        Ok(known[&field.name].clone())
    }

    /// The field with a row for each start. With no starts, every frame is its earliest entry.
    pub(super) fn dataset(
        self: &Arc<Self>,
        field: &Field,
        schema: &Schema,
        starts: Option<&Arc<Starts>>,
    ) -> ReadResult<Dataset> {
        let stamps = self.stamps(field, schema, starts.map(|starts| &starts.clock))?;
        let time =
            schema.time().filter(|time| field.axes.contains(time)).map(|it| &schema.axes[it]);
        let mut added = vec![("sample".to_owned(), starts.map_or(1, |starts| starts.times.len()))];
        added.extend(time.map(|time| (time.name.clone(), time.stored_len)));
        let (dimensions, encoding) = (stamps.dimensions.clone(), stamps.encoding);
        let (series, field, starts) = (self.clone(), field.clone(), starts.cloned());
        let stride = time.map(|time| time.stride);
        let frames = FieldFrames { series, field, stamps, starts, stride, open: Mutex::default() };
        Dataset::of_frames(frames, dimensions, &added, encoding)
    }

    fn open(&self, file: usize, field: &Field) -> ReadResult<(Box<dyn Store>, Dataset)> {
        let store = retried(|| Location::new(&self.paths[file], &field.layout.dataset).open())?;
        let dataset = store.dataset(&field.layout.dataset)?;
        Ok((store, dataset))
    }

    /// An error is told of the first file, so it must name any other.
    fn in_file(&self, file: usize, error: ReadError) -> ReadError {
        let path = self.paths[file].display();
        if file == 0 {
            error
        } else {
            error.reworded(|why| format!("its series goes on in {path}, where {why}"))
        }
    }

    fn read_stamps(
        &self,
        field: &Field,
        schema: &Schema,
        clock: Option<&Clock>,
    ) -> ReadResult<Stamps> {
        let (mut stamps, mut first_grid) = (None, None);
        for file in 0..self.paths.len() {
            common::interrupt::checkpoint();
            let mut add = || {
                let (store, dataset) = self.open(file, field)?;
                let coordinates = Coordinates { store: &*store, dataset: &dataset, fields: vec![] };
                let dimensions = looked_up(field, schema, &dataset)?;
                let parts = field.layout.looked_up.iter().map(|&(_, part)| part);
                let labels = parts
                    .clone()
                    .zip(&dimensions)
                    .map(|(part, &at)| labels_of(&coordinates, at, part));
                let labels: Vec<_> = labels.try_collect()?;
                let grid = Grid::of(&coordinates, &dimensions)?;
                first_grid.get_or_insert(grid.clone()).check(&grid, &dataset.path)?;
                let stamps = stamps.get_or_insert_with(|| Stamps {
                    clock: clock
                        .cloned()
                        .unwrap_or_else(|| Clock::new(calendar_of(&labels[0]), schema)),
                    entries: vec![vec![]; dimensions.len()],
                    encoding: Some(dataset.encoding()),
                    dimensions,
                });
                stamps.encoding.take_if(|encoding| *encoding != dataset.encoding());
                for (entries, part, labels) in itertools::izip!(&mut stamps.entries, parts, &labels)
                {
                    let values = values_of(labels, part, &stamps.clock)?.into_iter().zip(0..);
                    entries.extend(values.filter_map(|(value, at)| Some((value?, file, at))));
                }
                Ok(())
            };
            add().map_err(|error| self.in_file(file, error))?;
        }
        let mut stamps = stamps.expect("a series has a file");
        for (entries, &(_, part)) in stamps.entries.iter_mut().zip(&field.layout.looked_up) {
            entries.sort_unstable();
            ensure!(
                !entries.is_empty(),
                "no entry of `{}` has a {}",
                field.layout.dataset,
                part.name()
            );
            if let Some([a, b]) = entries.array_windows().find(|[a, b]| a.0 == b.0) {
                let value =
                    if part == DatePart::Date { stamps.clock.show(a.0) } else { a.0.to_string() };
                let places = match a.1 == b.1 {
                    true => format!("at the indices {} and {}", a.2, b.2),
                    false => format!(
                        "in {} and {}",
                        self.paths[a.1].display(),
                        self.paths[b.1].display()
                    ),
                };
                let error = file_error!(
                    "`{}` has the {} {value} twice, {places}",
                    field.layout.dataset,
                    part.name()
                );
                return Err(self.in_file(if a.1 == b.1 { a.1 } else { 0 }, error));
            }
        }
        Ok(stamps)
    }
}

impl Stamps {
    /// The dates of a series, ascending.
    pub fn times(&self) -> impl DoubleEndedIterator<Item = i64> {
        self.entries[0].iter().map(|&(time, ..)| time)
    }

    /// The file and the index of the series' one entry for a frame, if it has any.
    pub fn find(&self, start: i64, frame: Option<usize>) -> ReadResult<Option<(usize, usize)>> {
        let (wanted, all) = (self.clock.stamped(start, frame), &self.entries[0]);
        let [from, to] = [wanted.start, wanted.end].map(|end| all.partition_point(|it| it.0 < end));
        match all[from..to] {
            [] => Ok(None),
            [(_, file, index)] => Ok(Some((file, index))),
            [first, second, ..] => bail!(
                "its entries at {} fall into one cell of the lead; declare the lead with `nodes`, \
                 or with cells as short as the series' step",
                self.clock.spell(&[first.0, second.0]).join(" and ")
            ),
        }
    }
}

/// The dimensions that are looked up. Any that the layout has no slot for must have the length 1.
fn looked_up(field: &Field, schema: &Schema, dataset: &Dataset) -> ReadResult<Vec<usize>> {
    let (layout, shape) = (&field.layout, &dataset.shape);
    let added = 1 + usize::from(schema.time().is_some_and(|time| field.axes.contains(&time)));
    let rank = layout.slots.len() - added + layout.looked_up.len();
    let spare =
        shape.iter().positions(|&len| len == 1).rev().take(shape.len().saturating_sub(rank));
    let spare = spare.collect_vec();
    let kept = (0..shape.len()).filter(|at| !spare.contains(at)).collect_vec();
    if kept.len() != rank {
        let (path, shape, layout) =
            (&dataset.path, shape.iter().join(", "), layout.show(&schema.axes));
        return Err(file_error!("`{path}` has the shape ({shape}), but the layout is {layout}")
            .with(Remedy::Layout));
    }
    Ok(layout.looked_up.iter().map(|&(at, _)| kept[at]).collect())
}

fn labels_of(coordinates: &Coordinates, dimension: usize, part: DatePart) -> ReadResult<Labels> {
    let mut found = Vec::from_iter(coordinates.of_dimension(dimension)?);
    if part == DatePart::Date {
        let names = STAMP_LISTS.map(str::to_owned).into_iter().chain(coordinates.auxiliary());
        // A truth that comes from short forecasts has their starts as its `time`.
        found.splice(..0, coordinates.lists(["valid_time"], dimension)?);
        found.retain(Labels::are_dates);
        if found.is_empty() {
            found = coordinates
                .lists(names, dimension)?
                .into_iter()
                .filter(Labels::are_dates)
                .collect();
        }
    } else {
        found.extend(coordinates.lists([part.name()], dimension)?);
    }
    found.into_iter().next().ok_or_else(|| {
        let Dataset { path, dimensions, .. } = coordinates.dataset;
        let name = Some(&dimensions[dimension]).filter(|name| !name.is_empty());
        let name = name.map_or(dimension.to_string(), |name| format!("`{name}`"));
        let needs = match part {
            DatePart::Date => "dates, with `units` such as \"hours since 2000-01-01\"",
            _ => "its values",
        };
        file_error!("the layout has `{}` for the dimension {name} of `{path}`, which needs a coordinate of {needs}", part.name())
    })
}

fn calendar_of(labels: &Labels) -> Calendar {
    if let LabelValues::Dates(_, calendar) = labels.values { calendar } else { Calendar::Standard }
}

/// A climatology may be labelled by numbers, or by the dates of some year.
fn values_of(labels: &Labels, part: DatePart, clock: &Clock) -> ReadResult<Vec<Option<i64>>> {
    if let Some(times) = clock.times(labels)? {
        return Ok(times.into_iter().map(|time| Some(clock.part(time?, part))).collect());
    }
    let allowed = match part {
        DatePart::Hour => 0.0..=23.0,
        DatePart::Month => 1.0..=12.0,
        _ => 1.0..=366.0,
    };
    let is_allowed = |it: &f64| allowed.contains(it) && it.fract() == 0.0;
    let Some(numbers) = labels.numbers().filter(|all| all.iter().all(is_allowed)) else {
        let (name, what) = (&labels.name, part.name());
        bail!(
            "its `{name}` has {}, but a {what} is a whole number from {} to {}",
            labels.outline(),
            allowed.start(),
            allowed.end()
        );
    };
    Ok(numbers.into_iter().map(|number| Some(number as i64)).collect())
}

/// All that the files of a series must share, since only the first is held to the schema.
#[derive(Clone)]
struct Grid {
    unit: Option<String>,
    /// Each other dimension's length, and its labels.
    dimensions: Vec<(usize, Option<Labels>)>,
    looked_up: Vec<usize>,
}

impl Grid {
    fn of(coordinates: &Coordinates, looked_up: &[usize]) -> ReadResult<Self> {
        let Dataset { shape, unit, .. } = coordinates.dataset;
        let others = (0..shape.len()).filter(|at| !looked_up.contains(at));
        let dimensions = others
            .map(|at| ReadResult::Ok((shape[at], coordinates.of_dimension(at)?)))
            .try_collect()?;
        Ok(Self { unit: unit.clone(), dimensions, looked_up: looked_up.to_vec() })
    }

    fn check(&self, other: &Self, path: &str) -> ReadResult<()> {
        let lens = |grid: &Self| {
            (grid.dimensions.iter().map(|(len, _)| *len).collect_vec(), grid.looked_up.clone())
        };
        ensure!(lens(self) == lens(other), "`{path}` has another shape");
        ensure!(self.unit == other.unit, "`{path}` has another unit");
        for ((len, ours), (_, theirs)) in self.dimensions.iter().zip(&other.dimensions) {
            let Some((ours, theirs)) = ours.as_ref().zip(theirs.as_ref()).filter(|(a, b)| a != b)
            else {
                continue;
            };
            let are_same =
                ours.find(theirs)?.is_some_and(|found| found.into_iter().eq((0..*len).map(Some)));
            ensure!(
                are_same,
                "`{}` has {} in place of {}",
                theirs.name,
                theirs.outline(),
                ours.outline()
            );
        }
        Ok(())
    }
}

struct FieldFrames {
    series: Arc<Series>,
    field: Field,
    stamps: Arc<Stamps>,
    starts: Option<Arc<Starts>>,
    /// That of the time axis, if the field has one.
    stride: Option<usize>,
    /// By file, with the one that was used last at the end.
    open: Mutex<Vec<(usize, Arc<Dataset>)>>,
}

impl FrameIndex for FieldFrames {
    fn entry(&self, start: usize, frame: usize) -> ReadResult<Entry> {
        let Stamps { clock, entries, .. } = &*self.stamps;
        let Some(start) = self.starts.as_ref().map(|starts| starts.times[start]) else {
            return Ok((entries[0][0].1, [entries[0][0].2; 3]));
        };
        let (frame, mut entry) = (self.stride.map(|stride| frame / stride), Entry::default());
        let time = clock.valid_time(start, frame);
        for (nth, &(_, part)) in self.field.layout.looked_up.iter().enumerate() {
            let found = match part {
                DatePart::Date => self.stamps.find(start, frame)?,
                _ => {
                    let at = entries[nth].binary_search_by_key(&clock.part(time, part), |it| it.0);
                    at.ok().map(|at| (entries[nth][at].1, entries[nth][at].2))
                }
            };
            let lack =
                || format!("it has no entry for the {} of {}", part.name(), clock.show(time));
            (entry.0, entry.1[nth]) = found.ok_or_else(|| ReadError::of_sample(lack()))?;
        }
        Ok(entry)
    }

    fn part(&self, file: usize) -> ReadResult<Arc<Dataset>> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        let dataset = match open.iter().rposition(|(known, _)| *known == file) {
            Some(at) => open.remove(at).1,
            None => {
                let opened = self.series.open(file, &self.field);
                let checked = opened.and_then(|(_, it)| it.check_valid_range().map(|()| it));
                checked.map_err(|error| self.series.in_file(file, error))?.into()
            }
        };
        if open.len() == MOST_OPEN {
            open.remove(0);
        }
        open.push((file, dataset.clone()));
        Ok(dataset)
    }
}
