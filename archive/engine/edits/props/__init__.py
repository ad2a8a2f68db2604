"""Keeps a prop right through an edit, hands it from holder to holder, and mends its faults."""
