"""The Biovision Hierarchy format, as exporters really write it."""
