"""Jobs on real Flink under a rising rate, with phost beside them."""
