"""Handling a prop, and forces on the dancer."""
