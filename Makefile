# Each target sets up what it needs, HDF5 included. See docs/install.md.

TARGET := $(or $(CARGO_TARGET_DIR),target)
CLAIMC := $(TARGET)/release/claimc
CARGO  := sh scripts/setup.sh cargo
VENV   := sh scripts/setup.sh venv
LINT   := $(TARGET)/venv/lint
BENCH  := $(TARGET)/venv/bench
TEST   := $(TARGET)/venv/test
WHEEL  := $(TARGET)/venv/wheel

# Pinned, so that a new release of a linter cannot fail code that has not changed.
LINTERS        := ruff==0.17.8 mypy==2.5.0
BENCH_PACKAGES := numpy h5py deflate zarr xarray scipy pyvista
TEST_PACKAGES  := maturin 'patchelf;sys_platform=="linux"' pytest numpy pandas h5py xarray netCDF4 dask distributed \
                  zarr hdf5plugin scipy pyarrow meshio pyvista pytest-lsp jsonschema
TYPED_PYTHON    = python/claimc $(shell find $(wildcard .ci benches examples scripts) -name '*.py')

.PHONY: build demo test test-rust test-python install wheel lint bench check-install
.NOTPARALLEL:

build:
	@$(CARGO) build --locked --release

demo: build
	"$(CLAIMC)" demo

test: test-rust test-python

# With --workspace the dependencies get the features that the Python package needs, so that
# test-python reuses this build.
test-rust:
	@$(CARGO) test --locked --workspace --no-fail-fast $(TEST_ARGS)

test-python:
	@$(VENV) "$(TEST)" $(TEST_PACKAGES)
	@sh scripts/setup.sh develop "$(TEST)"
	"$(TEST)/bin/python" -m pytest

install:
	@$(CARGO) install --locked --path .

# HDF5_DIR would take precedence over the bundled HDF5.
wheel:
	@$(VENV) "$(WHEEL)" maturin 'cmake>=3.26,<5'
	unset HDF5_DIR; CMAKE="$(abspath $(WHEEL))/bin/cmake" "$(WHEEL)/bin/maturin" build --release

# Slow, since each route compiles claimc afresh. Run it whenever the packaging changes.
check-install:
	.ci/check_install.sh wheel sdist pip-git cargo-git

# mypy needs the packages for their types. h5py ships none, hence the last flag.
lint:
	cargo fmt --all --check
	@$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	@$(VENV) "$(LINT)" $(LINTERS) $(BENCH_PACKAGES) pandas-stubs distributed
	"$(LINT)/bin/ruff" check
	"$(LINT)/bin/ruff" format --check
	"$(LINT)/bin/mypy" --strict --cache-dir "$(TARGET)/mypy" $(TYPED_PYTHON) \
		--disable-error-code import-untyped

bench: build
	@$(VENV) "$(BENCH)" $(BENCH_PACKAGES)
	"$(BENCH)/bin/python" benches/compare.py "$(CLAIMC)" $(BENCH_ARGS)
