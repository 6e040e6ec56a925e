//! netCDF-3 in its three forms: classic, with 64-bit offsets, and with 64-bit data.

use std::io::Read;

use common::{ReadError, ReadResult, Remedy, bail, ensure, file_error};
use itertools::Itertools;
use netcdf_reader::classic::data::compute_record_stride;
use netcdf_reader::classic::header::{ClassicHeader, parse_header};
use netcdf_reader::{NcAttrValue, NcFormat, NcType, NcVariable};

use crate::array::{ArrayReader, Attribute, ReadRegion, is_absurdly_large};
use crate::cf::default_fill;
use crate::item::{Item, ItemKind};
use crate::shared_file::SharedFile;
use crate::store::absent;
use crate::{Dataset, Indices, Precision, Scalar, Store, StoreFormat};

/// A header does not tell its length. Nearly all are within the first of these.
const HEADER_BYTES: [u64; 2] = [1 << 16, 1 << 26];

pub struct Netcdf3 {
    file: SharedFile,
    header: ClassicHeader,
    /// The bytes from one entry of the unlimited dimension to the next.
    record_bytes: u64,
}

pub fn form(head: &[u8]) -> Option<NcFormat> {
    match head.strip_prefix(b"CDF")?.first()? {
        1 => Some(NcFormat::Classic),
        2 => Some(NcFormat::Offset64),
        5 => Some(NcFormat::Cdf5),
        _ => None,
    }
}

impl Netcdf3 {
    pub fn open(file: SharedFile, form: NcFormat) -> ReadResult<Self> {
        let damaged = |cause| file_error!("its header is damaged or cut short ({cause})");
        let parse = |len: u64| {
            let mut bytes = vec![];
            file.at(0).take(len).read_to_end(&mut bytes)?;
            parse_header(&bytes, form).map_err(damaged)
        };
        let header = parse(HEADER_BYTES[0]).or_else(|_| parse(HEADER_BYTES[1]))?;
        let record_bytes = compute_record_stride(&header.variables).map_err(damaged)?;
        let store = Self { file, header, record_bytes };
        store.header.variables.iter().try_for_each(|variable| store.check_size(variable))?;
        Ok(store)
    }

    /// The C library would read on past the file's end, and give zeros.
    fn check_size(&self, variable: &NcVariable) -> ReadResult<()> {
        let Variable { shape, item, record_bytes, .. } = self.variable(variable)?;
        let is_misplaced = variable.dimensions.iter().skip(1).any(|it| it.is_unlimited);
        ensure!(
            !is_absurdly_large(&shape, item.width) && !is_misplaced,
            "`{}` claims the shape ({}); the header is damaged",
            variable.name,
            shape.iter().join(", ")
        );
        let size = |shape: &[usize]| (item.width * shape.iter().product::<usize>()) as u128;
        let bytes = match record_bytes {
            _ if shape.contains(&0) => return Ok(()),
            Some(step) => (shape[0] - 1) as u128 * u128::from(step) + size(&shape[1..]),
            None => size(&shape),
        };
        let end = u128::from(variable.data_offset) + bytes;
        ensure!(end <= self.file.len.into(), "{}", ReadError::CUT_SHORT);
        Ok(())
    }

    fn find(&self, path: &str) -> Option<&NcVariable> {
        self.header.variables.iter().find(|it| it.name == path.trim_start_matches('/'))
    }

    fn named(&self, path: &str) -> ReadResult<Variable> {
        self.variable(self.find(path).ok_or_else(|| absent(self, "dataset", path))?)
    }

    /// The last dimension of letters is the length of a text.
    fn variable(&self, about: &NcVariable) -> ReadResult<Variable> {
        let mut shape = about.shape().into_iter().map(|len| len as usize).collect_vec();
        let width = about.dtype.size().map_err(ReadError::of_file)?;
        let item = match about.dtype {
            NcType::Char => {
                let is_record = shape.len() == 1 && about.is_record_var;
                let letters = shape.pop_if(|len| *len > 0 && !is_record).unwrap_or(1);
                Item::new(ItemKind::Bytes, letters, true)
            }
            NcType::Float | NcType::Double => Item::number(Scalar::Float(width), true),
            NcType::Byte | NcType::Short | NcType::Int | NcType::Int64 => {
                Item::number(Scalar::Signed(width), true)
            }
            _ => Item::number(Scalar::Unsigned(width), true),
        };
        let record_bytes = Some(self.record_bytes).filter(|_| about.is_record_var);
        Ok(Variable { about: about.clone(), shape, item, record_bytes, file: self.file.clone() })
    }
}

struct Variable {
    about: NcVariable,
    shape: Vec<usize>,
    item: Item,
    /// If its first dimension is the unlimited one, whose entries lie between other variables'.
    record_bytes: Option<u64>,
    file: SharedFile,
}

impl Variable {
    fn read_bytes(&self, region: &[Indices], out: &mut [u8]) -> ReadResult<()> {
        let (start, width) = (self.about.data_offset, self.item.width);
        let Some(step) = self.record_bytes else {
            return Ok(self.file.at(start).read_region(&self.shape, width, region, 0, out)?);
        };
        for (record, out) in region[0].iter().zip(out.chunks_mut(out.len() / region[0].count)) {
            let file = self.file.at(start + record as u64 * step);
            file.read_region(&self.shape[1..], width, &region[1..], 0, out)?;
        }
        Ok(())
    }
}

impl ReadRegion for Variable {
    fn read<T: Precision>(&self, region: &[Indices], out: &mut [T]) -> ReadResult<()> {
        self.item.numbers(out, |bytes| self.read_bytes(region, bytes))
    }
}

impl ArrayReader for Variable {
    fn attribute(&self, name: &str) -> Option<Attribute> {
        match self.about.attribute(name).map(|attribute| &attribute.value) {
            Some(NcAttrValue::Chars(text)) => Some(Attribute::Text(text.clone())),
            Some(value) => Some(value.as_f64_vec().map_or(Attribute::Other, Attribute::Numbers)),
            None if name == "_FillValue" => {
                Some(Attribute::Numbers(vec![default_fill(self.item.scalar("").ok()?)?]))
            }
            None => None,
        }
    }
}

impl Store for Netcdf3 {
    fn format(&self) -> StoreFormat {
        StoreFormat::Netcdf3
    }

    fn list(&self, group: &str) -> ReadResult<Vec<String>> {
        if !group.is_empty() {
            return Err(file_error!("a netCDF-3 file has no groups").with(Remedy::Layout));
        }
        Ok(self.header.variables.iter().map(|it| it.name.clone()).sorted().collect())
    }

    fn shape(&self, path: &str) -> ReadResult<Option<Vec<usize>>> {
        self.find(path).map(|about| Ok(self.variable(about)?.shape)).transpose()
    }

    fn dataset(&self, path: &str) -> ReadResult<Dataset> {
        let variable = self.named(path)?;
        let names = variable.about.dimensions.iter().map(|it| it.name.clone()).collect();
        let (shape, scalar) = (variable.shape.clone(), variable.item.scalar(path)?);
        let mut dataset = Dataset::new(path, shape, scalar, variable)?;
        dataset.dimensions = names;
        Ok(dataset)
    }

    fn texts(&self, path: &str) -> ReadResult<Vec<String>> {
        let variable = self.named(path)?;
        let mut bytes = vec![0; variable.item.width * variable.shape.iter().product::<usize>()];
        if bytes.is_empty() {
            bail!("`{path}` is empty");
        }
        variable.read_bytes(&Indices::whole(&variable.shape), &mut bytes)?;
        Ok(variable.item.texts(bytes))
    }

    fn attribute_of(&self, owner: &str, name: &str) -> ReadResult<Option<Vec<String>>> {
        let all = match owner {
            "" => Some(&self.header.global_attributes),
            _ => self.find(owner).map(|variable| &variable.attributes),
        };
        let value = all.into_iter().flatten().find(|it| it.name == name).map(|it| &it.value);
        let numbers = |all: Vec<f64>| all.iter().map(f64::to_string).collect();
        Ok(value
            .and_then(|it| it.as_string().map(|text| vec![text]).or(it.as_f64_vec().map(numbers))))
    }
}
