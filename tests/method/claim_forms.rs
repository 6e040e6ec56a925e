//! Each form of claim on a field whose answer is known in closed form.

use std::f64::consts::{PI, TAU};

use ndarray::{Array1, Array2, Array3, array};

use super::fields::{Known, twice};
use super::{refusal, write_study};

/// h = 1 + x t + 2 y, on a 4 m × 2 m basin of half-metre cells, at 0, 1, …, 4 s.
fn basin() -> Known {
    let centre = |i: usize| 0.25 + 0.5 * i as f64;
    Known::new(
        "time t = nodes(0 s, 4 s, 5) given 1; axis x = cells(0 m, 4 m, 8); axis y = cells(0 m, 2 m, 4); \
         field h(t, x, y): m stored \"h[sample, t, x, y]\"; \
         region west = x < 2 m; region east = not west",
    )
    .field("h", Array3::from_shape_fn((5, 8, 4), |(t, x, y)| 1.0 + centre(x) * t as f64 + 2.0 * centre(y)))
}

/// An inverse target.
fn viscosity(value: f64) -> Known {
    Known::new("field nu: m^2/s stored \"nu[sample]\"").field("nu", ndarray::arr0(value))
}

#[test]
fn regional_quantity_and_load() {
    // The midpoint rule is exact here: the mean is h at the centre (1 m, 1 m), over 4 m².
    let basin = basin();
    basin.assert_claim(
        "mean(h[t = 2 s, west])",
        5.0,
        &[("focal [4.9 m, 5.1 m]", "supported"), ("focal [6 m, 7 m]", "refuted below")],
    );
    basin.assert_claim(
        "1000 kg/m^3 * integral(h[t = 2 s, west])",
        20_000.0,
        &[("focal (-inf, 15000 kg]", "refuted above")],
    );
}

#[test]
fn threshold_and_extent() {
    // At 4 s, h along y = 0.25 m is 1.5 + 4x, which passes 9.5 at x = 2.
    let basin = basin();
    basin.assert_claim("max(h[t = last])", 19.5, &[("focal [19 m, inf)", "supported")]);
    basin.assert_claim(
        "integral(where(h > 9.5 m, 1, 0)[t = last, y = 0.25 m])",
        2.0,
        &[("focal [150 cm, inf)", "supported"), ("focal [2.2 m, inf); gap 0.5 m", "unknown")],
    );
}

#[test]
fn oriented_flux() {
    // (u, v) = (x y, -y) on the unit square. What leaves its sides is the integral of its divergence.
    let flow = Array3::from_shape_fn((5, 5, 2), |(i, j, part)| {
        [i as f64 / 4.0, -1.0][part] * j as f64 / 4.0
    });
    let known = Known::new(
        "axis x = nodes(0 m, 1 m, 5); axis y = nodes(0 m, 1 m, 5); \
         field flow(x, y): m/s components (u, v) stored \"flow[sample, x, y, component]\"",
    )
    .field("flow", flow);
    known.assert_claim("integral(flow.u[x = 1 m])", 0.5, &[("focal (0, inf)", "supported")]);
    known.assert_claim("integral(flow.v[y = 1 m])", -1.0, &[("focal (0, inf)", "refuted below")]);
    known.assert_values(&[("integral(d(flow.u, x) + d(flow.v, y))", -0.5)]);
}

#[test]
fn event_occurrence_and_time() {
    // The highest cell stands at 4.5 + 3.75 t, and the highest in the west at 4.5 + 1.75 t.
    let basin = basin();
    basin.assert_claim("occurs(h > 19 m)", 1.0, &[("focal [0.5, inf)", "supported")]);
    basin.assert_claim("occurs(h[west] > 19 m)", 0.0, &[("focal [0.5, inf)", "refuted below")]);
    basin.assert_claim(
        "first(max(h) > 12 m, else = 9 s)",
        3.0,
        &[("focal (-inf, 3 s]", "supported")],
    );
    basin.assert_values(&[
        ("first(max(h) >= 12 m, else = 9 s)", 2.0),
        ("first(max(h[west]) > 12 m, else = 1 min)", 60.0),
        // It holds in the given frame too, but that is no prediction.
        ("first(max(h) > 0, else = 9 s)", 1.0),
    ]);
}

#[test]
fn parameter_interval() {
    let cases = [
        ("focal [0.01 m^2/s, 0.03 m^2/s]", "supported"),
        ("focal [50 cm^2/s, 150 cm^2/s]", "refuted above"),
    ];
    viscosity(0.02).assert_claim("nu", 0.02, &cases);
}

#[test]
fn directional_threshold_and_regime() {
    let regimes = "focal [2000, 4000]; complements laminar = (-inf, 1800], turbulent = [4500, inf)";
    for (nu, verdict) in
        [(0.002, "refuted laminar"), (0.001, "supported"), (0.0005, "refuted turbulent")]
    {
        viscosity(nu).assert_claim("1.5 m/s * 200 cm / nu", 3.0 / nu, &[(regimes, verdict)]);
    }
    viscosity(0.001).assert_claim(
        "log10(nu / 1 m^2/s)",
        -3.0,
        &[("focal (-inf, -2]", "supported")],
    );
}

#[test]
fn phase_fraction() {
    // Ten of the 100 cells lie on the diagonal, and half of the rest below it.
    let phases = Array2::from_shape_fn((10, 10), |(i, j)| if i > j { 12.0 } else { 3.0 });
    Known::new("axis x = cells(0, 1, 10); axis y = cells(0, 1, 10); field a(x, y) stored \"a[sample, x, y]\"")
        .field("a", phases)
        .assert_claim("fraction(a > 7.5)", 0.45, &[("focal [40%, 50%]", "supported"), ("focal [50%, inf)", "refuted below")]);
}

#[test]
fn ordered_contrast() {
    // The centres of the two halves are 2 m apart, so they differ by 2 t, and by 5 on average.
    basin().assert_claim(
        "mean(mean(h[east]) - mean(h[west]), over = t)",
        5.0,
        &[("focal (0, inf)", "supported"), ("focal (-inf, 0)", "refuted above")],
    );
}

#[test]
fn mass_conservation_starts_from_the_last_given_frame_of_the_reference() {
    let wave = |masses: [f64; 4]| {
        Array2::from_shape_fn((4, 8), |(t, x)| masses[t] + (TAU * (x + t) as f64 / 8.0).sin())
    };
    Known::new("time t = nodes(0 s, 3 s, 4) given 2; axis x = cells(0 m, 2 m, 8) periodic; field rho(t, x): kg/m stored \"rho[sample, t, x]\"")
        .predicted("rho", wave([7.0, 4.0, 4.0, 4.0]), wave([9.0, 9.0, 4.01, 3.98]))
        .assert_claim(
            "max(abs(integral(rho) / initial(integral(rho)) - 1), over = t)",
            0.005,
            // The radius is the same 0.5%, since the reference conserves mass.
            &[("focal (-inf, 1.1%]", "supported"), ("focal (-inf, 0.9%]", "unknown")],
        );
}

#[test]
fn darcy_flux_takes_its_coefficient_from_the_inputs_file() {
    // p = 3 - x², so -a ∂p/∂x is a at x = 0.5, where a = 1 + 4y integrates to 3.
    let known = Known::new(
        "axis x = nodes(0, 1, 5); axis y = cells(0, 1, 4); \
         input a(x, y) stored \"a[sample, x, y]\"; field p(x, y) stored \"p[sample, x, y]\"",
    )
    .field("p", Array2::from_shape_fn((5, 4), |(i, _)| 3.0 - (i as f64 / 4.0).powi(2)))
    .field("a", Array2::from_elem((5, 4), 100.0));
    known.lab.dataset(
        "inputs.h5",
        "a",
        &twice(&Array2::from_shape_fn((5, 4), |(_, j)| 1.5 + j as f64)),
    );
    write_study(&known.lab, "inputs = 'inputs.h5'");
    known.assert_claim(
        "integral((-a * d(p, x))[x = 0.5])",
        3.0,
        &[("focal [2.9, 3.1]", "supported")],
    );
}

#[test]
fn cos_latitude_weights_give_areas_on_the_sphere() {
    // A band's area is proportional to the cosine at its middle, so these shares are exact.
    let latitude = |i: usize| 85.0 - 10.0 * i as f64;
    Known::new(
        "axis lat = cells(90 deg, -90 deg, 18); axis lon = cells(0 deg, 360 deg, 4) periodic; \
         field T(lat, lon): K stored \"T[sample, lat, lon]\"; weight cos(lat)",
    )
    .field(
        "T",
        Array2::from_shape_fn(
            (18, 4),
            |(i, _)| if latitude(i).abs() < 30.0 { 300.0 } else { 260.0 },
        ),
    )
    .assert_values(&[
        ("fraction(T > 280 K)", 0.5),
        ("mean(T)", 280.0),
        ("std(T)", 20.0),
        ("fraction(T > 280 K and lat > 0 and lon in [300 deg, 60 deg])", 0.125),
        ("fraction(T[lat > -30 deg] < 280 K)", 1.0 / 3.0),
        ("mean(T[lat = 45 deg])", 260.0),
    ]);
}

#[test]
fn results_are_in_the_declared_units() {
    let known = Known::new(
        "time t = nodes(0 min, 2 min, 3); axis x = cells(0 km, 2 km, 2); \
         field h(t, x): cm stored \"h[sample, t, x]\"; field bed(x): m stored \"bed[sample, x]\"; \
         field q: g/kg stored \"q[sample]\"",
    )
    .field("h", array![[100.0, 110.0], [130.0, 140.0], [160.0, 170.0]])
    .field("bed", array![2.0, 4.0])
    .field("q", ndarray::arr0(8.0));
    known.assert_values(&[
        ("h[t = 60 s, x = 1500 m]", 140.0),
        ("mean((h + bed)[t = 0])", 405.0),
        ("mean((bed + h)[t = 0])", 4.05),
        ("mean(1 m + h[t = 0])", 205.0),
        ("mean((h / bed)[t = 0])", 0.3875),
        ("fraction(h[t = 0] > 1.05 m)", 0.5),
        ("fraction(h[t = last] > bed / 2)", 0.5),
        ("max(where(x < 1000 m, h, bed)[t = 0])", 400.0),
        ("first(max(h) > 1.2 m, else = 1 h)", 1.0),
        ("integral(h[t = 0]) / 1 m^2", 2100.0),
        ("mean(d(h, t)[t = 1 min]) / 1 mm/s", 5.0),
        ("sqrt(h[t = 0, x = 0.5 km] * 4 m)", 200.0),
        ("q", 8.0),
        ("exp(q)", 0.008f64.exp()),
        ("where(q > 0.7% and q < 0.009, 1, 0)", 1.0),
        ("q * sin(30 deg) + q * cos(pi)", -4.0),
    ]);
    known.assert_claim(
        "mean(h[t = 0])",
        105.0,
        &[("focal [1.05 m, inf)", "supported"), ("focal [1.1 m, inf); gap 50 mm", "refuted below")],
    );
    known.assert_claim(
        "mean(d(h, t)[t = 0])",
        30.0,
        &[("focal [0.005 m/s, 0.006 m/s]", "supported")],
    );
    known.assert_claim("mean(d(h, x)[t = 0])", 10.0, &[("focal [0.0001, 0.2 mm/m]", "supported")]);
    for wrong in ["focal [1.05, inf)", "focal [1.05 s, inf)"] {
        assert!(refusal(known.declare(&[("mean(h[t = 0])", wrong)])).contains("cm"));
    }
}

#[test]
fn a_periodic_derivative_wraps_round() {
    // The central difference of sin x is cos x times sin(h)/h.
    let h = PI / 4.0;
    Known::new("axis x = cells(0, 2 * pi, 8) periodic; field u(x) stored \"u[sample, x]\"")
        .field("u", Array1::from_shape_fn(8, |i| ((i as f64 + 0.5) * h).sin()))
        .assert_values(&[
            ("d(u, x)[x = last]", (h / 2.0).cos() * h.sin() / h),
            ("integral(u^2)", PI),
            ("rms(u)", 0.5f64.sqrt()),
        ]);
}

/// A square of sea, with a channel one cell wide to the east and another to the north.
fn coast() -> Known {
    let wet = array![[1, 1, 1], [1, 1, 0], [1, 0, 0]];
    let on_water = |f: fn(f64, f64) -> f64| {
        Array2::from_shape_fn((3, 3), |(i, j)| {
            if wet[[i, j]] == 1 { f(i as f64, j as f64) } else { f64::NAN }
        })
    };
    Known::new(
        "axis x = cells(0, 3, 3); axis y = cells(0, 3, 3); \
         field u(x, y) stored \"u[sample, x, y]\"; field v(x, y) stored \"v[sample, x, y]\"; \
         map wet(x, y) stored \"wet[x, y]\"; map depth(x, y) stored \"depth[x, y]\"; mask keep wet == 1",
    )
    .field("u", on_water(|x, _| 2.0 * x))
    .field("v", on_water(|_, y| 3.0 * y))
    .grid("depth", wet.mapv(|wet| if wet == 1 { 10.0 } else { -500.0 }))
    .grid("wet", wet.clone())
}

#[test]
fn masked_cells_are_left_out_of_maps_and_coordinates_too() {
    coast().assert_values(&[
        ("integral(u) / integral(depth)", 8.0 / 60.0),
        ("max(u) * max(x * y)", 4.0 * 2.25),
    ]);
}

#[test]
fn a_divergence_leaves_out_the_cells_where_either_derivative_is_missing() {
    coast().assert_values(&[("integral(d(u, x) + d(v, y))", 4.0 * 5.0)]);
}

#[test]
fn two_different_regions_are_not_combined() {
    let coordinate = "mean(u[x != 1.5 or y != 0.5] + v[x != 0.5 or y != 1.5])";
    assert!(refusal(coast().declare(&[(coordinate, "focal [0, inf)")])).contains("region"));
}
