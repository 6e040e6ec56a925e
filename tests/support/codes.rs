//! Which diagnostics a test has seen claimc raise.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

thread_local! {
    static SEEN: RefCell<BTreeSet<String>> = RefCell::default();
}

/// Notes the codes in a stream, and gives it back as it would be without `CLAIMC_SHOW_CODES`.
pub(super) fn observe(stream: &str) -> String {
    static CODE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)^(error|warning|note)\[([\w-]+)\]:|^ *"code": "([\w-]+)""#).unwrap()
    });
    let without_code = |found: &Captures| {
        let code = found.get(2).or(found.get(3)).unwrap().as_str();
        SEEN.with_borrow_mut(|seen| seen.insert(code.to_owned()));
        found.get(1).map_or(found[0].to_owned(), |severity| format!("{}:", severity.as_str()))
    };
    CODE.replace_all(stream, without_code).into_owned()
}

/// Notes the codes of diagnostics that the library has given.
pub fn observe_all(diagnostics: &claimc::Diagnostics) {
    let codes = diagnostics.records().into_iter().map(|record| record.code.to_owned());
    SEEN.with_borrow_mut(|seen| seen.extend(codes));
}

/// The codes that this thread has seen since it last asked.
pub fn take_seen() -> BTreeSet<String> {
    SEEN.take()
}

/// Fails the test at the end of its scope, unless each of these codes has been raised by then.
#[must_use]
pub fn must_raise(codes: &'static [&'static str]) -> MustRaise {
    take_seen();
    MustRaise(codes)
}

pub struct MustRaise(&'static [&'static str]);

impl Drop for MustRaise {
    fn drop(&mut self) {
        let seen = take_seen();
        let missing: Vec<_> = self.0.iter().filter(|code| !seen.contains(**code)).collect();
        assert!(missing.is_empty() || std::thread::panicking(), "{missing:?} not among {seen:?}");
    }
}
