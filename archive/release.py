"""The software's version, as records name it. Raise it after each `make freeze`."""

VERSION = "0.3.0"
