include harness.mk

.PHONY: test
.DEFAULT_GOAL := test

test: $(READY)
	$(BIN)/python -m unittest discover -s tests -t .
