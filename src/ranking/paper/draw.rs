//! One draw of the hierarchical bootstrap. It comes down to how often each group was drawn, and
//! which seeds were.

use common::random::Stream;
use itertools::Itertools;

use crate::ranking::panel::OutcomePanel;
use crate::study::Resample;

#[derive(Clone)]
pub(super) struct Draw {
    /// How often each group was drawn, for all lineages in turn.
    pub groups: Vec<u32>,
    /// Whether each lineage was drawn. Nearly half are not, and need no sums.
    pub has_lineage: Vec<bool>,
    /// The drawn positions, for each method in turn.
    pub seeds: Vec<usize>,
    /// The methods' distinct numbers of seeds, ascending.
    seed_counts: Vec<usize>,
}

impl Draw {
    /// The draw that takes everything once, which gives the estimate itself.
    pub fn of_everything(panel: &OutcomePanel) -> Self {
        Self {
            groups: vec![1; panel.lineages().map(|lineage| lineage.groups).sum()],
            has_lineage: panel.lineages().map(|_| true).collect(),
            seeds: panel.seeds.iter().flat_map(|&n| 0..n).collect(),
            seed_counts: panel.seeds.iter().copied().sorted().dedup().collect(),
        }
    }

    pub fn resample(&mut self, panel: &OutcomePanel, top: Resample, stream: &mut Stream) {
        self.resample_groups(panel, top, stream);
        self.resample_seeds(panel, stream);
    }

    fn resample_groups(&mut self, panel: &OutcomePanel, top: Resample, stream: &mut Stream) {
        self.groups.fill(0);
        self.has_lineage.fill(false);
        for turn in 0..panel.families.len() {
            let family = match top {
                Resample::Families => stream.below(panel.families.len()),
                Resample::Lineages | Resample::Groups => turn,
            };
            let lineages = &panel.families[family];
            for turn in 0..lineages.len() {
                let place = match top {
                    Resample::Families | Resample::Lineages => stream.below(lineages.len()),
                    Resample::Groups => turn,
                };
                let lineage = &lineages[place];
                stream.resample(&mut self.groups[lineage.first..][..lineage.groups]);
                self.has_lineage[lineage.index] = true;
            }
        }
    }

    /// Methods with equally many seeds share their positions.
    fn resample_seeds(&mut self, panel: &OutcomePanel, stream: &mut Stream) {
        for &count in &self.seed_counts {
            for place in 0..count {
                let (position, mut first) = (stream.below(count), 0);
                for &seeds in &panel.seeds {
                    if seeds == count {
                        self.seeds[first + place] = position;
                    }
                    first += seeds;
                }
            }
        }
    }
}
