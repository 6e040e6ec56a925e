#!/usr/bin/env bash
# Installs claimc as a user would, outside the checkout, and tries what was installed.
#
#   check_install.sh ROUTE...      where a route is wheel, sdist, pip-git or cargo-git
#
# The two git routes install the last commit. The cargo route needs an installed HDF5.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
away=$(mktemp -d)
trap 'rm -rf "$away"' EXIT

# With no Rust on the path. The registry's contracts must have come along.
try() (
    cd "$1"
    export PATH=$1/bin:/usr/bin:/bin
    claimc demo | grep 'Accuracy and support disagree'
    claimc init --benchmark pdebench study
    claimc check study/study.toml 2>/dev/null | grep '70 contracts'
)

try_package() {
    try "$1"
    if ldd "$1"/lib/python*/site-packages/claimc/_core*.so | grep hdf5; then
        echo "The extension module needs the system's HDF5." >&2
        exit 1
    fi
    "$1/bin/pip" install --quiet --disable-pip-version-check pytest xarray netCDF4 zarr hdf5plugin \
        scipy pyarrow meshio pyvista pytest-lsp jsonschema
    "$1/bin/pytest" --quiet "$checkout/python/tests"
}

for route; do
    printf '\n-- %s\n' "$route"
    home=$away/$route
    case $route in
    wheel)
        rm -f "$target"/wheels/claimc-*.whl
        make wheel
        python3 -m venv "$home"
        "$home/bin/pip" install --quiet --disable-pip-version-check "$(echo "$target"/wheels/claimc-*.whl)[dask]"
        try_package "$home"
        ;;
    sdist)
        sh scripts/setup.sh venv "$away/maturin" maturin
        "$away/maturin/bin/maturin" sdist --out "$away"
        python3 -m venv "$home"
        "$home/bin/pip" install --quiet --disable-pip-version-check "$(echo "$away"/claimc-*.tar.gz)[dask]"
        try_package "$home"
        ;;
    pip-git)
        python3 -m venv "$home"
        # An older pip takes no URL without a host.
        "$home/bin/pip" install --quiet --disable-pip-version-check "claimc[dask] @ git+file://localhost$checkout"
        try_package "$home"
        ;;
    cargo-git)
        (cd "$away" && cargo install --locked --root "$home" --git "file://$checkout")
        try "$home"
        ;;
    *)
        echo "There is no route $route." >&2
        exit 2
        ;;
    esac
done
