//! Locks, sealed stages, manifests and the folder of results.

mod folder;
mod freeze;
mod methods;
mod pond;
mod stages;
mod stored;
mod unlisted;
