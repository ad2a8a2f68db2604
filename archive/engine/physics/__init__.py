"""Mass, dynamics, the physics check and the solver that corrects what it finds."""
