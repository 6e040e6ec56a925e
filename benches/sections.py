"""The measurements, each printed as a table with its targets."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import editor
import floors
import forecasts
import large
import meshes
import numpy as np
import scalars
import scaling
import workload
from bench import Bench, arrays
from claims import CLAIMS
from report import Row, Scores, heading, standings, table
from timing import HERE, Run, interleave, process, script

MOST_MIB = 256
DRAWS = 10_000


def layout(name: str, bench: Bench) -> None:
    size, report, gzip = bench.size, bench.report, name == "gzip"
    samples = size.chunked_samples if gzip else size.samples
    folder = bench.water(name, samples)
    study, files = bench.water_study(folder, name), arrays(folder)
    floor = "Bare inflation" if gzip else "Bare read"
    bare = (
        partial(floors.bare_inflation, floors.find_chunks(files))
        if gzip
        else partial(floors.bare_read, files)
    )
    heading(
        f"`{name}`, {samples} samples",
        f"{sum(path.stat().st_size for path in files) / 1e9:.2f} GB on disk. "
        f"{floor} includes the 10 given frames of 101, which claimc does not need.",
    )
    sides = {
        "numpy": lambda: script("baseline.py", folder, 2, size.level),
        "two": lambda: bench.run(study),
        "bare": lambda: Run(bare()),
        "one": lambda: bench.run(study, threads=1),
    }
    numpy, two, least, one = interleave(sides, files, size.rounds).values()
    speed_up = report.at_least(numpy / two, {"same": 4.5, "time-last": 5.5, "gzip": 3.3}[name])
    overhead = report.at_most(two / least, 1.2 if gzip else 1.5)
    scaling = report.at_least(one / two, 1.7)
    lines: list[tuple[str, str | float, str]] = [
        ("claimc", two.seconds, f"peak memory {report.at_most(two.peak_mib, MOST_MIB, ' MiB')}"),
        ("NumPy", numpy.seconds, f"NumPy / claimc = {speed_up}"),
        (floor, least.seconds, f"claimc / bare = {overhead}"),
        ("claimc, one thread", one.seconds, f"one / two = {scaling}"),
    ]
    table([dict(zip(("Side", "Seconds", "Result"), line, strict=True)) for line in lines])
    print(f"\nQ and S {report.agreement(name, two.output, json.loads(numpy.output))}.")


def chunks(bench: Bench) -> None:
    heading(
        f"Other chunks, {bench.size.chunked_samples} samples",
        "Bare decoding is the decompression of each chunk once, and a bare read of what is left: "
        "the HDF5 files and the reference.",
    )
    table([one_chunking(name, bench) for name in ("blosc", "packed", "automatic")])


def one_chunking(name: str, bench: Bench) -> Row:
    size, report = bench.size, bench.report
    folder = bench.water(name, size.chunked_samples)
    study, files = bench.water_study(folder, name), arrays(folder)
    hdf5 = [path for path in files if path.suffix == ".h5"]
    decode = (
        partial(floors.bare_blosc, [path for path in files if path not in hdf5])
        if name == "blosc"
        else partial(floors.bare_inflation, floors.find_chunks(hdf5))
    )
    sides = {
        "claimc": lambda: bench.run(study),
        "bare": lambda: Run(floors.bare_read(hdf5) + decode()),
    }
    claimc, bare = interleave(sides, files, size.rounds).values()
    # Only packing changes the values.
    same_values = folder if name == "packed" else bench.water("gzip", size.chunked_samples)
    expected = json.loads(script("baseline.py", same_values, 2, size.level).output)
    return {
        "Artifacts": name,
        "claimc, s": claimc.seconds,
        "Bare decoding, s": bare.seconds,
        "claimc / bare": report.at_most(claimc / bare, 1.5),
        "Peak memory": report.at_most(claimc.peak_mib, MOST_MIB, " MiB"),
        "Q and S": report.agreement(name, claimc.output, expected),
    }


def claims(bench: Bench) -> None:
    heading(
        "Other claims on `same`",
        "Each is a study of its own.\n\n"
        + "\n".join(f"- {name}: `{claim.coordinate}`" for name, claim in CLAIMS.items()),
    )
    table([one_claim(name, bench) for name in CLAIMS])


def one_claim(name: str, bench: Bench) -> Row:
    size, report = bench.size, bench.report
    folder = bench.water("same", size.samples)
    schema = workload.CONTRACT.partition("claim ")[0]
    study, files = bench.water_study(folder, name, schema + CLAIMS[name].text(name)), arrays(folder)
    sides = {
        "numpy": lambda: script("claims.py", name, folder, 2, size.level),
        "claimc": lambda: bench.run(study),
        "bare": lambda: Run(floors.bare_read(files)),
    }
    numpy, claimc, bare = interleave(sides, files, size.rounds).values()
    expected = json.loads(numpy.output)
    return {
        "Claim": name,
        "claimc, s": claimc.seconds,
        "NumPy, s": numpy.seconds,
        "Bare read, s": bare.seconds,
        "NumPy / claimc": report.at_least(numpy / claimc, 2 if name == "flux" else 4),
        "claimc / bare": report.at_most(claimc / bare, 5 if name == "flux" else 1.5),
        "Peak memory": report.at_most(claimc.peak_mib, MOST_MIB, " MiB"),
        "S by method": ", ".join(f"{scores['s']:.3f}" for scores in expected.values()),
        "Q and S": report.agreement(name, claimc.output, expected),
    }


def forecast(bench: Bench) -> None:
    size, report = bench.size, bench.report
    heading(
        "Forecasts in Zarr",
        "A 240 x 121 grid with 20 leads, one start a day, one method and two claims.",
    )
    short, long = (
        bench.folder(f"forecasts-{days}", partial(forecasts.write, days=days))
        for days in (size.forecast_days, 10 * size.forecast_days)
    )
    files = sorted(path for it in (short, long) for path in it.glob(f"*/{forecasts.NAME}/[0-9]*"))
    sides = {
        "claimc": partial(bench.run, short / "study.toml"),
        "xarray": partial(script, "forecasts.py", short, 2),
        "longer": partial(bench.run, long / "study.toml"),
    }
    claimc, xarray, longer = interleave(sides, files, size.rounds).values()
    row: Row = {
        "Days": str(size.forecast_days),
        "claimc, s": claimc.seconds,
        "xarray, s": xarray.seconds,
        "xarray / claimc": report.at_least(xarray / claimc, 4),
        "Peak memory": report.at_most(claimc.peak_mib, MOST_MIB, " MiB"),
        "Ten times the days: time": report.at_most(longer / claimc, 12.5),
        "Memory": report.at_most(longer.peak_mib / claimc.peak_mib, 1.25),
        "Q and S": report.agreement("forecasts", claimc.output, json.loads(xarray.output)),
    }
    table([row])


def mesh(bench: Bench) -> None:
    cells, samples = bench.size.surfaces
    report = bench.report
    heading("Drag on surfaces", f"{samples} .vtp files of {cells:,} triangles, and two methods.")
    few, many = (
        bench.folder(f"meshes-{cells}-{n}", partial(meshes.write, cells=cells, samples=n))
        for n in (samples // 4, samples)
    )
    sides = {
        "claimc": partial(bench.run, many / "study.toml"),
        "pyvista": partial(script, "meshes.py", many, 2),
        "fewer": partial(bench.run, few / "study.toml"),
        "one": partial(bench.run, many / "study.toml", threads=1),
    }
    files = sorted(path for it in (few, many) for path in it.glob("*/*"))
    claimc, pyvista, fewer, one = interleave(sides, files, bench.size.rounds).values()
    row: Row = {
        "claimc, s": claimc.seconds,
        "pyvista, s": pyvista.seconds,
        "pyvista / claimc": report.at_least(pyvista / claimc, 4),
        "Peak MiB": claimc.peak_mib,
        "On one thread": one.peak_mib,
        "Against a quarter of the samples": report.at_most(claimc.peak_mib / fewer.peak_mib, 1.25),
        "Q and S": report.agreement("meshes", claimc.output, json.loads(pyvista.output)),
    }
    table([row])


def growth(bench: Bench) -> None:
    size, report = bench.size, bench.report
    heading("Ten times the samples", "Linear time and flat memory are each allowed 25% more.")
    folders = {str(n): bench.water("same", n) for n in (size.growth_from, 10 * size.growth_from)}
    sides = {n: partial(bench.run, folder / "study.toml") for n, folder in folders.items()}
    series = interleave(sides, arrays(*folders.values()), size.rounds)
    few, many = series.values()
    ratios: Row = {
        "Samples": "Ratio",
        "Seconds": report.at_most(many / few, 12.5),
        "Peak MiB": report.at_most(many.peak_mib / few.peak_mib, 1.25),
    }
    rows: list[Row] = [
        {"Samples": n, "Seconds": runs.seconds, "Peak MiB": runs.peak_mib}
        for n, runs in series.items()
    ]
    table([*rows, ratios])


def large_samples(bench: Bench) -> None:
    heading(
        "Large samples",
        f"{large.SAMPLES} samples, one method and a claim with a derivative. "
        "Q and S are held against their closed form.",
    )
    rows: list[Row] = []
    for grid in bench.size.grids:
        folder = bench.folder(f"large-{grid.name}", partial(large.write, grid=grid))
        side = {"claimc": partial(bench.run, folder / "study.toml")}
        (runs,) = interleave(side, arrays(folder), bench.size.rounds).values()
        expected = {"scaled": {"q": -large.ERROR, "s": 1.0}}
        rows.append(
            {
                "Grid and frames": grid.name,
                "Fields": str(len(grid.fields)),
                "MiB a sample": grid.sample_bytes / 2**20,
                "Seconds": runs.seconds,
                "Peak memory": bench.report.at_most(runs.peak_mib, MOST_MIB, " MiB"),
                "Q and S": bench.report.agreement(grid.name, runs.output, expected),
            }
        )
    table(rows)


def bootstrap(bench: Bench) -> None:
    report, design, many = bench.report, scalars.LEADERBOARD, 10 * DRAWS
    heading(
        f"The paper's bootstrap, {DRAWS:,} draws",
        f"{design.families} families x {design.lineages} lineages x {design.groups} groups x "
        f"{design.methods} methods x {design.seeds} seeds. claimc's time is the difference between "
        f"cached runs with {many:,} draws and with 2, scaled. NumPy's leaves out start-up and "
        "reading. It has one thread: a second for its matrix product gains nothing.",
    )
    folder = bench.folder("leaderboard", partial(scalars.write, design=design))
    long_study, short_study = bench.with_draws(folder, "paper", many, 2)
    bench.run(short_study)

    def in_claimc() -> Run:
        long, short = (bench.run(study, cached=True) for study in (long_study, short_study))
        return replace(long, seconds=(long.seconds - short.seconds) * DRAWS / (many - 2))

    def in_numpy() -> Run:
        run = script("resample.py", folder, DRAWS)
        return replace(run, seconds=json.loads(run.output)["seconds"])

    sides = {"claimc": in_claimc, "numpy": in_numpy}
    claimc, numpy = interleave(sides, arrays(folder), bench.size.rounds).values()
    theirs, ours = json.loads(numpy.output), standings(claimc.output)
    lower, upper = (by_method(theirs[end]) for end in ("lower", "upper"))
    faults = [
        f"bootstrap: the {end} end of {key.upper()} of {method} is {ours[method][key][end]}, "
        f"far from {ends[method][key]}"
        for end, ends in (("lower", lower), ("upper", upper))
        for method in ends
        for key in "qs"
        if not abs(ours[method][key][end] - ends[method][key])
        <= (upper[method][key] - lower[method][key]) / 10
    ]
    row: Row = {
        "claimc, s": claimc.seconds,
        "NumPy, s": numpy.seconds,
        "claimc / NumPy": report.at_most(claimc / numpy, 0.2),
        "Q and S": report.agreement("bootstrap", claimc.output, by_method(theirs["value"])),
        "Intervals, to a tenth of their width": report.outcome(faults),
    }
    table([row])


def by_method(pairs: list[list[float]]) -> Scores:
    return {f"m{m}": {"q": q, "s": s} for m, (q, s) in enumerate(pairs)}


def million(bench: Bench) -> None:
    samples = bench.size.scalar_samples
    heading(
        f"{samples:,} scalar samples",
        "Half calibrate and half are judged, for two methods. "
        f"The long run, with {DRAWS:,} draws, is timed only once.",
    )
    design = scalars.Design(families=1, lineages=1, groups=samples // 2, methods=2, seeds=1)
    folder = bench.folder(f"scalars-{samples}", partial(scalars.write, design=design))
    expected = by_method(np.mean(scalars.panel(folder, design), (0, 1, 2, 4)).tolist())
    rounds = {DRAWS: 1, 100: bench.size.rounds}
    rows: list[Row] = []
    for draws, study in zip(rounds, bench.with_draws(folder, "sound", *rounds), strict=True):
        side = {"claimc": partial(bench.run, study)}
        (runs,) = interleave(side, arrays(folder), rounds[draws]).values()
        rows.append(
            {
                "Draws": f"{draws:,}",
                "Time": bench.report.at_most(runs.seconds, 3, " s"),
                "Peak MiB": runs.peak_mib,
                "Q and S": bench.report.agreement(f"scalars, {draws} draws", runs.output, expected),
            }
        )
    table(rows)


def rerun(bench: Bench) -> None:
    heading("A rerun with nothing to measure", "`same`, into the folder of the run before.")
    folder = bench.water("same", bench.size.samples)
    study = bench.water_study(folder, "rerun")
    sides = {"first": partial(bench.run, study), "again": partial(bench.run, study, cached=True)}
    first, again = interleave(sides, arrays(folder), bench.size.rounds).values()
    faults = [] if first.output == again.output else ["rerun: leaderboard.json changed"]
    row: Row = {
        "First run, s": first.seconds,
        "Rerun, s": again.seconds,
        "First / rerun": f"{first / again:.1f}x",
        "Leaderboards": bench.report.outcome(faults),
    }
    table([row])


def check(bench: Bench) -> None:
    title, contracts = "`claimc check contracts`", HERE.parent / "contracts"
    if not contracts.is_dir():
        heading(title, f"Skipped: there is no folder {contracts}.")
        return
    heading(title, "A tenth of a second is taken as instant.")
    side = {"check": partial(process, bench.claimc, "check", contracts)}
    (runs,) = interleave(side, sorted(contracts.rglob("*.claim")), bench.size.rounds).values()
    table([{"Time": bench.report.at_most(runs.seconds, 0.1, " s"), "Peak MiB": runs.peak_mib}])


SECTIONS: dict[str, Callable[[Bench], None]] = {
    **{name: partial(layout, name) for name in ("same", "time-last", "gzip")},
    "chunks": chunks,
    "claims": claims,
    "forecasts": forecast,
    "meshes": mesh,
    "growth": growth,
    "scaling": scaling.section,
    "large": large_samples,
    "bootstrap": bootstrap,
    "million": million,
    "rerun": rerun,
    "check": check,
    "editor": editor.section,
}
