# For the Makefile of each example that starts a real engine. They need python3, 3.10 or
# later, a JDK and Maven, and fetch the rest.

HARNESS := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
PYTHON  ?= python3
BIN     := $(HARNESS)/.venv/bin
READY   := $(HARNESS)/.venv/ready

export PYTHONPATH := $(HARNESS)
export MYPYPATH   := $(HARNESS)

.PHONY: lint

lint: $(READY)
	$(BIN)/ruff check --config $(HARNESS)/pyproject.toml .
	$(BIN)/ruff format --config $(HARNESS)/pyproject.toml --diff .
	$(BIN)/mypy --config-file $(HARNESS)/pyproject.toml .

$(READY): $(HARNESS)/requirements.txt
	$(PYTHON) -m venv --clear $(HARNESS)/.venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r $< >&2
	touch $@
