//! Holds a dataset's fixed indices to the reference's channels and levels.

use common::{ReadResult, file_error};
use itertools::Itertools;
use lang::contract::Slot;

use super::View;
use crate::data::alignment::Picks;
use crate::data::coordinates::{Coordinates, channel_labels};
use crate::data::fit::{FileKind, Fit};

impl View<'_> {
    /// Holds the dataset to the lone levels that the reference has. False if it has none.
    pub(super) fn check_levels(
        &self,
        coordinates: &Coordinates,
        places: &[(usize, Slot)],
    ) -> ReadResult<bool> {
        let Fit { field, kind, .. } = self.fit;
        let levels = self.reference.levels.get(&field.name).filter(|_| kind != FileKind::Reference);
        for wanted in levels.into_iter().flatten() {
            let is_its = |at: usize| coordinates.dataset.dimensions[at] == wanted.name;
            let found = match places.iter().find(|(at, _)| is_its(*at)) {
                Some(&(at, Slot::Index(index))) => {
                    coordinates.of_dimension(at)?.and_then(|all| all.only(index))
                }
                _ => coordinates.single(&wanted.name)?,
            };
            self.reference.check_level(field, found.as_slice())?;
        }
        Ok(levels.is_some())
    }

    /// Moves to each of the layout's fixed indices what the reference has at the schema's.
    pub(super) fn channel_picks(
        &self,
        coordinates: &Coordinates,
        places: &[(usize, Slot)],
    ) -> ReadResult<Vec<(usize, Picks)>> {
        let Fit { field, layout, .. } = self.fit;
        let Some(of_reference) = self.reference.channels.get(&field.name) else {
            return Ok(vec![]);
        };
        let fixed = places
            .iter()
            .filter_map(|(dimension, slot)| Some((*dimension, slot.index()?)))
            .collect_vec();
        let (indices, mut all) = (field.layout.slots.iter().filter_map(Slot::index), vec![]);
        for (nth, (wanted, index)) in of_reference.iter().zip(indices).enumerate() {
            let Some(wanted) = wanted.as_ref().filter(|wanted| index < wanted.len()) else {
                continue;
            };
            let namesake =
                fixed.iter().find(|(at, _)| coordinates.dataset.dimensions[*at] == wanted.name);
            let place = namesake.or(fixed.get(nth).filter(|_| fixed.len() == of_reference.len()));
            let labels = match place {
                Some(&(dimension, _)) => {
                    channel_labels(coordinates, dimension, Some(&wanted.name))?
                }
                None => coordinates.single(&wanted.name)?,
            };
            // A method's own layout may count something else, such as the members of an ensemble.
            let Some(labels) = labels.filter(|it| {
                !layout.is_own
                    || it.name == wanted.name
                    || it.unit().is_none() && it.numbers().is_none()
            }) else {
                continue;
            };
            let entries = labels.find(wanted)?;
            if entries.is_none() && labels.name != wanted.name {
                continue;
            }
            let unlike = |why: String| {
                file_error!(
                    "`{}` is the reference's {} of `{}`, but the file's `{}` has {}{why}",
                    field.name,
                    wanted.show(index),
                    wanted.name,
                    labels.name,
                    labels.outline()
                )
            };
            let entry =
                entries.as_ref().and_then(|all| all[index]).ok_or_else(|| unlike(String::new()))?;
            if labels.firsts().iter().filter(|&&first| first == Some(entry)).count() > 1 {
                return Err(unlike(", with that twice".into()));
            }
            let Some(&(dimension, at)) = place else { continue };
            if layout.is_own && entry != at {
                return Err(unlike(format!(
                    ", so the method's `stored` needs the index {entry}, not {at}"
                )));
            }
            // Fields are read together only from a dataset with no picks, so there all must be in place.
            let is_as_reference = entries
                .iter()
                .flatten()
                .take(labels.len())
                .enumerate()
                .all(|(at, entry)| *entry == Some(at));
            all.push((
                dimension,
                (!layout.is_own && !is_as_reference).then(|| vec![entry; at + 1]),
            ));
        }
        Ok(all)
    }
}
