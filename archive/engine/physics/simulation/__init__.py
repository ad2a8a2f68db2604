"""Simulation driven by capture: a body that tracks its dance while forces act on it."""
