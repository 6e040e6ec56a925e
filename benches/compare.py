"""Times claimc against NumPy and against merely reading its files, and prints Markdown tables.

A missed target is only reported. The exit status is 1 if results disagree, and 2 if a measurement
could not be made. A full run keeps 28 GB of data, and needs 12 GB of memory for the page cache.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from bench import FULL, QUICK, Bench
from report import Q_RELATIVE, S_ABSOLUTE, Report, hardware
from sections import SECTIONS
from timing import HERE, CommandFailed, process


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("claimc", help="a release build")
    parser.add_argument(
        "--data",
        type=Path,
        default=HERE.parent / "target/bench",
        metavar="DIR",
        help="where data are written, and reused if present (default: target/bench)",
    )
    parser.add_argument(
        "--only",
        action="append",
        choices=SECTIONS,
        metavar="NAME",
        help=f"run this section; may be repeated ({', '.join(SECTIONS)})",
    )
    parser.add_argument("--quick", action="store_true", help="try it out on small data")
    options = parser.parse_args()
    claimc = shutil.which(options.claimc)
    if claimc is None:
        parser.error(f"{options.claimc} is not a program; build it with `make build`")

    size, report, data = QUICK if options.quick else FULL, Report(), options.data.resolve()
    try:
        data.mkdir(parents=True, exist_ok=True)
        print(f"# {process(claimc, '--version').output.strip()}\n\n{hardware()}\n")
        print(
            "Small data and one round: these figures say nothing about speed."
            if options.quick
            else f"Times and ratios are medians of {size.rounds} interleaved rounds, and memory is "
            "their highest resident peak. Unless a section says otherwise, a run is the whole "
            "process on two threads, with a warm page cache, into an empty folder."
        )
        print(f"To agree, Q must match to {Q_RELATIVE:g}, relative, and S to {S_ABSOLUTE:g}.")
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=data) as scratch:
            bench = Bench(Path(claimc), size, data, Path(scratch), report)
            for name, section in SECTIONS.items():
                if name in (options.only or SECTIONS):
                    section(bench)
    except (CommandFailed, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    report.conclude()
    return 1 if report.disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
