//! The attributes of a group or dataset, and the names of a dataset's dimensions.

use hdf5::types::{
    FixedAscii, FixedUnicode, TypeDescriptor, VarLenArray, VarLenAscii, VarLenUnicode,
};
use hdf5::{Container, H5Type, ObjectReference1, ReferencedObject};

use crate::array::Attribute;

/// A header that claims more values in an attribute is damaged.
const MOST_VALUES: usize = 1 << 20;

/// How netCDF marks the empty dataset that stands for a dimension with no coordinates.
const BARE_DIMENSION: &str = "This is a netCDF dimension but not a netCDF variable";

/// A scale's name is searched for among no more neighbours than this.
pub(super) const MOST_NEIGHBOURS: u64 = 1000;

pub(super) struct Attributes {
    owner: hdf5::Location,
    /// Asking for an attribute that is not there is slow.
    names: Vec<String>,
}

impl Attributes {
    pub fn of(owner: &hdf5::Location) -> Self {
        Self { owner: owner.clone(), names: owner.attr_names().unwrap_or_default() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|known| known == name)
    }

    fn get(&self, name: &str) -> Option<hdf5::Attribute> {
        let attribute = self.has(name).then(|| self.owner.attr(name).ok())??;
        (attribute.space().ok()?.size() <= MOST_VALUES).then_some(attribute)
    }

    pub fn value(&self, name: &str) -> Option<Attribute> {
        let numbers = self.get(name).and_then(|attribute| attribute.read_raw().ok());
        let value =
            numbers.map(Attribute::Numbers).or_else(|| self.text(name).map(Attribute::Text));
        value.or(self.has(name).then_some(Attribute::Other))
    }

    pub fn texts(&self, name: &str) -> Option<Vec<String>> {
        let attribute = self.get(name)?;
        texts(&attribute).ok()
    }

    fn text(&self, name: &str) -> Option<String> {
        self.texts(name)?.pop().filter(|text| !text.is_empty())
    }

    pub fn mark_a_bare_dimension(&self) -> bool {
        self.text("NAME").is_some_and(|name| name.starts_with(BARE_DIMENSION))
    }

    /// Each dimension's h5py label, or else the name of its scale, as netCDF has it; or "".
    pub fn dimensions(&self, rank: usize, path: &str) -> Vec<String> {
        let mut names = self.texts("DIMENSION_LABELS").unwrap_or_default();
        names.resize(rank, String::new());
        for (name, scale) in names.iter_mut().zip(self.scales()).filter(|(name, _)| name.is_empty())
        {
            *name = scale.and_then(|scale| self.scale_name(&scale, path)).unwrap_or_default();
        }
        names
    }

    /// The first dataset that is attached to each dimension.
    pub fn scales(&self) -> impl Iterator<Item = Option<hdf5::Dataset>> {
        let scales = self.get("DIMENSION_LIST").map(|list| list.read_raw());
        let scales: Vec<VarLenArray<ObjectReference1>> =
            scales.and_then(Result::ok).unwrap_or_default();
        scales.into_iter().map(|scales| match self.owner.dereference(scales.first()?) {
            Ok(ReferencedObject::Dataset(scale)) => Some(scale),
            _ => None,
        })
    }

    fn scale_name(&self, scale: &hdf5::Dataset, path: &str) -> Option<String> {
        let name = Attributes::of(scale).text("NAME");
        if let Some(name) = name.filter(|name| !name.starts_with(BARE_DIMENSION)) {
            return Some(name);
        }
        // The library finds a name by walking the whole file, which is too slow to do for each of
        // thousands of groups. So a dataset in a group looks among its neighbours only.
        let parent = path.trim_start_matches('/').rsplit_once('/').map_or("/", |(group, _)| group);
        let group = self.owner.file().ok()?.group(parent).ok()?;
        if group.len() > MOST_NEIGHBOURS {
            return None;
        }
        if parent == "/" {
            return scale.name().rsplit('/').next().map(str::to_owned);
        }
        let token = scale.loc_info().ok()?.token;
        let is_scale = |name: &String| group.loc_info_by_name(name).is_ok_and(|i| i.token == token);
        group.member_names().ok()?.into_iter().find(is_scale)
    }
}

/// All values of a dataset or attribute, as texts.
pub(super) fn texts(container: &Container) -> hdf5::Result<Vec<String>> {
    fn all<T: H5Type>(from: &Container, text: fn(&T) -> String) -> hdf5::Result<Vec<String>> {
        Ok(from.read_raw::<T>()?.iter().map(text).collect())
    }
    fn lossy(text: &impl AsRef<[u8]>) -> String {
        String::from_utf8_lossy(text.as_ref()).into_owned()
    }
    const LONGEST: usize = 256;
    match container.dtype()?.to_descriptor()? {
        TypeDescriptor::Integer(_) => all(container, i64::to_string),
        TypeDescriptor::Unsigned(_) => all(container, u64::to_string),
        TypeDescriptor::Float(_) => all(container, f64::to_string),
        TypeDescriptor::Boolean => all(container, bool::to_string),
        TypeDescriptor::VarLenAscii => all::<VarLenAscii>(container, lossy),
        TypeDescriptor::VarLenUnicode => all::<VarLenUnicode>(container, lossy),
        TypeDescriptor::FixedAscii(..=LONGEST) => all::<FixedAscii<LONGEST>>(container, lossy),
        TypeDescriptor::FixedUnicode(..=LONGEST) => all::<FixedUnicode<LONGEST>>(container, lossy),
        other => Err(format!("its type is {other}").into()),
    }
}
