//! Holds the direct path against the library, and both against the values that were written.

use std::path::Path;

use common::random::Stream;
use common::{Blame, ReadResult};
use hdf5::dataset::ChunkOpts;
use hdf5::datatype::ByteOrder;
use hdf5::types::TypeDescriptor;
use hdf5::{DatasetBuilder, Datatype, H5Type};
use itertools::iproduct;
use ndarray::{Array3, s};

use super::Hdf5File;
use crate::shared_file::SharedFile;
use crate::{Indices, Precision, Store};

const SHAPE: [usize; 3] = [5, 7, 11];
/// Divides no dimension, so there are edge chunks along each.
const CHUNK: [usize; 3] = [2, 3, 4];

fn values<T: From<f32>>() -> Array3<T> {
    Array3::from_shape_fn(SHAPE, |(i, j, k)| ((100 * i + 10 * j) as f32 + k as f32 / 7.0).into())
}

fn write<T: H5Type + From<f32>>(
    file: &hdf5::File,
    set_up: impl Fn(DatasetBuilder) -> DatasetBuilder,
) {
    set_up(file.new_dataset_builder()).with_data(&values::<T>()).create("u").unwrap();
}

fn create(path: &Path, user_block: u64) -> hdf5::File {
    hdf5::File::with_options().with_fcpl(|list| list.userblock(user_block)).create(path).unwrap()
}

fn open(path: &Path) -> ReadResult<Hdf5File> {
    Hdf5File::open(path, SharedFile::open(path).unwrap())
}

/// Reads the whole and 200 random regions. Returns how many of them the direct path took.
fn read_regions<T: Precision + PartialEq + std::fmt::Debug>(
    path: &Path,
    expected: &Array3<T>,
) -> usize {
    let file = open(path).unwrap();
    let (dataset, stored) = (file.dataset("u").unwrap(), file.array("u").unwrap());
    // NaN must equal itself here.
    let bits = |values: &[T]| values.iter().map(|&v| v.into().to_bits()).collect::<Vec<u64>>();
    let mut stream = Stream::new(1, 0);
    let mut indices = |len: usize| match (stream.below(3), stream.below(len), 1 + stream.below(5)) {
        (0, ..) => Indices::over(0..len),
        (kind, start, step) => {
            let step = if kind == 1 { 1 } else { step };
            Indices { start, step, count: 1 + stream.below((len - start).div_ceil(step)) }
        }
    };
    let regions = [SHAPE.map(|len| Indices::over(0..len))]
        .into_iter()
        .chain((0..200).map(|_| SHAPE.map(&mut indices)));
    let is_direct = |region: &[Indices; 3]| {
        let all = |indices: Indices| (indices.start..=indices.last()).step_by(indices.step);
        let expected: Vec<T> = iproduct!(all(region[0]), all(region[1]), all(region[2]))
            .map(|at| expected[at])
            .collect();
        let [mut chosen, mut library, mut direct] =
            [(); 3].map(|()| vec![T::default(); expected.len()]);
        dataset.read(region, &mut chosen).unwrap();
        stored.read_by_library(region, &mut library).unwrap();
        assert_eq!(
            [bits(&chosen), bits(&library)],
            [bits(&expected), bits(&expected)],
            "{region:?}"
        );
        let is_direct = stored.read_directly(region, &mut direct).unwrap();
        assert!(!is_direct || direct == expected, "{region:?}");
        is_direct
    };
    regions.filter(is_direct).count()
}

const ALL: usize = 201;

#[test]
fn each_layout_gives_the_written_values_by_the_expected_path() {
    type SetUp = fn(DatasetBuilder) -> DatasetBuilder;
    let layouts: [(&str, SetUp, usize); 10] = [
        ("contiguous", |builder| builder, ALL),
        ("plain chunks", |builder| builder.chunk(CHUNK), ALL),
        ("one chunk", |builder| builder.chunk(SHAPE).deflate(1), ALL),
        ("frame chunks", |builder| builder.chunk([1, 7, 11]).shuffle().deflate(1), ALL),
        ("shuffle", |builder| builder.chunk(CHUNK).shuffle(), ALL),
        ("shuffle and gzip", |builder| builder.chunk(CHUNK).shuffle().deflate(4), ALL),
        ("checksums", |builder| builder.chunk(CHUNK).deflate(4).fletcher32(), ALL),
        ("lzf", |builder| builder.chunk(CHUNK).shuffle().lzf(), ALL),
        ("compact", |builder| builder.layout(hdf5::dataset::Layout::Compact), 0),
        (
            "raw edges",
            |builder| {
                builder.chunk(CHUNK).shuffle().chunk_opts(ChunkOpts::DONT_FILTER_PARTIAL_CHUNKS)
            },
            0,
        ),
    ];
    let folder = tempfile::tempdir().unwrap();
    for ((name, set_up, direct), user_block) in iproduct!(layouts, [0, 512]) {
        let path = folder.path().join("data.h5");
        write::<f32>(&create(&path, user_block), set_up);
        assert_eq!(read_regions(&path, &values::<f32>()), direct, "{name}");
        write::<f64>(&create(&path, user_block), set_up);
        assert_eq!(read_regions(&path, &values::<f64>()), direct, "{name}");
    }
}

#[test]
fn big_endian_values_are_swapped() {
    let folder = tempfile::tempdir().unwrap();
    for chunked in [false, true] {
        let path = folder.path().join("data.h5");
        let big = Datatype::from_descriptor(&TypeDescriptor::Float(hdf5::types::FloatSize::U4))
            .unwrap()
            .with_byte_order(ByteOrder::BigEndian)
            .unwrap();
        let file = hdf5::File::create(&path).unwrap();
        let builder = if chunked {
            file.new_dataset_builder().chunk(CHUNK).shuffle().deflate(1)
        } else {
            file.new_dataset_builder()
        };
        let dataset = builder.empty_as(&big).shape(SHAPE).create("u").unwrap();
        dataset.write(&values::<f32>()).unwrap();
        assert_eq!(dataset.dtype().unwrap().byte_order(), ByteOrder::BigEndian);
        drop((dataset, file));
        assert_eq!(read_regions(&path, &values::<f32>()), ALL);
    }
}

#[test]
fn what_was_never_written_reads_as_nan_whatever_the_fill_value() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data.h5");
    let builder = || create(&path, 512).new_dataset::<f32>().fill_value(9.0_f32);
    let mut expected = Array3::from_elem(SHAPE, f32::NAN);

    builder().shape(SHAPE).create("u").unwrap();
    assert_eq!(read_regions(&path, &expected), 0);

    let part = values::<f32>().slice(s![..4, .., ..]).to_owned();
    expected.slice_mut(s![..4, .., ..]).assign(&part);
    let dataset = builder().chunk(CHUNK).deflate(1).shape(SHAPE).create("u").unwrap();
    dataset.write_slice(&part, s![..4, .., ..]).unwrap();
    drop(dataset);
    assert!((1..ALL).contains(&read_regions(&path, &expected)));
}

#[test]
fn a_link_into_another_file_is_left_to_the_library() {
    let folder = tempfile::tempdir().unwrap();
    let [outer, inner] = ["outer.h5", "inner.h5"].map(|name| folder.path().join(name));
    write::<f32>(&hdf5::File::create(&inner).unwrap(), |builder| builder);
    hdf5::File::create(&outer).unwrap().link_external(inner.to_str().unwrap(), "u", "u").unwrap();
    assert_eq!(read_regions(&outer, &values::<f32>()), 0);
    assert!(open(&outer).unwrap().dataset("u").unwrap().other_files.len() == 1);
}

#[test]
fn a_damaged_chunk_is_a_fault_and_spares_the_others() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data.h5");
    for checksummed in [false, true] {
        let file = hdf5::File::create(&path).unwrap();
        write::<f32>(&file, |builder| {
            if checksummed {
                builder.chunk([1, 7, 11]).fletcher32()
            } else {
                builder.chunk([1, 7, 11]).deflate(1)
            }
        });
        let chunk = file.dataset("u").unwrap().chunk_info(2).unwrap();
        drop(file);
        let mut bytes = std::fs::read(&path).unwrap();
        bytes[(chunk.addr + chunk.size / 2) as usize] ^= 0x10;
        std::fs::write(&path, bytes).unwrap();

        let dataset = open(&path).unwrap().dataset("u").unwrap();
        let read = |row: usize| {
            dataset.read(
                &[Indices::over(row..row + 1), Indices::over(0..7), Indices::over(0..11)],
                &mut [0.0_f32; 77],
            )
        };
        let blames = [0, 1, 2, 3, 4].map(|row| read(row).err().map(|error| error.blame));
        assert_eq!(blames, [None, None, Some(Blame::Sample), None, None]);
    }
}

#[test]
fn a_truncated_file_is_a_fault_even_if_it_is_cut_while_open() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data.h5");
    write::<f32>(&hdf5::File::create(&path).unwrap(), |builder| builder);
    let dataset = open(&path).unwrap().dataset("u").unwrap();
    let file = std::fs::File::options().write(true).open(&path).unwrap();
    file.set_len(file.metadata().unwrap().len() - 100).unwrap();

    let while_open = dataset.read(&Indices::whole(&SHAPE), &mut [0.0_f32; 385]).unwrap_err();
    drop(dataset);
    for error in [while_open, open(&path).err().unwrap()] {
        assert!(error.blame == Blame::File && error.message().contains("cut short"), "{error}");
    }
}
