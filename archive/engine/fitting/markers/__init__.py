"""What is particular to markers: their sets, their axes, and their wrong labels."""
