#!/bin/sh
# The Makefile's set-up steps. Run from the repository's root; see docs/install.md.
#
#   setup.sh cargo COMMAND [ARG...]   run a cargo command, once there is an HDF5 to link
#   setup.sh develop DIR              build the Python package into the environment DIR, likewise
#   setup.sh venv DIR PACKAGE...      make DIR a Python environment that holds these packages
set -eu

PYTHON=${PYTHON:-python3}

say() { printf 'setup: %s\n' "$*" >&2; }
die() { say "$*"; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }

make_venv() {
    dir=$1
    shift
    # The stamp is written last, so an interrupted install or a changed list starts afresh.
    if [ -x "$dir/bin/python" ] && [ "$(cat "$dir/stamp" 2>/dev/null)" = "$*" ]; then
        return
    fi
    have "$PYTHON" || die "$PYTHON was not found; name your Python 3 with PYTHON=..."
    say "installing $* from PyPI into $dir"
    if "$PYTHON" -c 'import ensurepip' 2>/dev/null; then
        "$PYTHON" -m venv --clear "$dir"
    elif "$PYTHON" -c 'import pip' 2>/dev/null; then
        # Debian without python3-venv cannot put pip in an environment, so borrow the system's.
        "$PYTHON" -m venv --clear --without-pip --system-site-packages "$dir"
    else
        die "$PYTHON has neither pip nor ensurepip; install one (Debian: python3-venv)," \
            "or name another Python with PYTHON=..."
    fi
    "$dir/bin/python" -m pip install --quiet --disable-pip-version-check --ignore-installed "$@"
    echo "$*" >"$dir/stamp"
}

has_headers() { [ -f "$1/H5pubconf.h" ] || [ -f "$1/H5pubconf-64.h" ]; }

# Looks where the build script of hdf5-metno-sys will look when HDF5_DIR is unset.
hdf5_installed() {
    if [ "$(uname)" = Darwin ]; then
        for formula in hdf5 hdf5-mpi hdf5@2.2 hdf5@2.1 hdf5@2.0 hdf5@1.14 hdf5@1.12 hdf5@1.10; do
            prefix=$(brew --prefix $formula 2>/dev/null) && has_headers "$prefix/include" && return
        done
        return 1
    fi
    "${PKG_CONFIG:-pkg-config}" --exists hdf5 2>/dev/null ||
        [ -e /usr/lib/x86_64-linux-gnu/hdf5/serial/libhdf5.so ] ||
        has_headers /usr/include
}

# Fails, without ever asking for a password, where the package cannot be installed.
install_hdf5() {
    if [ "$(uname)" = Darwin ]; then
        have brew || return
        say "HDF5 was not found; running: brew install hdf5"
        brew install hdf5
        return
    fi
    if have apt-get; then
        # A broken third-party source fails the update, but need not stop the install.
        steps='apt-get -qq update; apt-get -qq install --no-install-recommends libhdf5-dev pkg-config'
    elif have dnf; then
        steps='dnf install -y hdf5-devel'
    elif have zypper; then
        steps='zypper --non-interactive install hdf5-devel'
    elif have pacman; then
        steps='pacman -S --needed --noconfirm hdf5 pkgconf'
    else
        return 1
    fi
    sudo=
    if [ "$(id -u)" != 0 ]; then
        sudo -n true 2>/dev/null || return
        sudo='sudo -n'
    fi
    say "HDF5 was not found; installing the system's package${sudo:+ with sudo}: $steps"
    $sudo env DEBIAN_FRONTEND=noninteractive sh -c "$steps" >&2
}

# The bundled HDF5 needs cmake 3.26 or later.
provide_cmake() {
    case $("${CMAKE:-cmake}" --version 2>/dev/null) in
    'cmake version 3.2'[6-9]* | 'cmake version 3.'[3-9][0-9]* | 'cmake version '[4-9]*) ;;
    *)
        tools=${CARGO_TARGET_DIR:-target}/venv/cmake
        make_venv "$tools" 'cmake>=3.26,<5'
        CMAKE=$(cd "$tools" && pwd)/bin/cmake
        export CMAKE
        ;;
    esac
}

# Fails if it comes to the bundled HDF5.
provide_hdf5() {
    have cargo || die "cargo was not found; install Rust first"
    if [ "${HDF5:-}" != bundled ]; then
        if [ -n "${HDF5_DIR:-}" ]; then
            has_headers "$HDF5_DIR/include" ||
                die "HDF5_DIR is $HDF5_DIR, which has no include/H5pubconf.h; correct or unset it"
            # Without this the program would link, then not find the library when it starts.
            rpath="-C link-arg=-Wl,-rpath,$HDF5_DIR/lib"
            export RUSTFLAGS="${RUSTFLAGS:-} $rpath" RUSTDOCFLAGS="${RUSTDOCFLAGS:-} $rpath"
            return
        fi
        if hdf5_installed || { install_hdf5 && hdf5_installed; }; then
            return
        fi
        say "HDF5 was not found, and the system's package cannot be installed"
    fi
    say "using the bundled HDF5 (its first build takes several minutes)"
    unset HDF5_DIR # It would take precedence over the feature.
    return 1
}

run_cargo() {
    command=$1
    shift
    provide_hdf5 && exec cargo "$command" "$@"
    provide_cmake
    # Each profile would compile its own HDF5, so every command shares the release one.
    case "$command $* " in
    'install '* | *' --release '*) ;;
    *) set -- --release "$@" ;;
    esac
    exec cargo "$command" --features bundled "$@"
}

develop() {
    VIRTUAL_ENV=$(cd "$1" && pwd)
    export VIRTUAL_ENV PATH="$VIRTUAL_ENV/bin:$PATH"
    unset CONDA_PREFIX # maturin refuses to choose between the two.
    provide_hdf5 && exec maturin develop --profile dev --features system-hdf5
    provide_cmake
    exec maturin develop --release
}

case $#:${1:-} in
0:* | 1:*) ;;
*:cargo) shift; run_cargo "$@" ;;
*:develop) develop "$2" ;;
*:venv) shift; make_venv "$@"; exit ;;
esac
die "usage: setup.sh cargo COMMAND [ARG...] | setup.sh develop DIR | setup.sh venv DIR PACKAGE..."
