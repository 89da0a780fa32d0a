"""Runs a plan's jobs on this machine, through the same scripts as the platforms."""
