"""Finds the body among the joints of a rig: its roles, hands, T-pose, unit and axes."""
