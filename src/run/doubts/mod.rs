//! Signs that the data are not what the study takes them for.
