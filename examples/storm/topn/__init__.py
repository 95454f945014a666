"""TopN on real Storm, first under EvenScheduler and then under phost."""
