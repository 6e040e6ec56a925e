//! The one place where a file's bytes become text.

use std::borrow::Cow;

/// The bytes are not UTF-8 text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotText {
    /// The line with the first byte that cannot be read, counted from 1.
    pub line: usize,
}

/// Reads UTF-8, or UTF-16 if a byte order mark says so. No other encoding is guessed at. A NUL is
/// refused, since it marks binary data or UTF-16 with no mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let (text, is_malformed) = decode_lossily(bytes);
    if is_malformed || text.contains('\0') {
        let before = text.split(['\u{fffd}', '\0']).next().unwrap_or_default();
        return Err(NotText { line: before.replace("\r\n", "\n").split(['\r', '\n']).count() });
    }
    Ok(text)
}

/// For a look at a file's first bytes, which may end inside a letter. What cannot be read becomes
/// U+FFFD, and the flag says whether anything did.
pub fn decode_lossily(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (text, is_malformed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_is_honoured_and_dropped() {
        for bytes in [&b"\xc3\xa9"[..], b"\xef\xbb\xbf\xc3\xa9", b"\xff\xfe\xe9\0"] {
            assert_eq!(decode(bytes).unwrap(), "é");
        }
    }

    #[test]
    fn the_first_bad_line_is_told_whatever_ends_the_lines() {
        for bytes in [&b"a\nb\n\xe9\n\xe9"[..], b"a\r\nb\r\nc\0", b"a\rb\r\xe9"] {
            assert_eq!(decode(bytes), Err(NotText { line: 3 }));
        }
    }
}
