//! Drafts a schema for a file that does not describe itself. Every guess gets a comment.

use std::cmp::Reverse;

use itertools::Itertools;
use lang::contract::{MOST_AXES, Metric};
use store::{Indices, Store, StoreFormat};

use super::coordinates::{Coordinates, MOST_POINTS, unknown_grid};
use super::dated::{Dating, holds_dates};
use super::draft::{Draft, FieldRole, Place};
use super::overview::{DatasetEntry, Overview};
use super::sphere::Geographic;
use super::{mesh, well};

const TIMES: [&str; 5] = ["t", "time", "times", "lead_time", "step"];

/// Names of space axes, in the order in which unnamed dimensions of one length take them.
const SPACES: [&str; 11] =
    ["x", "y", "z", "lat", "latitude", "lon", "longitude", "r", "theta", "phi", "depth"];

/// A first or last dimension no longer than this, with no coordinates, is taken for channels.
const MOST_CHANNELS: usize = 5;

struct GuessedAxis {
    /// Its name in the file, where `name` is that in the draft.
    called: String,
    name: String,
    len: usize,
    is_time: bool,
}

struct Guesser<'a> {
    draft: Draft,
    coordinates: Vec<Coordinates<'a>>,
    axes: Vec<GuessedAxis>,
    dating: Option<Dating<'a>>,
}

/// How the file tells its samples apart.
#[derive(Clone, Copy, PartialEq)]
enum Sampling {
    Groups,
    Files,
    Rows(usize),
    Dates,
}

/// A file that describes itself, or has a mesh, needs fewer guesses.
pub(super) fn of_any_file(overview: &Overview) -> Draft {
    well::draft(overview).or_else(|| mesh::draft(overview)).unwrap_or_else(|| draft(overview))
}

fn draft(overview: &Overview) -> Draft {
    let draft = Draft::new(&overview.name(), Metric::Nrmse);
    let entries = overview.entries.iter().filter(|entry| holds_numbers(overview, entry));
    let mut entries = entries.filter(|entry| entry.path != "sample").collect_vec();
    let coordinates = coordinates(&*overview.store, &entries);
    entries.retain(|entry| coordinates.iter().all(|list| list.entry.path != entry.path));
    entries.sort_by_key(|entry| (!entry.is_grouped(), Reverse(entry.size())));
    let mut guesser = Guesser { draft, coordinates, axes: vec![], dating: None };
    let Some(&largest) = entries.iter().find(|it| !holds_dates(it)).or(entries.first()) else {
        return guesser.draft;
    };
    let samples = guesser.samples(overview, largest);
    if let Some(sentence) = overview.unequal_groups() {
        guesser.draft.note(&sentence);
    }
    entries.retain(|entry| guesser.dating.as_ref().is_none_or(|it| !it.is_coordinate(entry)));
    for entry in entries {
        guesser.add(entry, samples);
    }
    if samples == Sampling::Dates {
        guesser.draft.accuracy = Metric::Rmse;
    } else if guesser.axes.iter().all(|axis| axis.is_time) {
        guesser.draft.accuracy = Metric::RelativeL2;
    }
    guesser.draft
}

fn holds_numbers(overview: &Overview, entry: &DatasetEntry) -> bool {
    let Some(dataset) = entry.dataset.as_ref().ok().filter(|_| entry.size() > 0) else {
        return false;
    };
    // A table's column of words fails only when it is read.
    overview.store.format() != StoreFormat::Table || dataset.values(&[Indices::over(0..1)]).is_ok()
}

/// What `x-coordinate` and `grid_x` are coordinates of.
fn subject(entry: &DatasetEntry) -> &str {
    let is_filler = |word: &&str| word.starts_with("coord") || *word == "grid";
    let words = entry.name().split(['-', '_']).filter(|word| !is_filler(word));
    words.exactly_one().unwrap_or(entry.name())
}

fn is_time(name: &str) -> bool {
    TIMES.contains(&name.to_lowercase().as_str())
}

/// Whether the first dimension differs from the next, and that is not the last one's few channels.
fn leads_like_time(shape: &[usize]) -> bool {
    match shape.iter().copied().filter(|&len| len > 1).collect_vec()[..] {
        [first, next] => first != next && next > MOST_CHANNELS,
        [first, next, ..] => first != next,
        _ => false,
    }
}

/// The ordered lists that have an axis's name, time first.
fn coordinates<'a>(store: &dyn Store, entries: &[&'a DatasetEntry]) -> Vec<Coordinates<'a>> {
    let rank = |entry: &DatasetEntry| {
        TIMES.iter().chain(&SPACES).position(|known| known.eq_ignore_ascii_case(subject(entry)))
    };
    let is_dimension = |entry: &DatasetEntry| {
        entries.iter().flat_map(|other| other.dimensions()).any(|name| name == entry.name())
    };
    // Among nothing but lists, as in a table, `x` is one number for each sample.
    let has_arrays = entries.iter().any(|entry| entry.shape.len() > 1 || entry.is_grouped());
    let lists = entries.iter().filter(|entry| entry.shape.len() == 1);
    let named = lists.filter(|entry| has_arrays && rank(entry).is_some() || is_dimension(entry));
    let named = named.sorted_by_key(|entry| rank(entry).unwrap_or(usize::MAX));
    named.filter_map(|entry| Coordinates::of(store, entry)).collect()
}

impl<'a> Guesser<'a> {
    fn samples(&mut self, overview: &'a Overview, largest: &'a DatasetEntry) -> Sampling {
        let names = largest.dimensions();
        if let Some(at) = names.iter().position(|name| name == "sample") {
            return Sampling::Rows(largest.shape[at]);
        }
        if let Some(&[listed]) = overview.entry("sample").map(|ids| ids.shape.as_slice())
            && largest.shape.contains(&listed)
        {
            return Sampling::Rows(listed);
        }
        self.dating = Dating::of(overview, largest, &mut self.draft);
        if self.dating.is_some() {
            return Sampling::Dates;
        }
        let first = largest.shape.iter().position(|&len| len > 1);
        let first = first.filter(|&at| !SPACES.contains(&names[at].as_str()));
        let (samples, guess) = match first.map(|at| largest.shape[at]) {
            _ if largest.is_grouped() => (Sampling::Groups, "each number is one sample".to_owned()),
            Some(rows) if overview.files.is_none() => {
                (Sampling::Rows(rows), format!("the first dimension counts {rows} samples"))
            }
            _ => (Sampling::Files, "each file is one sample".to_owned()),
        };
        self.draft.note(&format!("A guess: {guess}."));
        samples
    }

    fn add(&mut self, entry: &DatasetEntry, samples: Sampling) {
        let names = entry.dimensions();
        let is_rows = |at: &usize| samples == Sampling::Rows(entry.shape[*at]);
        let named = names.iter().position(|name| name == "sample");
        let first =
            entry.shape.iter().position(|&len| len > 1).or(Some(0).filter(|_| !names.is_empty()));
        let is_axis = |at: &usize| self.axes.iter().any(|axis| axis.called == names[*at]);
        let sample = named.or(first.filter(|at| !is_axis(at))).filter(is_rows);
        let is_per_sample = match samples {
            Sampling::Groups => entry.is_grouped(),
            Sampling::Dates => {
                names.iter().any(|name| matches!(self.dated(name), Some(Place::Date(_))))
            }
            _ => sample.is_some() || samples == Sampling::Files,
        };
        let is_first = self.axes.is_empty();
        let Some((mut places, channels)) = self.places(entry, sample, is_per_sample) else {
            return self.draft.leave_out(entry, "which does not lie on these axes");
        };
        let has = |axis: &GuessedAxis| places.contains(&Place::Axis(axis.name.clone()));
        let lacks_time = self.axes.iter().any(|axis| axis.is_time && !has(axis));
        let is_scalar = !self.axes.iter().any(has);
        let role = match is_per_sample {
            true if samples == Sampling::Dates => FieldRole::Field,
            false if is_scalar => return self.draft.leave_out(entry, "which all samples share"),
            false => FieldRole::Map,
            true if lacks_time || is_scalar && !is_first => FieldRole::Input,
            true => FieldRole::Field,
        };
        self.draft.role_note(match role {
            FieldRole::Field => {
                "A guess: methods predict this. If they are given it, write `input`."
            }
            FieldRole::Input => {
                "A guess: methods are given this. If they predict it, write `field`."
            }
            FieldRole::Map => "A guess: all samples share this.",
        });
        let name = entry.template.rsplit('/').next().unwrap_or_default().replace("{sample}", "");
        let Some(at) = channels else { return self.draft.field(role, &name, entry, &places) };
        let which = if at + 1 == places.len() { "last" } else { "short" };
        self.draft
            .note(&format!("A guess: the {which} dimension holds {} channels.", entry.shape[at]));
        for channel in 0..entry.shape[at] {
            places[at] = Place::Index(channel);
            self.draft.field(role, &format!("{name}_{channel}"), entry, &places);
        }
    }

    fn dated(&self, dimension: &str) -> Option<Place> {
        self.dating.as_ref()?.place(dimension)
    }

    /// What each dimension is, and which of them holds channels.
    fn places(
        &mut self,
        entry: &DatasetEntry,
        sample: Option<usize>,
        may_add_axes: bool,
    ) -> Option<(Vec<Place>, Option<usize>)> {
        let (mut places, mut channels, shape) = (vec![], None, &entry.shape);
        for (at, (&len, called)) in shape.iter().zip(entry.dimensions()).enumerate() {
            if let Some(place) = self.dated(called) {
                places.push(place);
                continue;
            }
            let is_free = |axis: &&GuessedAxis| !places.contains(&Place::Axis(axis.name.clone()));
            let fits = |axis: &&GuessedAxis| {
                axis.len == len && (called.is_empty() || axis.called == *called)
            };
            let known = self.axes.iter().filter(is_free).find(fits).map(|axis| axis.name.clone());
            let recorded = self.coordinates_for(called, len);
            let is_last = at + 1 == shape.len();
            // Where the last two dimensions are alike, they are more likely a square grid.
            let comes_last = is_last && !shape[..at].ends_with(&[len]);
            // As PyTorch has them, between the samples and the grid.
            let comes_first = places.iter().all(|it| *it == Place::Sample)
                && shape.len() > at + 2
                && shape[at + 1..].iter().all(|&len| len > MOST_CHANNELS);
            let may_be_channels = len <= MOST_CHANNELS && (comes_first || comes_last);
            let is_space =
                SPACES.contains(&called.as_str()) || is_time(called) || self.dating.is_some();
            places.push(match known {
                _ if Some(at) == sample => Place::Sample,
                _ if len == 1 => Place::Index(0),
                Some(name) => Place::Axis(name),
                None if recorded.is_none() && may_be_channels && !is_space => {
                    channels = Some(at);
                    Place::Index(0)
                }
                None if !may_add_axes
                    || self.axes.len() + usize::from(self.dating.is_some()) == MOST_AXES
                    || len > MOST_POINTS =>
                {
                    return None;
                }
                None => {
                    let leads = self.axes.is_empty()
                        && self.dating.is_none()
                        && leads_like_time(&shape[at..]);
                    Place::Axis(self.add_axis(called, len, recorded, leads))
                }
            });
        }
        Some((places, channels))
    }

    /// PDEBench's files have one time more than they have frames.
    fn coordinates_for(&self, called: &str, len: usize) -> Option<usize> {
        self.coordinates.iter().position(|list| {
            let spare = list.points.len() == len + 1 && is_time(subject(list.entry));
            (list.points.len() == len || spare)
                && (called.is_empty() || list.entry.name() == called)
        })
    }

    /// `list` picks its coordinates, and `leads` tells that it stands where time usually does.
    fn add_axis(&mut self, called: &str, len: usize, list: Option<usize>, leads: bool) -> String {
        let recorded = list.map(|at| self.coordinates.remove(at));
        let is_unused = |name: &&str| {
            self.axes.iter().all(|axis| axis.name != *name)
                && self.coordinates.iter().all(|list| subject(list.entry) != *name)
        };
        let wanted = match &recorded {
            _ if !called.is_empty() => called,
            Some(list) => subject(list.entry),
            None if leads => "t",
            None => ["x", "y", "z"].into_iter().find(is_unused).unwrap_or("w"),
        };
        let is_time = is_time(wanted)
            && self.dating.is_none()
            && self.axes.iter().all(|axis| !axis.is_time)
            && recorded.as_ref().is_none_or(Coordinates::ascend);
        let name = self.draft.name(wanted);
        let grid = recorded.as_ref().and_then(|list| list.grid(len, is_time, ""));
        let mut guesses = vec![];
        if called.is_empty() {
            guesses.push(format!("a dimension of {len} is {name}"));
        }
        let geographic = recorded.as_ref().and_then(|list| list.geographic);
        if geographic == Some(Geographic::Latitude) && self.draft.weight.is_empty() {
            let guess = format!("{name} is a latitude, so cells count by their area on a sphere");
            self.draft.weight.push((format!("cos({name})"), guess));
        }
        guesses.extend(match &grid {
            None => Some("its ends and unit are made up".to_owned()),
            Some(_) if geographic == Some(Geographic::Longitude { is_declared: false }) => {
                Some("it is a longitude in degrees".to_owned())
            }
            Some(_) if geographic.is_some() => None,
            Some(grid) if grid.is_even && !is_time => Some("it is not `periodic`".to_owned()),
            Some(_) => None,
        });
        if is_time {
            guesses.push("no frames are `given` to the model".to_owned());
        }
        let comment = (!guesses.is_empty()).then(|| format!("A guess: {}.", guesses.join("; ")));
        let grid = grid.map_or_else(|| unknown_grid(len, is_time), |grid| grid.text);
        let keyword = if is_time { "time" } else { "axis" };
        self.draft.axis(format!("{keyword} {name} = {grid}"), comment.as_slice());
        let called = if called.is_empty() { wanted } else { called };
        self.axes.push(GuessedAxis { called: called.to_owned(), name: name.clone(), len, is_time });
        name
    }
}
