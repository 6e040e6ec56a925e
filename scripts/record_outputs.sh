#!/usr/bin/env bash
# Runs every command on the demo and on each STUDY folder, and keeps all that it prints and writes.
# Record two builds and `diff -r` the folders, to see exactly what a change does to users' results.
#
#   record_outputs.sh CLAIMC DIR [STUDY...]
set -euo pipefail
binary=$(realpath "$1")
mkdir "$2"
record=$(realpath "$2")
shift 2

claimc() {
    local log
    log=$(printf '%02d-%s.txt' $((step += 1)) "${1#--}")
    { "$binary" "$@" 2>"$log.err" && echo "status 0" || echo "status $?"; } >"$log"
}

# The value in a column of the first verdict.
first() {
    python3 -c 'import csv, sys; print(next(csv.DictReader(sys.stdin))[sys.argv[1]])' "$1" <run/verdicts.csv
}

every_command() {
    local study=study/study.toml seed
    claimc check $study --data
    claimc check $study --format json
    claimc plan $study
    claimc plan $study --format json
    claimc fmt study --check
    claimc design $study
    claimc design $study --format json
    claimc run $study --out run --diagnostics
    cp run/report.html exploratory.html
    seed=$(first seed)
    claimc explain $study --object "$(first object)" --claim "$(first claim)" \
        --method "$(first method)" ${seed:+--seed "$seed"} --sample "$(first sample)" --draw why.svg
    claimc freeze $study
    claimc measure $study --out staged --shard 1/2
    for stage in calibrate verdict audit controls analyze; do
        claimc $stage $study --out staged
    done
    claimc report staged
    claimc verify staged --study $study
    cp study/*.lock .
    while read -r file; do
        claimc inspect "$file"
    done < <(find study/ -name '*.h5' -o -name '*.hdf5' -o -name '*.np[yz]' | sort | head -n 4)
    # The names of cached measurements depend on the files' inodes.
    rm -r study ./*/measurements
}

mkdir "$record/demo"
cd "$record/demo"
step=0
claimc --help
claimc completions bash
claimc init --benchmark pdebench pdebench
claimc init example
claimc demo study
mv study/results results
sha256sum $(find study -type f -not -name '*.h5' | sort) >demo.sha256
every_command
cd "$OLDPWD"

for folder; do
    place=$record/$(basename "$folder")
    mkdir "$place"
    cp -rL "$folder" "$place/study"
    (cd "$place" && step=0 && every_command)
done
