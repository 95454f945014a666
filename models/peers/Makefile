# Checks of phost's models against other libraries. They need python3, 3.11 or
# later, and fetch the rest.

PYTHON ?= python3
BIN    := .venv/bin
READY  := .venv/ready

.PHONY: test lint generate ready

# The comparison with scikit-learn skips unless PHOST_DATA is set.
test: $(READY)
	go test -trimpath -tags toolchains -count 1 -v .

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --diff .
	$(BIN)/mypy .

generate: $(READY)
	$(BIN)/python sklearn_peer.py metrics > ../testdata/metrics.json
	$(BIN)/python foreign_models.py ../foreign/testdata

ready: $(READY)

$(READY): requirements.txt
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r $<
	touch $@
