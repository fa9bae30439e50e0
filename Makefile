PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
export VIRTUAL_ENV := $(abspath $(VENV))
export PYO3_PYTHON := $(abspath $(BIN))/python

.PHONY: example test test-lowest lint docs tutorial bench dist build
.PRECIOUS: $(VENV)/.has-%

example: build
	$(BIN)/python examples/study.py

test: build $(VENV)/.has-test
	cargo test --release --locked -p spanlearn-core
	$(BIN)/python -m pytest -q -n auto $(ARGS)

# Needs Python 3.11. Old libraries warn about each other, so warnings are no errors here.
test-lowest:
	PIP_CONSTRAINT=$(abspath .ci/lowest.txt) $(MAKE) test VENV=.venv-lowest ARGS="-W ignore"

lint: build $(VENV)/.has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/python -m docs.tools.lint
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest spanlearn._core --mypy-config-file pyproject.toml
	cargo fmt --check
	cargo clippy --locked --workspace --all-targets -- -D warnings

# From scratch, because Sphinx cannot tell when a shared part of a docstring has changed.
docs: build $(VENV)/.has-docs
	$(BIN)/python -m docs.tools.tutorial --check
	rm -rf site docs/generated
	$(BIN)/sphinx-build -q --fail-on-warning docs site
	@echo "The manual is in site/index.html."

# Runs the tutorial's code, and writes its outputs and pictures back.
tutorial: build
	$(BIN)/python -m docs.tools.tutorial

# finmlkit pins an old NumPy and pandas that its kernels do not need.
bench: build $(VENV)/.has-bench
	$(BIN)/python -m pip install -q --no-deps finmlkit
	$(BIN)/python -m benches $(ARGS)

# Zig links against an old glibc, which makes the wheel portable.
dist: $(VENV)/.has-dist
	PATH="$(VIRTUAL_ENV)/bin:$$PATH" maturin build --release --locked --sdist --zig \
		--compatibility manylinux2014 --out dist

# Runs every time. Cargo knows what is stale.
build: $(VENV)/.has-example
	$(BIN)/maturin develop --release --locked --quiet

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q "pip>=25.1"
	$(BIN)/python -m pip install -q --group $*
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
