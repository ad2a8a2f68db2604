"""Lays the props over a piece's cast, once each has been danced and the holds are joined."""
