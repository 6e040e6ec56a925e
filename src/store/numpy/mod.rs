//! NumPy's .npy and .npz files.

mod array;
mod header;
mod npy;
mod npz;

pub use header::SIGNATURE;
pub use npy::Npy;
pub use npz::Npz;
