# The JVM SDK. It needs a JDK, 17 or later, and Maven, which fetches the rest.
# The tests run the program that PHOST names, so build that first.

MVN   ?= mvn
PHOST ?= ../../bin/phost
BUILD := $(MVN) --batch-mode --quiet

# `all` builds the plug-in for Spark 4.1. These are the other versions.
SPARKS := spark-3.5 spark-4.0 spark-4.3

.PHONY: all test lint generate ready $(SPARKS) $(SPARKS:%=test-%) test-sparks

all:
	$(BUILD) -Dmaven.test.skip package

test:
	PHOST="$(abspath $(PHOST))" $(BUILD) verify

# Each writes spark/target/spark-VERSION/phost-spark.jar.
$(SPARKS): spark-%:
	$(BUILD) -Dspark=$* --projects spark --also-make -Dmaven.test.skip package

$(SPARKS:%=test-%): test-spark-%:
	$(BUILD) -Dspark=$* --projects spark --also-make -Dtest='phost.spark.**.*Test' -Dsurefire.failIfNoSpecifiedTests=false verify

test-sparks: $(SPARKS:%=test-%)

# The compiler is the linter, and this compiles the tests too.
lint ready:
	$(BUILD) -DskipTests package

# The messages are written by hand.
generate:
	@:
