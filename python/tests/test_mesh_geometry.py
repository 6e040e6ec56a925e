"""Sizes, normals and probes against closed forms, on arrays in memory."""

import itertools

import meshio
import numpy as np
import pytest
import pyvista as pv
from lab import CLAIM

import claimc

SCHEMA = """
axis node = nodes(mesh)
axis cell = cells(mesh)
field u(node) stored "{file}/u[node]"
field p(cell) stored "{file}/p[cell]"
"""
SLOPE, BOX = np.array([2.0, -3.0, 5.0]), np.array([1.0, 2.0, 3.0])
CORNERS = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], float)
CORNERS = np.r_[CORNERS, np.add(CORNERS, [0, 0, 1]), [[0.5, 0.5, 0.5], [0.5, 0, 0]]] * BOX
FACES = [[0, 1, 2, 3], [7, 6, 5, 4], [4, 5, 1, 0], [5, 6, 2, 1], [6, 7, 3, 2], [7, 4, 0, 3]]
# Each fills a side, a face or the whole of the box, and so has this dimension.
FILLINGS = {
    "line": (1, [[0, 9], [9, 1]]),
    "triangle": (2, [[0, 9, 3], [9, 1, 2], [3, 2, 9]]),
    "quad": (2, [[0, 1, 2, 3]]),
    "polygon": (2, [[0, 9, 1, 2, 3]]),
    "tetra": (3, [[0, 1, 3, 4], [1, 2, 3, 6], [1, 4, 5, 6], [3, 4, 6, 7], [1, 3, 4, 6]]),
    "hexahedron": (3, [list(range(8))]),
    "wedge": (3, [[0, 1, 3, 4, 5, 7], [1, 2, 3, 5, 6, 7]]),
    "pyramid": (3, [[*face, 8] for face in FACES]),
}


def calibrated(coordinate, fields, inputs, schema=SCHEMA):
    claim = CLAIM.format(number=0, coordinate=coordinate).replace("[0,", "[0.1,")
    contract = claimc.compile(f"schema lab {{\n{schema}\naccuracy rmse\n}}\n{claim}")["c0"]
    return contract.calibrate(fields, fields, inputs=inputs)


def values(coordinate, fields, inputs, schema=SCHEMA):
    judged = calibrated(coordinate, fields, inputs, schema).judge(fields, inputs=inputs)
    return judged.verdicts.estimate.to_numpy(float)


def linear(points):
    return 7 + points @ SLOPE


def with_linear_fields(points, kind, cells):
    centres = points[np.array(cells)].mean(axis=1)
    return meshio.Mesh(points, [(kind, cells)], {"u": linear(points)}, {"p": [linear(centres)]})


def value(coordinate, mesh):
    return values(coordinate, [mesh], [mesh])[0]


@pytest.mark.parametrize("kind", FILLINGS)
def test_a_linear_field_is_integrated_and_probed_exactly(kind):
    dimension, cells = FILLINGS[kind]
    mesh = with_linear_fields(CORNERS, kind, cells)
    within = np.arange(3) < dimension
    size, mean = BOX[within].prod(), linear(BOX * within / 2)
    assert value("integral(1 + 0 * p)", mesh) == pytest.approx(size, rel=1e-14)
    assert value("integral(1 + 0 * u)", mesh) == pytest.approx(size, rel=1e-14)
    # The mean of this polygon's corners is not its centroid.
    if kind != "polygon":
        assert value("integral(p)", mesh) == pytest.approx(size * mean, rel=1e-14)
        assert value("mean(u)", mesh) == pytest.approx(mean, rel=1e-14)
    for place in np.random.default_rng(0).random((5, 3)) * BOX * within:
        probe = "u[node = linear({}, {}, {})]".format(*place)
        assert value(probe, mesh) == pytest.approx(linear(place), rel=1e-13)


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_any_simplex(dimension):
    points = np.random.default_rng(dimension).normal(size=(dimension + 1, 3))
    edges = points[1:] - points[0]
    size = np.sqrt(np.linalg.det(edges @ edges.T)) / [1, 2, 6][dimension - 1]
    fields = [{"u": linear(points), "p": np.ones(1)}]
    found = values("integral(u)", fields, [(points, np.arange(dimension + 1)[None])])
    assert found == pytest.approx([size * linear(points.mean(axis=0))], rel=1e-13)


def test_archimedes():
    body = pv.ParametricTorus(2, 0.7, u_res=20, v_res=15).rotate_x(33)
    corners = body.points.astype(float)[body.regular_faces]
    volume = np.linalg.det(corners).sum() / 6
    body.cell_data["p"] = 1e5 - 9810 * corners[..., 2].mean(axis=1)
    body.point_data["u"] = np.zeros(body.n_points)
    force = [value(f"integral(-p * cell.n{along})", body) for along in "xyz"]
    assert force == pytest.approx([0, 0, 9810 * volume], abs=1e-6 * 9810 * abs(volume))


def test_archimedes_in_the_plane():
    points, segments = CORNERS[:4], [[0, 1], [1, 2], [2, 3], [3, 0]]
    mesh = with_linear_fields(points, "line", segments)
    force = [value(f"integral(p * cell.n{along})", mesh) for along in "xy"]
    assert force == pytest.approx(2 * SLOPE[:2], rel=1e-14)


@pytest.mark.parametrize(
    "coordinate",
    [
        "fraction(u > 0.3)",
        "quantile(p, 30%)",
        "std(u[node.x > 0.4]) + max(p[cell.y < 0.5])",
        "u[node = linear(0.4, 0.6)] + p[cell = nearest(0.1, 0.9)]",
    ],
)
def test_renumbering_changes_nothing(coordinate):
    random = np.random.default_rng(1)
    mesh = pv.PolyData(np.c_[random.random((60, 2)), np.zeros(60)]).delaunay_2d()
    points, cells = np.array(mesh.points), mesh.regular_faces
    u, p = random.random(len(points)), random.random(len(cells))
    a, b = random.permutation(len(points)), random.permutation(len(cells))
    meshes = [(points, cells), (points[a], np.roll(np.argsort(a)[cells[b]], 1, axis=1))]
    first, second = values(coordinate, {"u": [u, u[a]], "p": [p, p[b]]}, meshes)
    assert first == pytest.approx(second, rel=1e-13)


def test_a_share_is_of_the_area_and_padding_does_not_count():
    schema = """axis a = items
    field f(a) stored "f[sample, a]"
    input area(a) stored "area[sample, a]"
    size area
    mask keep area > 0"""
    f = np.array([[1, 1, 1, -1], [1, -1, np.nan, np.nan]])
    area = np.array([[1, 1, 1, 97], [3, 1, 0, 0]], float)
    assert values("fraction(f > 0)", {"f": f}, {"area": area}, schema).tolist() == [0.03, 0.75]
    ragged = {"f": [f[0], f[1, :2]]}, {"area": [area[0], area[1, :2]]}
    assert values("fraction(f > 0)", *ragged, schema).tolist() == [0.03, 0.75]


def test_an_empty_selection_and_a_probe_outside():
    mesh = with_linear_fields(CORNERS, "triangle", FILLINGS["triangle"][1])
    moved = [with_linear_fields(np.add(CORNERS, [10, 0, 0]), "triangle", FILLINGS["triangle"][1])]
    found = {}
    for text in "integral(p[cell.x < 5])", "max(p[cell.x < 5])", "u[node = linear(0.5, 1, 0)]":
        found[text] = calibrated(text, [mesh], [mesh]).judge(moved, inputs=moved).verdicts.iloc[0]
    empty, *others = found.values()
    assert (empty.estimate, [it.verdict for it in others]) == (0, ["invalid"] * 2)


def test_a_cell_of_a_higher_order_is_refused_only_for_its_size():
    mesh = with_linear_fields(CORNERS, "triangle6", [[0, 1, 3, 9, 8, 2]])
    assert value("max(u)", mesh) == linear(CORNERS).max()
    with pytest.raises(claimc.ClaimError, match="quadratic triangle"):
        value("mean(u)", mesh)


def test_surfaces_that_face_differently_are_refused():
    orders = [FACES, np.fliplr(FACES), [FACES[0][::-1], *FACES[1:]]]
    inward, outward, mixed = (with_linear_fields(CORNERS, "quad", it) for it in orders)
    assert [value("integral(p * cell.nz)", it) for it in (inward, outward)] == [-30, 30]
    lidless = with_linear_fields(CORNERS, "quad", orders[2][:-1])
    sphere = pv.Sphere()
    holed = with_linear_fields(sphere.points, "triangle", sphere.regular_faces[1:])
    for meshes, words in [
        ([inward, outward], "first sample"),
        ([inward, holed], "first sample"),
        ([mixed], "opposite ways"),
        ([lidless], "opposite ways"),
    ]:
        with pytest.raises(claimc.ClaimError, match=words):
            values("integral(p * cell.nz)", meshes, meshes)


def test_every_order_of_a_tetrahedron_has_one_volume():
    meshes = [
        with_linear_fields(CORNERS, "tetra", [list(order)])
        for order in itertools.permutations([0, 1, 3, 4])
    ]
    assert values("integral(1 + 0 * p)", meshes, meshes) == pytest.approx([1] * 24)


def test_boundary_lines_have_no_integral():
    blocks = [("line", [[0, 3]]), ("quad", [[0, 1, 2, 3]])]
    mesh = meshio.Mesh(CORNERS[:4], blocks, {"u": np.ones(4)}, {"p": [[500.0], [3.0]]})
    assert value("integral(p)", mesh) == value("integral(p[cell.x >= 0])", mesh) == 6
    with pytest.raises(claimc.ClaimError, match="finite"):
        value("integral(p[cell.x == 0])", mesh)


@pytest.mark.parametrize(
    ("coordinate", "cells", "words"),
    [
        ("u[node = nearest(700, 300, 0)]", [[0, 1, 2]] * 3, "far outside"),
        ("integral(u)", [[3, 0, 1, 2], [3, 0, 2, 3], [3, 0, 1, 4]], "number of corners"),
        ("integral(u)", [3, 0, 1, 2], "a row for each cell"),
    ],
)
def test_slips_are_refused(coordinate, cells, words):
    with pytest.raises(claimc.ClaimError, match=words):
        values(coordinate, [{"u": np.ones(10), "p": np.ones(3)}], [(CORNERS, np.array(cells))])
