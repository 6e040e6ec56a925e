//! Room on the stack for recursion over expressions.

/// Runs `work` with enough stack for the deepest expression that the limits allow.
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(32 << 20, 64 << 20, work)
}
