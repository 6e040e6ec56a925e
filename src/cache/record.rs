//! Rows and memos as bytes, with a checksum.

use std::path::PathBuf;

use common::ReadError;
use engine::Rows;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// It covers the key too, so a record cannot pass for one of another key.
fn checksum(key: &str, content: &[u8]) -> u64 {
    let mut crc = libdeflater::Crc::new();
    crc.update(key.as_bytes());
    crc.update(content);
    crc.sum().into()
}

/// In little-endian 64-bit words: the content's length and checksum, the number of samples, their
/// positions, their values, and for each fault its sample, its length and its text.
pub(super) fn encode(rows: &Rows, key: &str) -> Vec<u8> {
    let word = |size: usize| (size as u64).to_le_bytes();
    let mut content = word(rows.samples.len()).to_vec();
    content.extend(rows.samples.iter().copied().flat_map(word));
    content.extend(rows.values.iter().flat_map(|value| value.to_le_bytes()));
    for (sample, fault) in &rows.faults {
        content.extend([*sample, fault.message().len()].into_iter().flat_map(word));
        content.extend(fault.message().bytes());
    }
    [&word(content.len())[..], &checksum(key, &content).to_le_bytes(), &content].concat()
}

/// Every record up to the first damaged one, of `width` values a row.
pub(super) fn decode_all(mut bytes: &[u8], key: &str, width: usize) -> Vec<Rows> {
    std::iter::from_fn(|| decode(&mut bytes, key, width)).collect()
}

fn decode(bytes: &mut &[u8], key: &str, width: usize) -> Option<Rows> {
    fn word(bytes: &mut &[u8]) -> Option<u64> {
        Some(u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?))
    }
    let size = |bytes: &mut &[u8]| usize::try_from(word(bytes)?).ok();
    let (len, sum) = (size(bytes)?, word(bytes)?);
    let content = &mut bytes.split_off(..len).filter(|content| checksum(key, content) == sum)?;
    let samples: Vec<_> = (0..size(content)?).map(|_| size(content)).collect::<Option<_>>()?;
    let values = (0..samples.len() * width).map(|_| word(content).map(f64::from_bits));
    let values = values.collect::<Option<_>>()?;
    let mut faults = vec![];
    while !content.is_empty() {
        let (sample, len) = (size(content)?, size(content)?);
        let text = str::from_utf8(content.split_off(..len)?).ok()?;
        faults.push((sample, ReadError::of_sample(text)));
    }
    Some(Rows { samples, values, faults, were_read: true })
}

/// Anything other than rows that took reading to find out.
pub(crate) struct Memo {
    pub(super) path: PathBuf,
    pub(super) key: String,
}

impl Memo {
    /// Nothing if it was never kept, or is damaged.
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        let (sum, content): (u64, serde_json::Value) =
            serde_json::from_slice(&std::fs::read(&self.path).ok()?).ok()?;
        let is_sound = sum == checksum(&self.key, content.to_string().as_bytes());
        serde_json::from_value(content).ok().filter(|_| is_sound)
    }

    /// A memo that cannot be written, or is cut short, only costs the next run its reading.
    pub fn write(&self, finding: &impl Serialize) {
        let content = serde_json::json!(finding).to_string();
        let sum = checksum(&self.key, content.as_bytes());
        let _ = std::fs::write(&self.path, format!("[{sum},{content}]\n"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows() -> Rows {
        Rows {
            samples: vec![3, 9],
            values: vec![1.5, -0.25, 2.0, -8.0],
            faults: vec![(9, ReadError::of_sample("bad"))],
            were_read: true,
        }
    }

    #[test]
    fn the_committed_record_of_format_1_still_opens() {
        let mut stored = &include_bytes!("../../tests/fixtures/format-1/record.rows")[..];
        assert_eq!(decode(&mut stored, "key", 2), Some(rows()));
    }

    #[test]
    fn no_cut_or_flipped_bit_passes() {
        let record = encode(&rows(), "key");
        assert_eq!(decode(&mut &record[..], "key", 2), Some(rows()));
        assert_eq!(decode(&mut &record[..], "other", 2), None);
        for at in 0..record.len() {
            let mut flipped = record.clone();
            flipped[at] ^= 1;
            assert_eq!(
                (decode(&mut &flipped[..], "key", 2), decode(&mut &record[..at], "key", 2)),
                (None, None)
            );
        }
    }
}
