"""Keeps the dancers of an ensemble together through an edit."""
