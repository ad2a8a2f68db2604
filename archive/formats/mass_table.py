"""Mass models as the starter tables give them, and as the archive stores them."""

import tomllib
from dataclasses import asdict
from typing import Any

import numpy as np

from archive.bundled import bundled
from archive.engine.physics.mass import SEGMENTS, MassModel, Segment

DEFAULT_TABLE = "de-leva"


def starter_tables() -> dict[str, tuple[MassModel, str]]:
    """Each starter model and its source, by name."""
    tables = tomllib.loads((bundled("seeds") / "mass-tables.toml").read_text("utf-8"))
    models = {name: (_model(table), table["source"]) for name, table in tables.items()}
    male, female = (models[f"de-leva-{sex}"][0] for sex in ("male", "female"))
    mass_kg = (male.mass_kg + female.mass_kg) / 2
    average = {}
    for name in SEGMENTS:
        a, b = male.segments[name], female.segments[name]
        share = (a.mass_kg / male.mass_kg + b.mass_kg / female.mass_kg) / 2
        x, y, z = np.add(a.radii, b.radii).tolist()
        average[name] = Segment(share * mass_kg, (a.centre + b.centre) / 2, (x / 2, y / 2, z / 2))
    source = "de Leva (1996), the mean of the male and the female table"
    return {DEFAULT_TABLE: (MassModel(average), source), **models}


def _model(table: dict[str, Any]) -> MassModel:
    segments = {}
    for name in SEGMENTS:
        row = table["segments"][name.removeprefix("left-").removeprefix("right-")]
        mass_kg = row["kg"] if "kg" in row else row["percent"] / 100 * table["mass_kg"]
        x, y, z = (radius / 100 for radius in row.get("radii", (0, 0, 0)))
        segments[name] = Segment(mass_kg, row.get("centre", 50) / 100, (x, y, z))
    return MassModel(segments)


def model_to_json(model: MassModel) -> dict[str, Any]:
    return {name: asdict(model.segments[name]) for name in SEGMENTS}


def model_from_json(rows: dict[str, Any]) -> MassModel:
    return MassModel(
        {
            name: Segment(row["mass_kg"], row["centre"], tuple(row["radii"]))
            for name, row in rows.items()
        }
    )
