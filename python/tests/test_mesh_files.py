"""Studies on VTK files, as VTK's own writer and meshio save them, and on datasets."""

import h5py
import meshio
import numpy as np
import pandas as pd
import pytest
import pyvista as pv
import vtk

import claimc

SCHEMA = """
axis node = nodes(mesh): m
axis cell = cells(mesh): m
field p(node) stored "{file}/p[node]"
field v(cell) components(x, y) stored "{file}/v[cell, component]"
"""


def design(number):
    """A rectangle `number + 1` long and 1 wide, with its own number of cells."""
    axes = np.linspace(0, number + 1, 30 + number), np.linspace(0, 1, 40), [0]
    mesh = pv.RectilinearGrid(*axes).cast_to_structured_grid().cast_to_unstructured_grid()
    mesh.point_data["p"] = mesh.points[:, 0]
    mesh.cell_data["v"] = np.float32(np.add(mesh.cell_centers().points, [0, 1, 0]))
    return mesh


def by_vtk(*settings):
    def write(mesh, path):
        is_surface = path.suffix == ".vtp"
        writer = vtk.vtkXMLPolyDataWriter() if is_surface else vtk.vtkXMLUnstructuredGridWriter()
        writer.SetInputData(mesh.extract_surface(algorithm=None) if is_surface else mesh)
        writer.SetFileName(path)
        writer.SetBlockSize(1024)
        for setting in settings:
            getattr(writer, setting)()
        writer.Write()

    return write


def by_meshio(**options):
    return lambda mesh, path: pv.to_meshio(mesh).write(path, **options)


WRITERS = {
    "appended": by_vtk(),
    "raw": by_vtk("EncodeAppendedDataOff"),
    "raw, plain": by_vtk("EncodeAppendedDataOff", "SetCompressorTypeToNone"),
    "ascii": by_vtk("SetDataModeToAscii"),
    "inline": by_vtk("SetDataModeToBinary", "SetHeaderTypeToUInt64"),
    "inline, plain": by_vtk("SetDataModeToBinary", "SetCompressorTypeToNone"),
    "lz4, big-endian": by_vtk("SetCompressorTypeToLZ4", "SetByteOrderToBigEndian"),
    "meshio": by_meshio(),
    "meshio, ascii": by_meshio(binary=False),
    "meshio, plain": by_meshio(compression=None),
}


def study(lab, *coordinates, write=WRITERS["raw"], suffix="vtu", schema=SCHEMA):
    lab.declare(schema, *coordinates)
    text = lab.study.read_text().replace("truth.nc", f"truth/{{sample}}.{suffix}")
    lab.study.write_text(text.replace("model.nc", "model/{sample}.npz"))
    for folder in "truth", "model":
        (lab.folder / folder).mkdir()
    for number in range(4):
        mesh = design(number)
        write(mesh, lab.folder / f"truth/{number}.{suffix}")
        np.savez(lab.folder / f"model/{number}.npz", p=mesh["p"] + 1, v=mesh["v"][:, :2])
    return lab


@pytest.mark.parametrize(
    ("writer", "suffix"), [*((it, "vtu") for it in WRITERS), ("raw", "vtp"), ("ascii", "vtp")]
)
def test_every_encoding(lab, writer, suffix):
    study(lab, "integral(p)", "mean(v.y)", write=WRITERS[writer], suffix=suffix)
    assert lab.estimates() == pytest.approx([4 * (2 + 1), 1.5], rel=1e-6)


def test_a_new_design_of_any_size_is_judged(lab, command):
    study(lab, "integral(p)").run()
    mesh = design(9)
    mesh.save(lab.folder / "new.vtu")
    np.savez(lab.folder / "guess.npz", p=mesh["p"], v=mesh["v"][:, :2])
    new = "--artifact", lab.folder / "guess.npz", "--inputs", lab.folder / "new.vtu"
    done = command("verdict", lab.study, "--out", lab.out, *new)
    assert done.returncode == 0, done.stderr
    judged = pd.read_csv(lab.out / "verdicts.guess.csv")
    assert (judged.estimate[0], judged.verdict[0]) == (pytest.approx(50), "supported")


def test_the_stages_give_what_a_run_gives(lab, command):
    study(lab, "integral(p)", "p[node = linear(0.5 m, 0.5 m)]").run()
    for stage in "calibrate", "verdict", "audit":
        done = command(stage, lab.study, "--out", lab.folder / "staged")
        assert done.returncode == 0, done.stderr
    for name in "verdicts.csv", "audit.csv":
        assert (lab.folder / "staged" / name).read_text() == (lab.out / name).read_text()


def test_an_artifact_of_another_length_is_invalid(lab):
    study(lab, "integral(p)")
    np.savez(lab.folder / "model/3.npz", p=np.ones(5), v=design(3)["v"][:, :2])
    verdicts = lab.run().verdicts.set_index("sample")
    assert verdicts.verdict.tolist() == ["supported", "invalid"]
    assert all(it in verdicts.reason.iloc[1] for it in ("5", str(design(3).n_points)))


def test_an_artifact_on_a_renumbered_mesh_is_invalid(lab):
    study(lab, "integral(p)")
    lab.study.write_text(lab.study.read_text().replace(".npz", ".vtu"))
    for number in range(4):
        mesh = design(number)
        mesh.points = mesh.points[:: -1 if number == 3 else 1].copy()
        WRITERS["ascii"](mesh, lab.folder / f"model/{number}.vtu")
    verdicts = lab.run().verdicts
    assert verdicts.verdict.tolist() == ["supported", "invalid"]
    assert "renumbered" in verdicts.reason.iloc[1]


def test_ghost_cells_are_refused(lab):
    study(lab, "integral(p)")
    mesh = design(2)
    mesh.cell_data["vtkGhostType"] = np.uint8(np.arange(mesh.n_cells) < 5)
    mesh.save(lab.folder / "truth/2.vtu")
    lab.refuses("2.vtu", "ghost cells")


def test_faults_of_a_reference_name_their_sample(lab):
    study(lab, "integral(p)", schema=SCHEMA + "accuracy nrmse")
    path = lab.folder / "truth/2.vtu"
    path.write_bytes(path.read_bytes()[:-900])
    lab.refuses("2.vtu", "cut short")
    mesh = pv.to_meshio(design(2))
    mesh.cells[0].data[7, 1] = 99_999
    mesh.write(path)
    lab.refuses("Sample 2", "99999", "1280 points")
    mesh = design(2)
    mesh["v"][:, 1] = 0
    mesh.save(path)
    lab.refuses("Sample 2", "`v.y` is 0 throughout")
    mesh = meshio.read(lab.folder / "truth/1.vtu")
    mesh.point_data["p"] = mesh.point_data["p"][:-3]
    mesh.write(path)
    lab.refuses("Sample 2", "p` holds", str(len(mesh.points)))


def test_one_design_against_another(lab):
    study(lab, 'integral(p)[design = "B"] - integral(p)[design = "A"]')
    rows = "0,calibration,one,A", "1,calibration,one,B", "2,evaluation,two,B", "3,evaluation,two,A"
    (lab.folder / "samples.csv").write_text("\n".join(["sample,role,group,design", *rows]))
    (verdict,) = lab.run().verdicts.itertuples()
    assert (verdict.sample, verdict.estimate) == ("two", pytest.approx(3 * 2.5 - 4 * 3))


def test_a_mesh_that_all_samples_share(lab):
    mesh = design(0).triangulate()
    schema = 'axis node = nodes(mesh("xy", "faces")): m\nfield p(node) stored "p[sample, node]"'
    lab.declare(schema, "integral(p)")
    for path in lab.truth, lab.model:
        with h5py.File(path, "w") as file:
            file["p"] = np.arange(1, 5)[:, None] * mesh["p"]
    with h5py.File(lab.truth, "a") as file:
        file["xy"], file["faces"] = mesh.points[:, :2], mesh.cell_connectivity.reshape(-1, 3)
    assert lab.estimates() == pytest.approx([2])


def test_the_draft_of_inspect_is_sound_and_explain_draws(lab, command):
    study(lab, "integral(p)")
    said = command("inspect", lab.folder / "truth/0.vtu").stdout
    draft = said[said.index("\nschema ") :].partition("\n}")[0] + "\n}"
    assert "nodes(mesh)" in draft
    assert len(claimc.compile(draft)) == 0
    done = command("explain", lab.study, "--sample", "3", "--draw", lab.folder / "why.svg")
    assert done.returncode == 0, done.stderr
    assert (lab.folder / "why.svg").read_text().count("<path") > 30


def test_no_damage_makes_it_crash(lab):
    study(lab, "integral(p)")
    random, path, refused = np.random.default_rng(0), lab.folder / "truth/2.vtu", 0
    for write in WRITERS.values():
        write(design(2), path)
        whole = np.frombuffer(path.read_bytes(), np.uint8)
        for reach in [1500, len(whole)] * 4:
            damaged = whole.copy()
            damaged[random.integers(reach, size=2)] = random.choice(list(b'0129<>"=/ \0\xff'), 2)
            path.write_bytes(damaged.tobytes())
            try:
                lab.run()
            except claimc.ClaimError:
                refused += 1
    assert refused > 20
