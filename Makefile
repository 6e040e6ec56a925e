# Each target sets up what it needs, HDF5 included. See docs/install.md.

TARGET := $(or $(CARGO_TARGET_DIR),target)
CLAIMC := $(TARGET)/release/claimc
CARGO  := sh scripts/setup.sh cargo
VENV   := sh scripts/setup.sh venv
LINT   := $(TARGET)/venv/lint
BENCH  := $(TARGET)/venv/bench

# Pinned, so that a new release of a linter cannot fail code that has not changed.
LINTERS        := ruff==0.17.8 mypy==2.5.0
BENCH_PACKAGES := numpy h5py deflate
TYPED_PYTHON    = $(shell find $(wildcard .ci benches examples scripts) -name '*.py')

.PHONY: build demo test install lint bench
.NOTPARALLEL:

build:
	@$(CARGO) build --locked --release

demo: build
	"$(CLAIMC)" demo

# --all-targets leaves out the doctests.
test:
	@$(CARGO) test --locked --all-targets
	@$(CARGO) test --locked --doc

install:
	@$(CARGO) install --locked --path .

# mypy needs the benchmark's packages for their types. h5py ships none, hence the last flag.
lint:
	cargo fmt --check
	@$(CARGO) clippy --locked --all-targets -- -D warnings
	@$(VENV) "$(LINT)" $(LINTERS) $(BENCH_PACKAGES)
	"$(LINT)/bin/ruff" check
	"$(LINT)/bin/ruff" format --check
	"$(LINT)/bin/mypy" --strict --cache-dir "$(TARGET)/mypy" $(TYPED_PYTHON) \
		--disable-error-code import-untyped

bench: build
	@$(VENV) "$(BENCH)" $(BENCH_PACKAGES)
	"$(BENCH)/bin/python" benches/compare.py "$(CLAIMC)" $(BENCH_ARGS)
