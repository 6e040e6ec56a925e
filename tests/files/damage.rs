//! Files that were cut short or corrupted.

use std::path::PathBuf;

use itertools::Itertools;

use super::plate::*;
use crate::support::Lab;

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(fixture("whole").join(name)).unwrap()
}

/// Judges each version of a file as the method named by its number, beside a sound one. A method
/// with nothing readable would stop the run, so each has a second, sound seed.
fn judge(versions: &[Vec<u8>]) -> (Lab, String) {
    let names = (0..versions.len()).map(|index| index.to_string()).collect_vec();
    let paths = names.iter().map(|name| PathBuf::from(format!("{name}/{{seed}}"))).collect_vec();
    let methods = names.iter().zip(&paths).map(|(name, path)| (&**name, &**path, LAYOUT));
    let lab = lab(TRUTH, &methods.collect_vec());
    lab.write("study.toml", lab.read("study.toml").replace("stored.h", "seeds = [0, 1]\nstored.h"));
    for (name, version) in names.iter().zip(versions) {
        lab.write(&format!("{name}/0"), version).write(&format!("{name}/1"), bytes("float32.npy"));
    }
    let stderr = lab.accept_all().run().stderr;
    assert!(!stderr.contains("HDF5-DIAG") && !stderr.contains("H5"), "{stderr}");
    (lab, stderr)
}

#[test]
fn a_file_that_is_cut_short_is_invalid_as_an_artifact_and_stops_the_run_as_a_reference() {
    let names = ["gzip.h5", "netcdf4.nc", "fortran.npy", "stored.npz", "deflated.npz"];
    let cut = |bytes: Vec<u8>| bytes[..bytes.len() - 40].to_vec();
    let versions = names.map(bytes).map(cut);
    let (lab, stderr) = judge(&versions);
    assert_eq!(stderr.matches("All its samples are invalid").count(), names.len(), "{stderr}");
    for row in lab.csv("out/verdicts.csv").iter().filter(|row| row["seed"] == "0") {
        assert!(row["verdict"] == "invalid" && row["reason"].contains("cut short"), "{row:?}");
    }
    for version in versions {
        assert_refused(with_reference("cut".as_ref(), LAYOUT).write("cut", version), "cut short");
    }
}

/// Wherever a bit flips in a file with checksums, an estimate is right or absent.
#[test]
fn a_flipped_bit_in_an_npz_is_never_misread() {
    let mut versions = vec![];
    for sound in ["stored.npz", "deflated.npz"].map(bytes) {
        for at in (0..sound.len()).step_by(sound.len() / 60) {
            let mut version = sound.clone();
            version[at] ^= 1 << (at % 8);
            versions.push(version);
        }
    }
    let rows = judge(&versions).0.csv("out/verdicts.csv");
    let (invalid, judged): (Vec<_>, Vec<_>) =
        rows.iter().partition(|row| row["verdict"] == "invalid");
    assert!(invalid.len() > rows.len() / 4 && invalid.iter().all(|row| !row["reason"].is_empty()));
    for row in judged {
        let sample: usize = row["sample"].parse().unwrap();
        assert_close(row, "estimate", coordinate(&row["claim"], sample, ERRORS[sample]));
    }
}

#[test]
fn a_damaged_chunk_is_told_without_the_librarys_stack() {
    let mut version = bytes("lzf_checksums.h5");
    let file = hdf5::File::open(fixture("whole/lzf_checksums.h5")).unwrap();
    version[file.dataset("h").unwrap().chunk_info(7).unwrap().addr as usize + 9] ^= 4;
    let rows = judge(&[version]).0.csv("out/verdicts.csv");
    let invalid = rows.iter().filter(|row| row["verdict"] == "invalid").collect_vec();
    assert_eq!(invalid.iter().map(|row| &row["sample"]).collect_vec(), ["7", "7"]);
    assert!(invalid[0]["reason"].contains("checksum"), "{invalid:?}");
}

#[test]
fn a_hostile_npy_header_is_refused() {
    let file = |header: &str| {
        let len = u32::try_from(header.len()).unwrap().to_le_bytes();
        [b"\x93NUMPY\x02\0", len.as_slice(), header.as_bytes()].concat()
    };
    let shaped =
        |shape| file(&format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}"));
    for (content, words) in [
        (shaped("(4294967296, 4294967296, 4294967296)"), "a petabyte or more"),
        (shaped("(1000000000, 3, 4, 4)"), "cut short"),
        (shaped("(-12, 3, 4, 4)"), "is damaged"),
        (shaped("(0, 3, 4, 4)"), "holds no sample"),
        (file(&"(".repeat(5000)), "is damaged"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff".to_vec(), "is damaged"),
    ] {
        assert_refused(with_artifact("model.npy").write("model.npy", content), words);
    }
}
