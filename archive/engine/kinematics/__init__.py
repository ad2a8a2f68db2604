"""Rotations, skeletons, motions, inverse kinematics and contacts."""
