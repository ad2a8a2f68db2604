"""Players and viewing copies, which take long to make. Each is made again only if the digest of
all that goes into it has changed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from uuid import UUID

from archive.formats.viewing_copies import photo_copy, video_copy
from archive.release import VERSION
from archive.render.page import write_page
from archive.store.access.rights import Rights
from archive.store.catalog.media import medium_of
from archive.store.catalog.sequence import Sequence as Plan
from archive.store.db import content
from archive.store.db.database import Database
from archive.store.export.bundle import as_sequence, bundle_of
from archive.store.graph.mass_models import load_model, model_of
from archive.store.publishing.records import ancestry_of, medium_path, player_of, player_path
from archive.store.publishing.selection import Selection


class SlowFile(NamedTuple):
    path: str
    name: str
    recipe: str
    make: Callable[[], bytes]


def _recipe(*ingredients: Any) -> str:
    return content.digest_of(repr((VERSION, ingredients)).encode())


def _copy(database: Database, digest: str, is_video: bool) -> bytes:
    with database.read() as session:
        data = content.get(session, digest)
    return video_copy(data) if is_video else photo_copy(data)


def _player(database: Database, ids: Sequence[UUID], rights: Rights, plan: Plan | None) -> bytes:
    """The page around it gives the facts and the lineage. A performer's own masses stay behind."""
    with database.read() as session:
        bundle = bundle_of(session, ids, rights)
        if plan:
            bundle = as_sequence(session, bundle, plan, sound=True)
        model = load_model(session, model_of(session, None))
    performances = tuple(replace(each, model=model) for each in bundle.performances)
    return write_page(replace(bundle, performances=performances, facts=(), lineage=()))


def slow_files(database: Database, chosen: Selection) -> Iterator[SlowFile]:
    def player(id: UUID, ids: list[UUID], name: str, plan: Plan | None, *more: Any) -> SlowFile:
        credits = player_of(chosen, id, ids).credits
        people = tuple(sorted(chosen.all_performers[each].name for each in credits.performers))
        rights = Rights("open", people, credits.rights_holders, credits.credits, credits.licences)
        clips = [chosen.all_clips[chosen.sources[v].clip] for v in ancestry_of(chosen, ids)]
        movements = [chosen.all_movements.get(clip.movement_id) for clip in clips]
        cues = [row and (row.name, row.name_zh) for row in movements]
        refs = [chosen.sources[each].version.ref for each in ids]
        recipe = _recipe(ids, refs, rights, [clip.name for clip in clips], cues, plan, *more)
        return SlowFile(
            player_path(id), name, recipe, partial(_player, database, ids, rights, plan)
        )

    latest = (chosen.latest[id] for id in chosen.clips if id in chosen.latest)
    for id in dict.fromkeys([*chosen.references.values(), *latest]):
        yield player(id, [id], chosen.sources[id].version.ref, None)
    for id, (row, plan, versions, music) in chosen.pieces.items():
        plan = plan if music else plan.model_copy(update={"music": None})
        yield player(id, versions, row.name, plan, music and music.sha256)
    for row in chosen.media.values():
        make = partial(_copy, database, row.sha256, medium_of(row.name) == "video")
        yield SlowFile(medium_path(row), row.name, _recipe(row.sha256), make)
