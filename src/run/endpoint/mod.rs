//! Takes a study through `design` and `controls`.
