//! Rows as bytes, with a checksum.

use common::ReadError;
use engine::Rows;
use itertools::Itertools;

/// It covers the key too, so a record cannot pass for one of another key.
pub(super) fn checksum(key: &str, content: &[u8]) -> u64 {
    let mut crc = libdeflater::Crc::new();
    crc.update(key.as_bytes());
    crc.update(content);
    crc.sum().into()
}

/// In little-endian 64-bit words: the content's length and checksum, the number of samples, their
/// positions, their values, and for each fault its sample, its length and its text.
pub(super) fn encode(rows: &Rows, key: &str) -> Vec<u8> {
    let words = [rows.samples.len()]
        .into_iter()
        .chain(rows.samples.iter().copied())
        .map(|word| word as u64);
    let mut content = words
        .chain(rows.values.iter().map(|value| value.to_bits()))
        .flat_map(u64::to_le_bytes)
        .collect_vec();
    for (sample, fault) in &rows.faults {
        content.extend(
            [*sample as u64, fault.message().len() as u64]
                .into_iter()
                .flat_map(u64::to_le_bytes)
                .chain(fault.message().bytes()),
        );
    }
    [&(content.len() as u64).to_le_bytes()[..], &checksum(key, &content).to_le_bytes(), &content]
        .concat()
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
    let values = (0..samples.len() * width)
        .map(|_| word(content).map(f64::from_bits))
        .collect::<Option<_>>()?;
    let mut faults = vec![];
    while !content.is_empty() {
        let (sample, len) = (size(content)?, size(content)?);
        faults
            .push((sample, ReadError::of_sample(str::from_utf8(content.split_off(..len)?).ok()?)));
    }
    Some(Rows { samples, values, faults, were_read: true })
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
