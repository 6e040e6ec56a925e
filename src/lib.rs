//! Claim contracts.
