"""Ordinary jobs on real Spark, whose joins and shuffles phost chooses."""
