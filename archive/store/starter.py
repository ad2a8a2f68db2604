"""The data that every new archive starts with, under ids that all archives share."""

import tomllib

from archive.bundled import bundled
from archive.formats.mass_table import starter_tables
from archive.store.catalogue import DanceSets, Movements
from archive.store.events import Writer
from archive.store.mass_models import store_model
from archive.store.references import starter_id


def add_starter_data(writer: Writer) -> None:
    for name, (model, source) in starter_tables().items():
        store_model(writer, model, source, starter=name)
    dance = tomllib.loads((bundled("seeds") / "yuhang-rolling-lantern.toml").read_text("utf-8"))
    movements = dance.pop("movement")
    DanceSets.insert(writer, dance, starter_id(f"set/{dance['name']}"))
    for movement in movements:
        own_id = starter_id(f"movement/{dance['name']}/{movement['name']}")
        Movements.insert(writer, {**movement, "set": dance["name"]}, own_id)
