//! Anything other than rows that took reading to find out.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::record::checksum;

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
