"""Linear Road from Kafka, on real Spark, placed by phost."""
