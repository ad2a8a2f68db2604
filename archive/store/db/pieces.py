"""Motions as recipes of shared pieces. No piece refers to another, so depth costs nothing."""

import hashlib
import json
import zlib
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from sqlalchemy import bindparam, delete, exists, insert, select
from sqlalchemy.orm import Session

from archive.models.history import ContentRow, PieceRow, RecipePieceRow, RecipeRow
from archive.store.db.batching import SOME, batches, rows_for

if TYPE_CHECKING:
    from archive.store.db.strips import Strip

Strips = Sequence[tuple["Strip", Sequence[bytes]]]
_KNOWN = select(PieceRow.data, PieceRow.id).where(PieceRow.key.in_(SOME))
_RECIPES = (
    select(RecipeRow.id, RecipeRow.digest, RecipeRow.data, ContentRow.size)
    .join(ContentRow)
    .where(RecipeRow.digest.in_(SOME))
)
_PIECES = (
    select(PieceRow.id, PieceRow.data).join(RecipePieceRow).filter_by(recipe_id=bindparam("id"))
)


def _key(piece: bytes) -> int:
    return int.from_bytes(hashlib.sha256(piece).digest()[:8], signed=True)


def put(session: Session, digest: str, strips: Strips) -> None:
    """Store a motion as a recipe, with those of its pieces that are new.

    A piece is shared only if this login can read it and its bytes are the same. So one that is
    closed or damaged is stored again.
    """
    keys = {piece: _key(piece) for _, pieces in strips for piece in pieces}
    ids = {data: id for data, id in rows_for(session, _KNOWN, keys.values()) if data in keys}
    for new in batches(piece for piece in keys if piece not in ids):
        add = insert(PieceRow).returning(PieceRow.id, sort_by_parameter_order=True)
        rows = [{"key": keys[piece], "data": piece} for piece in new]
        ids |= zip(new, session.scalars(add, rows), strict=True)
    listed = [[*strip, [ids[piece] for piece in pieces]] for strip, pieces in strips]
    row = {"digest": digest, "data": zlib.compress(json.dumps(listed).encode())}
    recipe = session.scalar(insert(RecipeRow).returning(RecipeRow.id), row)
    session.execute(
        insert(RecipePieceRow),
        [{"recipe_id": recipe, "piece_id": id} for id in sorted(ids.values())],
    )


def get(session: Session, digests: Collection[str]) -> Iterator[tuple[str, bytes]]:
    """Yield each motion whose recipe can be followed, with its digest, which the caller checks."""
    for id, digest, recipe, size in rows_for(session, _RECIPES, digests):
        from archive.store.db.strips import Strip, joined  # late, as listing must not load numpy

        pieces = dict(session.execute(_PIECES, {"id": id}).all())
        try:
            listed = json.loads(zlib.decompress(recipe))
            data = joined(
                size, [(Strip(*strip), [pieces[n] for n in ids]) for *strip, ids in listed]
            )
        except (zlib.error, ValueError, KeyError, TypeError):
            continue
        yield digest, data


def erase(session: Session, digests: Collection[str]) -> None:
    """Delete these motions' recipes, and each piece that no other recipe needs.

    Tombstones must name the motions first.
    """
    recipes = select(RecipeRow.id).where(RecipeRow.digest.in_(digests))
    links = delete(RecipePieceRow).where(RecipePieceRow.recipe_id.in_(recipes))
    freed = set(session.scalars(links.returning(RecipePieceRow.piece_id)))
    session.execute(delete(RecipeRow).where(RecipeRow.digest.in_(digests)))
    for some in batches(freed):
        session.execute(delete(PieceRow).where(PieceRow.id.in_(some), ~IS_NEEDED))


IS_NEEDED = exists().where(RecipePieceRow.piece_id == PieceRow.id)
