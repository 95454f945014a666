"""Starts real servers on loopback for an example, and stops them however it ends."""
