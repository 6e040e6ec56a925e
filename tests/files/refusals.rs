//! Files that must not be read, and what is said about each.

use ndarray::{Array3, Array5};

use super::plate::*;

const SWAPPED: &str = r#"`stored = { h = "h[sample, t, y, x]" }` would fit"#;

#[test]
fn each_refused_file_is_named_with_its_cause() {
    let expected = [
        ("appended.npy", "call `np.save` once"),
        ("bzip2.h5", "filter 307, bzip2, which is not built in"),
        ("complex.npy", "is complex"),
        ("matlab.mat", "-v7.3"),
        ("members.nc", "`member` looks like its samples' ids"),
        ("object_ids.npz", "`sample` holds pickled Python objects"),
        ("objects.npy", "never unpickles"),
        ("petabyte.h5", "a petabyte or more"),
        ("petabyte.npy", "a petabyte or more"),
        ("petabyte.npz", "a petabyte or more"),
        ("pickled.pkl", "a Python pickle"),
        ("records.npy", "named columns"),
        ("swapped.nc", SWAPPED),
        ("swapped_bare.nc", SWAPPED),
        ("swapped_labels.h5", SWAPPED),
        ("tensor.pt", "torch.save"),
        ("time_last.npy", "2 layouts would fit, and the shape cannot tell which is right"),
        ("unnamed.npz", r#"`stored = { h = "arr_0[sample, t, x, y, 0]" }` or"#),
    ];
    assert_eq!(fixtures("refused"), expected.map(|(name, _)| format!("refused/{name}")));
    for (name, words) in expected {
        assert_refused(&with_artifact(fixture("refused").join(name)), words);
    }
}

#[test]
fn the_line_that_is_offered_gives_the_right_verdicts() {
    let cases = [("swapped.nc", "h[sample, t, y, x]"), ("time_last.npy", "h[sample, x, y, t]")];
    for (name, layout) in cases {
        let path = fixture("refused").join(name);
        assert_refused(&with_artifact(&path), &format!("`stored = {{ h = \"{layout}\" }}`"));
        let lab = lab(TRUTH, &[("model", &path, layout)]);
        lab.run();
        assert_verdicts(&lab, "model", &[]);
    }
}

#[test]
fn a_reference_is_held_against_the_schema_too() {
    for (name, words) in [
        ("swapped.nc", "`stored \"h[sample, t, y, x]\"` would fit"),
        ("petabyte.h5", "a petabyte or more"),
        ("petabyte.npy", "a petabyte or more"),
    ] {
        assert_refused(&with_reference(&fixture("refused").join(name), LAYOUT), words);
    }
}

#[test]
fn a_netcdf_file_on_another_grid_is_refused() {
    for name in ["whole/netcdf4.nc", "whole/h5netcdf.nc"] {
        let lab = with_artifact("model.nc");
        // The schema names no dataset for y, so only the file says that this one labels it.
        lab.write("model.nc", std::fs::read(fixture(name)).unwrap()).with_hdf5(
            "model.nc",
            |file| {
                file.dataset("y").unwrap().write(&[100.0, 200.0, 300.0, 400.0]).unwrap();
            },
        );
        assert_refused(&lab, "the file's `y` has 100 metre, 200 metre");
    }
}

#[test]
fn a_shape_that_nothing_fits_is_shown_beside_the_one_needed() {
    let lab = with_artifact("model.h5");
    lab.dataset("model.h5", "h", &Array3::<f32>::zeros((12, 3, 16)));
    let message = refusal(&lab);
    let words = "has the shape (12, 3, 16), but h[sample, t, x, y] needs (12, 3 or 2, 4, 4)";
    assert!(message.contains(words) && !message.contains("would fit"), "{message}");
}

#[test]
fn a_spare_axis_is_not_dropped_where_that_could_mean_two_things() {
    // Either 12 samples of one channel, or one sample of 12 channels.
    let layout = "h[sample, 0, t, x, y]";
    let lab = lab(TRUTH, &[("model", "model.h5".as_ref(), layout)]);
    let values = Array5::<f32>::zeros((12, 1, 3, 4, 4)).insert_axis(ndarray::Axis(0));
    assert_refused(lab.dataset("model.h5", "h", &values), "has the shape (1, 12, 1, 3, 4, 4)");
}

#[test]
fn one_array_does_not_pass_for_two_fields() {
    let lab = with_artifact(fixture("whole/float32.npy"));
    let second = "field g(t, x, y): m stored \"g[sample, t, x, y]\"\n  accuracy";
    lab.write("plate.claim", lab.read("plate.claim").replace("accuracy", second));
    assert_refused(lab.dataset("truth.h5", "g", &truth()), "`g` would be a second");

    let grouped = "stored = { h = 'a_{sample}/u[t, x, y]', g = 'b_{sample}/u[t, x, y]' }";
    let study = lab.read("study.toml").replace(&format!("stored.h = {LAYOUT:?}"), grouped);
    assert_refused(lab.write("study.toml", study), "only those tell the fields' layouts apart");
}

#[test]
fn other_formats_are_named_by_their_content() {
    let cases: [(&[u8], &str); 8] = [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n", "git lfs pull"),
        (b"\x80\x02\x8a\x0al\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.", "torch.save"),
        (b"PAR1\x15\x04", "cut short"),
        (b"ARROW1\0\0", "an Arrow file"),
        (b"<!DOCTYPE html><title>Sign in</title>", "a web page"),
        (b"", "the file is empty"),
        (b"\0\x01\x02\x03", "not an HDF5, netCDF, .npy, .npz, .vtu, .vtp, CSV or Parquet file"),
        (b"sample,h\n0,1.5\n", "one number per sample, and `h` has axes"),
    ];
    for (content, words) in cases {
        assert_refused(with_artifact("model.h5").write("model.h5", content), words);
    }
    assert_refused(with_artifact("model.zarr").write("model.zarr/zarr.json", "{"), "zarr.json");
}
