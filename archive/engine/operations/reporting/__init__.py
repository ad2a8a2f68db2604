"""What operations and checks report, in the units that people use."""
