#!/usr/bin/env python3
"""Run claimc on studies and hold its results against each study's `expected/` folder.

Each study runs on one thread and on two, and the two runs must write the same bytes. Rows are
matched by key, so their order and any further columns do not matter. The exit status is 0 only
if every study agrees.
"""

import argparse
import csv
import json
import math
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

ABSOLUTE = 1e-9  # estimate, truth, radius, margin and S
RELATIVE = 1e-6  # accuracy, Q and PDEBench's metrics
OF_FORECASTS = 1e-4  # or RELATIVE, since xarray works in single precision
OF_MESHES = 1e-5
OF_WIDTH = 0.1  # the ends of a bootstrap interval, whose random streams differ
FAULTS_SHOWN = 20

RESULTS = ("calibration.csv", "verdicts.csv", "audit.csv", "leaderboard.json")
STRATUM_KEY = ("object", "claim", "method", "seed", "stratum")
SAMPLE_KEY = ("object", "claim", "method", "seed", "sample")
METRICS = ("rmse", "nrmse", "conserved", "max_error", "boundary")
METRICS_FOURIER = ("fourier_low", "fourier_mid", "fourier_high")

Key = tuple[str, ...]
Row = dict[str, str]
Json = dict[str, Any]
T = TypeVar("T")


class Report:
    """The faults found in one study, and the largest deviation of each quantity."""

    def __init__(self) -> None:
        self.faults: list[str] = []
        self.notes: list[str] = []
        self.deviations: dict[str, list[float]] = {}
        self.limits: dict[str, str] = {}

    def pairs(
        self, table: str, got: Mapping[Key, T], want: Mapping[Key, T]
    ) -> Iterator[tuple[str, T, T]]:
        """Yield the place, result and expectation of each key. An unpaired key is a fault."""
        if not want:
            self.faults.append(f"{table}: there are no expected rows")
        self.faults += [f"{table}: extra row {','.join(key)}" for key in got if key not in want]
        self.faults += [f"{table}: missing row {','.join(key)}" for key in want if key not in got]
        for key in want:
            if key in got:
                yield f"{table} {','.join(key)}", got[key], want[key]

    def same(self, place: str, name: str, got: object, want: object) -> None:
        self._record(place, name, got, want, float(got != want), 0, "exact")

    def near(
        self,
        place: str,
        name: str,
        got: float,
        want: float,
        limit: float,
        scale: float = 1.0,
        kind: str = "absolute",
    ) -> None:
        """Require |got - want| <= limit * scale. NaN and infinities match only themselves."""
        if got == want or (math.isnan(got) and math.isnan(want)):
            deviation = 0.0
        elif math.isfinite(got - want) and scale > 0:
            deviation = abs(got - want) / scale
        else:
            deviation = math.inf
        self._record(place, name, got, want, deviation, limit, f"{limit:g} {kind}")

    def relative(self, place: str, name: str, got: float, want: float) -> None:
        self.near(place, name, got, want, RELATIVE, abs(want), "relative")

    def _record(
        self,
        place: str,
        name: str,
        got: object,
        want: object,
        deviation: float,
        limit: float,
        label: str,
    ) -> None:
        self.deviations.setdefault(name, []).append(deviation)
        self.limits[name] = label
        if deviation > limit:
            self.faults.append(f"{place}: {name} is {got!r}, expected {want!r} ({label})")

    def show(self) -> None:
        if self.deviations:
            print(f"  {'quantity':<16}{'values':>7}{'largest deviation':>19}  limit")
        for name, found in self.deviations.items():
            print(f"  {name:<16}{len(found):>7}{max(found):>19.2g}  {self.limits[name]}")
        for note in self.notes:
            print(f"  note: {note}")
        for fault in self.faults[:FAULTS_SHOWN]:
            print(f"  FAULT: {fault}")
        if len(self.faults) > FAULTS_SHOWN:
            print(f"  ... and {len(self.faults) - FAULTS_SHOWN} more faults")


def number(cell: str | float | None) -> float:
    """An empty cell or a null stands for NaN."""
    return math.nan if cell is None or cell == "" else float(cell)


def identifier(cell: str) -> str:
    """`7` and `0007` are the same id."""
    return str(int(cell)) if cell.isdecimal() else cell


def index(source: str, rows: Sequence[dict[str, Any]], columns: Key) -> dict[Key, dict[str, Any]]:
    table = {}
    for row in rows:
        key = tuple(identifier(row[c]) if c == "sample" else row[c] for c in columns)
        if key in table:
            raise ValueError(f"{source}: row {','.join(key)} appears twice")
        table[key] = row
    return table


def read_table(path: Path, columns: Key) -> dict[Key, Row]:
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    if any(None in row or None in row.values() for row in rows):
        raise ValueError(f"{path.name}: a row does not have as many cells as the header")
    return index(path.name, rows, columns)


def compare_tables(report: Report, out: Path, expected: Path) -> None:
    strata = read_table(expected / "calibration.csv", STRATUM_KEY)
    calibration = read_table(out / "calibration.csv", STRATUM_KEY)
    for place, got, want in report.pairs("calibration.csv", calibration, strata):
        for name in ("groups", "rank"):
            report.same(place, name, got[name], want[name])
        report.near(place, "radius", number(got["radius"]), number(want["radius"]), ABSOLUTE)

    samples = read_table(expected / "verdicts_and_audit.csv", SAMPLE_KEY)
    verdicts = read_table(out / "verdicts.csv", SAMPLE_KEY)
    for place, got, want in report.pairs("verdicts.csv", verdicts, samples):
        report.same(place, "group", identifier(got["group"]), identifier(want["group"]))
        for name in ("stratum", "verdict", "complement"):
            report.same(place, name, got[name], want[name])
        for name in ("estimate", "margin"):
            report.near(place, name, number(got[name]), number(want[name]), ABSOLUTE)
        # These are the estimate plus or minus the radius, so they inherit both tolerances.
        for name in ("lower", "upper"):
            report.near(place, name, number(got[name]), number(want[name]), 2 * ABSOLUTE)

    audit = read_table(out / "audit.csv", SAMPLE_KEY)
    for place, got, want in report.pairs("audit.csv", audit, samples):
        report.near(place, "truth", number(got["truth"]), number(want["truth"]), ABSOLUTE)
        report.relative(place, "accuracy", number(got["accuracy"]), number(want["accuracy"]))
        residual = abs(number(want["estimate"]) - number(want["truth"]))
        radius = number(strata[tuple(want[column] for column in STRATUM_KEY)]["radius"])
        # Rounding decides a residual that lies on the radius, so either answer is right.
        if not (abs(residual - radius) <= ABSOLUTE and got["covered"] in ("true", "false")):
            report.same(place, "covered", got["covered"], want["covered"])


def compare_score(report: Report, place: str, score: str, got: Json, want: Json) -> None:
    """Compare one method's `q` or `s`."""
    name, got, want = score.upper(), got[score], want[score]
    if got is None or want is None:
        report.same(place, f"{name} absent", got, want)
        return
    if score == "q":
        report.relative(place, name, number(got["value"]), want["value"])
    else:
        report.near(place, name, number(got["value"]), want["value"], ABSOLUTE)
    report.same(place, f"{name} rank", got["rank"], want["rank"])
    width = want["upper"] - want["lower"]
    for end in ("lower", "upper"):
        value = number(got[end])
        report.near(place, f"{name} interval", value, want[end], OF_WIDTH, width, "of the width")


def may_be_borderline(method: str, score: str, board: Json) -> bool:
    """Whether another random stream could move this method in or out of the winner set.

    The expected files hold no intervals for the leads, so only two cases are beyond doubt: a
    method that nobody leads, and one whose interval lies wholly below another's.
    """
    scores = {entry["method"]: entry[score] for entry in board["methods"] if entry[score]}
    if method not in scores:
        return False
    own = scores[method]
    led = any(other["value"] > own["value"] for other in scores.values())
    return led and all(other["lower"] <= own["upper"] for other in scores.values())


def compare_winners(report: Report, place: str, got: Json, want: Json) -> None:
    for score in ("q", "s"):
        name = f"{score}_winners"
        moved = set(got[name]) ^ set(want[name])
        if moved and all(may_be_borderline(method, score, want) for method in moved):
            report.notes.append(
                f"{place}: {name} is {got[name]}, expected {want[name]}; the lead may be borderline"
            )
        else:
            report.same(place, name, sorted(got[name]), sorted(want[name]))
    # Where a winner set moved, the comparison must move with it.
    q, s = set(got["q_winners"]), set(got["s_winners"])
    comparison = want["comparison"]
    if comparison != "unavailable":
        comparison = "match" if q == s else "unresolved" if q & s else "disjoint"
    report.same(place, "comparison", got["comparison"], comparison)


def compare_leaderboards(report: Report, out: Path, expected: Path) -> None:
    name = "leaderboard.json"
    files = [json.loads((folder / name).read_bytes()) for folder in (out, expected)]
    report.same(name, "format", files[0]["format"], files[1]["format"])
    boards = [index(name, file["leaderboards"], ("name",)) for file in files]
    for place, got, want in report.pairs(name, *boards):
        methods = [index(place, board["methods"], ("method",)) for board in (got, want)]
        for where, got_method, want_method in report.pairs(place, *methods):
            for score in ("q", "s"):
                compare_score(report, where, score, got_method, want_method)
        compare_winners(report, place, got, want)


def compare_diagnostics(report: Report, out: Path, expected: Path) -> None:
    # PDEBench's table gives a deterministic method the seed 0, where claimc leaves it empty.
    strata = read_table(expected / "calibration.csv", STRATUM_KEY).values()
    deterministic = {row["method"] for row in strata if not row["seed"]}
    table = read_table(expected / "pdebench_metrics.csv", ("lineage", "method", "seed"))
    metrics: dict[Key, Row] = {
        (lineage, method, "" if method in deterministic else seed): row
        for (lineage, method, seed), row in table.items()
    }
    diagnostics = read_table(out / "diagnostics.csv", ("object", "method", "seed"))
    for place, got, want in report.pairs("diagnostics.csv", diagnostics, metrics):
        for name in METRICS + METRICS_FOURIER:
            report.relative(place, name, number(got[name]), number(want[name]))


def compare_forecasts(report: Report, out: Path, expected: Path) -> None:
    """Every radius and count, and the estimates that are listed."""

    def close(place: str, name: str, got: Row, want: Row) -> None:
        found, wanted = number(got[name]), number(want[name])
        scale = max(1.0, abs(wanted) * RELATIVE / OF_FORECASTS)
        report.near(place, name, found, wanted, OF_FORECASTS, scale, "or relative")

    def primary(name: str, *columns: str) -> dict[Key, Row]:
        table = read_table(out / name, ("object", "claim", "method", *columns, "evidence"))
        return {key[:-1]: row for key, row in table.items() if not key[-1].startswith("native")}

    strata = read_table(expected / "calibration.csv", ("object", "claim", "method", "stratum"))
    verdicts, audit = primary("verdicts.csv", "sample"), primary("audit.csv", "sample")
    sizes = Counter((*key[:3], row["stratum"]) for key, row in verdicts.items())
    for place, got, want in report.pairs("radii", primary("calibration.csv", "stratum"), strata):
        key = tuple(want[column] for column in ("object", "claim", "method", "stratum"))
        report.same(place, "groups", got["groups"], want["groups"])
        report.same(place, "evaluation", sizes[key], int(want["evaluation"]))
        close(place, "radius", got, want)
    listed = read_table(expected / "estimates.csv", ("object", "claim", "method", "sample"))
    rows = {key: verdicts[key] | audit[key] for key in listed if key in verdicts}
    for place, got, want in report.pairs("estimates", rows, listed):
        report.same(place, "stratum", got["stratum"], want["stratum"])
        for name in ("estimate", "truth", "accuracy"):
            close(place, name, got, want)


def compare_meshes(report: Report, out: Path, expected: Path) -> None:
    """Each evaluation sample's coordinates, and its `nrmse`."""
    columns = ("claim", "sample", "method")
    verdicts, audit = (read_table(out / name, columns) for name in ("verdicts.csv", "audit.csv"))
    got = {key: row | audit[key] for key, row in verdicts.items()}
    for (_, sample, method), row in audit.items():
        if row["accuracy"]:
            got["nrmse", sample, method] = {"estimate": str(-number(row["accuracy"])), "truth": "0"}
    methods = {method for _, _, method in verdicts}
    wanted: dict[Key, Row] = {
        (*key, method): {"estimate": row[method], "truth": row["reference"]}
        for key, row in read_table(expected, columns[:2]).items()
        if row["role"] == "evaluation"
        for method in methods
    }
    for place, found, want in report.pairs("coordinates", got, wanted):
        for name in ("estimate", "truth"):
            report.near(place, name, number(found[name]), number(want[name]), OF_MESHES)


def as_in_the_paper(study: Path, folder: Path) -> Path:
    """A copy of the study with the paper's inference, which takes identical samples as they are."""
    folder.mkdir()
    for entry in study.iterdir():
        if entry.name != "study.toml":
            (folder / entry.name).symlink_to(entry.absolute())
    settings = 'accept = ["identical-samples"]\nbootstrap.inference = "paper"\n'
    (folder / "study.toml").write_text(settings + (study / "study.toml").read_text())
    return folder / "study.toml"


def check_study(report: Report, claimc: Path, study: Path, diagnostics: bool, tmp: Path) -> None:
    is_dated = (study / "expected" / "estimates.csv").exists()
    has_meshes = (study / "expected.csv").exists()
    copy = study / "study.toml" if is_dated or has_meshes else as_in_the_paper(study, tmp / "study")
    for threads in ("1", "2"):
        command = [str(claimc.absolute()), "run", str(copy)]
        command += ["--out", str(tmp / threads), "--threads", threads]
        command += ["--diagnostics"] if diagnostics else []
        run = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
        if run.returncode != 0:
            report.faults.append(f"{' '.join(command)} exited with {run.returncode}\n{run.stderr}")
            return

    out, expected = tmp / "1", study / "expected"
    has_metrics = diagnostics and (expected / "pdebench_metrics.csv").exists()
    for name in (*RESULTS, "diagnostics.csv") if has_metrics else RESULTS:
        if (out / name).read_bytes() != (tmp / "2" / name).read_bytes():
            report.faults.append(f"{name} differs between 1 and 2 threads")
    if is_dated:
        compare_forecasts(report, out, expected)
        return
    if has_meshes:
        compare_meshes(report, out, study / "expected.csv")
        return
    compare_tables(report, out, expected)
    compare_leaderboards(report, out, expected)
    if has_metrics:
        compare_diagnostics(report, out, expected)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("claimc", type=Path, help="path to the binary")
    parser.add_argument("studies", type=Path, nargs="+", help="folders with study.toml, expected/")
    parser.add_argument(
        "--diagnostics",
        action="store_true",
        help="pass this flag to claimc, and compare diagnostics.csv with pdebench_metrics.csv",
    )
    args = parser.parse_args()

    failed = 0
    for study in args.studies:
        print(study, flush=True)
        report = Report()
        with tempfile.TemporaryDirectory() as tmp:
            try:
                check_study(report, args.claimc, study, args.diagnostics, Path(tmp))
            except KeyError as error:
                report.faults.append(f"a file lacks the column or key {error}")
            except (OSError, ValueError) as error:
                report.faults.append(str(error))
        report.show()
        failed += bool(report.faults)
    print(f"studies: {len(args.studies) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
