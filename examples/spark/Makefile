# Jobs from Kafka on real Spark, planned by phost. See README.md.

include ../harness/harness.mk

# The plug-in's other versions, with PySpark's.
PYSPARKS := 3.5.10 4.0.5 4.3.0

.PHONY: run overhead comet test test-pysparks $(PYSPARKS:%=test-%) built ready
.DEFAULT_GOAL := run

# The comparisons. ARGS=--help lists their flags.
run: built
	@$(BIN)/python -m planner.compare $(ARGS)

overhead: built
	@$(BIN)/python -m planner.overhead

comet: built
	@$(BIN)/python -m linearroad.compare $(ARGS)

test: built
	$(BIN)/python -m unittest discover -s tests -t .
	$(BIN)/python -m planner.check
	$(BIN)/python -m linearroad.check

test-pysparks: $(PYSPARKS:%=test-%)

$(PYSPARKS:%=test-%): test-%: built | build/pyspark-%
	$(MAKE) -C ../../sdk/jvm spark-$(basename $*)
	PYTHONPATH=$(abspath build/pyspark-$*):$(PYTHONPATH) $(BIN)/python -m planner.check

build/pyspark-%: | $(READY)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --target $@ pyspark==$*

ready: $(READY)

# Standard output is kept for the results.
built: $(READY)
	@$(MAKE) -C ../.. bin/phost >&2
	@$(MAKE) -C ../../sdk/jvm >&2
