"""Mass models as the starter tables and users give them."""

import re
import tomllib
import unicodedata
from typing import Any

import numpy as np

from archive.bundled import bundled
from archive.engine.physics.mass import PAIRED, SEGMENTS, TRUNK, MassModel, Segment
from archive.engine.records import number_in
from archive.errors import ArchiveError
from archive.messages import listed
from archive.office.sheets import read_csv

DEFAULT_TABLE = "de-leva"


def starter_tables() -> dict[str, tuple[MassModel, str]]:
    """Return each starter model and its source, by name."""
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


COLUMNS = {
    "segment": ("name", "body part", "part", "环节", "部位"),
    "mass_kg": ("mass", "kg", "质量", "质量 kg", "质量 千克", "质量 公斤"),
    "mass_percent": ("percent", "share", "share %", "质量 %", "相对质量 %"),
    "centre_percent": ("centre", "center", "center percent", "质心", "质心 %"),
    "sagittal_percent": ("sagittal",),
    "transverse_percent": ("transverse",),
    "longitudinal_percent": ("longitudinal",),
}
OTHER_NAMES = {
    "pelvis": "lower-trunk",
    "waist": "mid-trunk",
    "chest": "upper-trunk",
    "neck-and-head": "head",
    **{"头": "head", "头颈": "head", "上躯干": "upper-trunk", "中躯干": "mid-trunk"},
    **{"下躯干": "lower-trunk", "上臂": "upper-arm", "前臂": "forearm", "手": "hand"},
    **{"大腿": "thigh", "小腿": "shank", "足": "foot", "脚": "foot"},
}


def _segment_name(cell: str) -> str:
    visible = "".join(c for c in cell if unicodedata.category(c) != "Cf")
    name = "-".join(re.findall(r"[^\s_‐-―−-]+", unicodedata.normalize("NFKC", visible).lower()))
    if side := {"左": "left", "右": "right"}.get(name[:1]):
        return f"{side}-{OTHER_NAMES.get(name[1:], name[1:])}"
    return OTHER_NAMES.get(name, name)


def read_mass_table(
    data: bytes, prior: MassModel, encoding: str = "utf-8"
) -> tuple[MassModel, tuple[str, ...]]:
    """Read a user's table.

    Return its model, and the headings of the unknown columns. The prior gives what the table leaves
    empty, masses aside, and the mass that 100% stands for.
    """
    sheet = read_csv(data, COLUMNS, encoding)
    segments = {}
    if (
        "segment" not in sheet.headings
        or len({"mass_kg", "mass_percent"} & set(sheet.headings)) != 1
    ):
        raise ArchiveError(
            "mass-columns-needed",
            "A mass table needs the columns segment, and mass_kg or mass_percent.",
        )
    for row in sheet.rows:
        name = _segment_name(row.cells["segment"])
        if name in ("total", "sum", "合计", "总计"):
            continue
        if not (meant := [s for s in SEGMENTS if s in (name, f"left-{name}", f"right-{name}")]):
            raise ArchiveError(
                "no-such-segment",
                "Row {number}: '{segment}' is no segment. Use {known}.",
                number=row.number,
                segment=row.cells["segment"],
                known=listed(TRUNK + PAIRED),
            )
        values = {}
        for column, cell in row.cells.items():
            try:
                if column != "segment" and (cell or column.startswith("mass")):
                    unit = "[%％]" if "percent" in column else "(?i:kg)|公斤|千克"
                    values[column] = number_in(re.sub(f"(?:{unit})$", "", cell))
            except ValueError as error:
                raise ArchiveError(
                    "bad-cell",
                    "Row {number}, {heading}: {error}.",
                    number=row.number,
                    heading=sheet.headings[column],
                    error=error,
                ) from None
        for own in meant:
            if own in segments:
                raise ArchiveError(
                    "segment-comes-twice",
                    "Row {number}: {segment} has a row already.",
                    number=row.number,
                    segment=own,
                )
            old = prior.segments[own]
            shares = zip(list(COLUMNS)[3:], (old.centre, *old.radii), strict=True)
            centre, x, y, z = (values.get(column, 100 * share) / 100 for column, share in shares)
            mass_kg = values.get("mass_kg", values.get("mass_percent", 0) / 100 * prior.mass_kg)
            segments[own] = Segment(mass_kg, centre, (x, y, z))
    model = MassModel(segments)
    if "mass_percent" in sheet.headings and abs(model.mass_kg / prior.mass_kg - 1) > 0.02:
        raise ArchiveError(
            "masses-do-not-add-up",
            "The masses add up to {share:.1%}, not 100%. A row such as 'thigh' is for one limb, "
            "and counts twice.",
            share=model.mass_kg / prior.mass_kg,
        )
    if max(segment.centre for segment in segments.values()) <= 0.01:
        raise ArchiveError(
            "centres-not-percent",
            "The centres look like shares of 1. Give them in percent, such as 45.",
        )
    return model, tuple(sheet.ignored)
