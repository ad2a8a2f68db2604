"""Finds the migrations and the starter data, in a wheel or in a checkout."""

from pathlib import Path


def bundled(folder: str) -> Path:
    package = Path(__file__).parent
    in_checkout = package.parent / "pyproject.toml"
    return (package.parent if in_checkout.exists() else package / "_bundled") / folder
