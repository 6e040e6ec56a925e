//! The analysis `interventions`.
