//! Which column of an object's measurements holds what: the coordinates, and then each
//! standard's scale and weight.

use std::sync::Arc;

use super::{Contract, Member, Object, Standard, Term, TermKind};

/// One standard of one applicable contract.
#[derive(Clone, Copy)]
pub struct Criterion<'a> {
    pub contract: &'a Contract,
    pub standard: &'a Standard,
    pub is_primary: bool,
    pub coordinate_column: usize,
    pub scale_column: Option<usize>,
    pub weight_column: Option<usize>,
    /// On the native track: the lower end's column in the spread. The upper end's follows it.
    pub spread_column: Option<usize>,
}

impl Object {
    /// The criteria of each contract in turn, with its primary standard first.
    pub fn criteria(&self) -> Vec<Criterion<'_>> {
        let mut free_columns = self.applicable().count()..;
        let mut criteria = vec![];
        for (coordinate_column, contract) in self.applicable().enumerate() {
            for (place, standard) in contract.standards.iter().enumerate() {
                criteria.push(Criterion {
                    contract,
                    standard,
                    is_primary: place == 0,
                    coordinate_column,
                    scale_column: standard.scale().and_then(|_| free_columns.next()),
                    weight_column: standard.reweight().and_then(|_| free_columns.next()),
                    spread_column: None,
                });
            }
        }
        criteria
    }

    /// The criteria of the native track. A spread has two columns for each, in this order.
    pub fn native_criteria(&self) -> Vec<Criterion<'_>> {
        let primary = self.criteria().into_iter().filter(|criterion| criterion.is_primary);
        let native =
            primary.filter_map(|primary| Some((primary, primary.contract.native.as_ref()?)));
        let criterion = |(place, (primary, standard)): (usize, _)| Criterion {
            standard,
            is_primary: false,
            scale_column: None,
            spread_column: Some(2 * place),
            ..primary
        };
        native.enumerate().map(criterion).collect()
    }

    /// What is measured on each sample, each with the contract whose pilots it uses.
    pub fn columns<'a>(&'a self) -> Vec<(&'a Contract, &'a Arc<Term>)> {
        let coordinates = self.applicable().map(|contract| (contract, &contract.coordinate.term));
        let options = |Criterion { contract, standard, .. }: Criterion<'a>| {
            let options = standard.scale().into_iter().chain(standard.reweight());
            options.map(move |option| (contract, &option.term))
        };
        coordinates.chain(self.criteria().into_iter().flat_map(options)).collect()
    }

    /// All that is worked out on each sample.
    fn parts(&self) -> impl Iterator<Item = &Term> {
        let columns = self.columns().into_iter().map(|(_, term)| term);
        columns.chain(self.schema.sample_terms()).flat_map(|term| term.parts())
    }

    /// Whether measuring needs what the model was given. A mesh is needed for its length at least.
    pub fn reads_input(&self) -> bool {
        self.schema.axes.iter().any(|axis| axis.mesh.is_some())
            || self.parts().any(|part| part.reads_input)
    }

    /// Whether the same cells count alike in every sample, and each sample is judged alone.
    pub fn has_fixed_cells(&self) -> bool {
        !self.schema.has_items()
            && self.schema.sample_terms().next().is_none()
            && self.parts().all(|part| part.extent.conditions.is_empty() && !part.is_of_group)
    }

    /// Every member of a group that a claim or a pilot names.
    pub fn members(&self) -> Vec<&Member> {
        let pilots = self.applicable().flat_map(|it| &it.pilots).map(|pilot| &pilot.of.term);
        let terms = self.columns().into_iter().map(|(_, term)| term).chain(pilots);
        terms.flat_map(|term| term.members()).map(|(_, member)| member).collect()
    }

    /// Whether it needs any of that from the inputs file, and not only from the samples table or
    /// from its further `files`.
    pub fn reads_input_files(&self) -> bool {
        self.reads_input_from(None)
    }

    pub fn reads_input_from(&self, file: Option<&str>) -> bool {
        let is_there = |part: &Term| match part.kind {
            TermKind::Input(id) | TermKind::Initial(id) => {
                let field = &self.schema.fields[id];
                field.column().is_none() && field.layout.file.as_deref() == file
            }
            _ => false,
        };
        self.schema.axes.iter().any(|axis| axis.mesh.is_some() && axis.file.as_deref() == file)
            || self.parts().any(is_there)
    }

    /// The members of a joint region. A claim that is not applicable is not among them.
    pub fn joined_as(&self, name: &str) -> Vec<Criterion<'_>> {
        self.criteria().into_iter().filter(|member| member.standard.joint() == Some(name)).collect()
    }
}
