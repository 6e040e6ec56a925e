//! Tells the code what the HDF5 that is linked can do.

fn main() {
    let is_from = |version: &str| std::env::var_os(format!("DEP_HDF5_VERSION_{version}")).is_some();
    let has_optional_locks = is_from("1_12_1") || is_from("1_10_7") && !is_from("1_12_0");
    println!("cargo::rerun-if-changed=build.rs");
    // Version 2.0 changed the call that reads a raw chunk.
    for (name, holds) in [("hdf5_2", is_from("2_0_0")), ("hdf5_optional_locks", has_optional_locks)]
    {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if holds {
            println!("cargo::rustc-cfg={name}");
        }
    }
}
