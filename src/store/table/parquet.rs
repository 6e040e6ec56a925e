//! A Parquet file as the CSV text that pandas would write of it, so that one reader serves both.

use std::collections::HashMap;

use common::{ReadError, ReadResult, ensure, file_error};
use itertools::Itertools;
use parquet::basic::Compression;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::Type;

use crate::{Calendar, Scalar};

pub const PARQUET_SIGNATURE: &[u8] = b"PAR1";

/// What stands for each cell of a column of lists or records.
const NESTED: &str = "[…]";

pub struct ParquetTable {
    pub text: String,
    /// The columns of floats that are narrower than doubles, by their names in lower case.
    pub(super) narrow: HashMap<String, Scalar>,
}

impl ParquetTable {
    /// The text may have up to `most` bytes.
    pub fn read(bytes: Vec<u8>, most: u64) -> ReadResult<Self> {
        ensure!(bytes.len() > 8 && bytes.ends_with(PARQUET_SIGNATURE), "{}", ReadError::CUT_SHORT);
        // The reader trusts some lengths in a page, and panics if they are wrong.
        let read = std::panic::catch_unwind(|| Self::decode(bytes, most));
        read.map_err(|_| file_error!("it cannot be read as Parquet (a page is damaged)"))?
    }

    fn decode(bytes: Vec<u8>, most: u64) -> ReadResult<Self> {
        let unreadable = |cause| file_error!("it cannot be read as Parquet ({cause})");
        let file = SerializedFileReader::new(bytes::Bytes::from(bytes)).map_err(unreadable)?;
        let mut columns = file.metadata().row_groups().iter().flat_map(|group| group.columns());
        let has_brotli = columns.any(|it| matches!(it.compression(), Compression::BROTLI(_)));
        ensure!(!has_brotli, "Brotli is not built in; save it with `compression=\"zstd\"`");
        let about = file.metadata().file_metadata();
        let (flat, nested): (Vec<_>, Vec<_>) =
            about.schema().get_fields().iter().cloned().partition(|column| is_flat(column));
        let (index, names) = (range_index(about), flat.iter().chain(&nested).map(|it| it.name()));
        let names = index.iter().map(|(name, ..)| name.as_str()).chain(names).collect_vec();
        ensure!(
            names.iter().any(|name| name.trim().eq_ignore_ascii_case("sample")),
            "it has no column `sample` of ids; \
             if pandas has them as its index, write `rename_axis(\"sample\").to_parquet(path)`"
        );
        let too_long = || file_error!("as text it has over {} MiB, the limit", most >> 20);
        if about.num_rows().saturating_mul(2 * names.len() as i64) > most as i64 {
            return Err(too_long());
        }
        let mut csv = csv::Writer::from_writer(vec![]);
        csv.write_record(&names).map_err(ReadError::of_file)?;
        let wanted = Type::group_type_builder(about.schema().name()).with_fields(flat.clone());
        let rows = file.get_row_iter(Some(wanted.build().map_err(unreadable)?));
        for (row, at) in rows.map_err(unreadable)?.zip(0_i64..) {
            let row = row.map_err(unreadable)?;
            let id = index.iter().map(|(_, start, step)| start + i128::from(at) * step);
            let cells = row.get_column_iter().zip(&flat).map(|((_, value), of)| cell(value, of));
            let cells = id.map(|id| id.to_string()).chain(cells);
            let cells = cells.chain(nested.iter().map(|_| NESTED.to_owned()));
            csv.write_record(cells).map_err(ReadError::of_file)?;
            if csv.get_ref().len() as u64 > most {
                return Err(too_long());
            }
        }
        let text = String::from_utf8(csv.into_inner().map_err(ReadError::of_file)?);
        let narrow = flat.iter().filter_map(|it| Some((it.name().to_lowercase(), narrow(it)?)));
        Ok(Self { text: text.map_err(ReadError::of_file)?, narrow: narrow.collect() })
    }
}

/// The reader of rows has no form for an interval.
fn is_flat(column: &Type) -> bool {
    column.is_primitive() && column.get_basic_info().converted_type() != ConvertedType::INTERVAL
}

fn narrow(column: &Type) -> Option<Scalar> {
    match (column.get_physical_type(), column.get_basic_info().logical_type_ref()) {
        (Physical::FLOAT, _) => Some(Scalar::Float(4)),
        (_, Some(LogicalType::Float16)) => Some(Scalar::Float(2)),
        _ => None,
    }
}

/// pandas stores an index of evenly spaced integers as its name, start and step, and in no column.
fn range_index(about: &FileMetaData) -> Option<(String, i128, i128)> {
    let pandas = about.key_value_metadata()?.iter().find(|pair| pair.key == "pandas")?;
    let pandas: serde_json::Value = serde_json::from_str(pandas.value.as_ref()?).ok()?;
    let index = &pandas["index_columns"][0];
    let name = index["name"].as_str()?;
    let is_column = about.schema().get_fields().iter().any(|column| column.name() == name);
    let [start, step] = ["start", "step"].map(|key| index[key].as_i64().map(i128::from));
    (!is_column).then_some((name.to_owned(), start?, step?))
}

fn cell(value: &Field, column: &Type) -> String {
    let date = |seconds: f64| Calendar::ProlepticGregorian.show(seconds);
    let in_nanoseconds = matches!(
        column.get_basic_info().logical_type_ref(),
        Some(LogicalType::Timestamp(time)) if time.unit == TimeUnit::NANOS
    );
    match *value {
        Field::Null => String::new(),
        Field::Bool(truth) => if truth { "True" } else { "False" }.to_owned(),
        Field::Float16(number) if number.is_nan() => String::new(),
        Field::Float(number) if number.is_nan() => String::new(),
        Field::Double(number) if number.is_nan() => String::new(),
        Field::Float16(number) => format!("{:?}", f32::from(number)),
        Field::Float(number) => format!("{number:?}"),
        Field::Double(number) => format!("{number:?}"),
        Field::Str(ref text) => text.clone(),
        Field::Bytes(ref bytes) => String::from_utf8_lossy(bytes.data()).into_owned(),
        Field::Date(days) => date(86_400.0 * f64::from(days)),
        Field::TimestampMillis(count) => date(count as f64 / 1e3),
        Field::TimestampMicros(count) => date(count as f64 / 1e6),
        Field::Long(count) if in_nanoseconds => date(count as f64 / 1e9),
        ref other => other.to_string(),
    }
}
