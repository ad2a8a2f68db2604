"""Previews and renders a piece for its whole cast."""
