"""`list` and `show`."""

import click

from archive import describe
from archive.cli.answers import to_json
from archive.cli.call import REF, Call, argument, command, option, query_from
from archive.cli.catalogue import attachments_of_clip, say_closed, shown_fields
from archive.formatting import time_span
from archive.messages import Phrase, Term, terms
from archive.store.access.rights import rights_rows
from archive.store.catalog.kinds.clips import ORDERS, Listing
from archive.store.db.lookup import NoMotionError
from archive.store.graph import captions


@command(
    "list",
    argument("query", nargs=-1),
    option(
        "--limit", type=click.IntRange(1), default=200, show_default=True, help="At most so many."
    ),
    option("--offset", type=click.IntRange(0), default=0, help="Skip so many."),
    option("--order", default="name", metavar="|".join(ORDERS), help="A minus before it reverses."),
)
def list_command(call: Call, query: list[str], limit: int, offset: int, order: str) -> None:
    """QUERY is words to look for, in Chinese, pinyin or any other script, and filters: set:
    movement: performer: place: licence: field: tag: origin: op: access: has: retired:yes,
    consent:missing, refused, ending or ended, agrees:USE refuses:USE unasked:USE, and
    duration, frames, fps, versions and date with > < or =. A minus excludes; put -- before the
    first one."""
    archive = call.open()
    asked = query_from(query)
    others = () if offset else archive.clips.others_named(asked)
    if call.as_json:  # programs that page through `clips` expect a version in each
        moving = archive.clips.search(asked, limit + 1, offset, order)
        still = archive.clips.search(
            f"-has:motion {asked}", limit + 1, offset, order, without_motion=True
        )
        call.answer(
            clips=[
                to_json(c.latest) | {k: v for k, v in to_json(c).items() if k != "latest"}
                for c in moving[:limit]
            ],
            more=len(moving) > limit,
            without_motion=still[:limit],
            more_without_motion=len(still) > limit,
            others=[{"kind": kind, "name": name} for kind, name in others],
            closed=say_closed(call, archive, "clip"),
        )
        return
    found = archive.clips.search(asked, limit + 1, offset, order, without_motion=True)
    if found:
        call.rows(
            map(_row, found[:limit]),
            header=(
                "latest",
                "origin",
                "length",
                "set",
                "movement",
                "performer",
                "date",
                "consent",
            ),
        )
    elif offset:
        call.say(Phrase("There are no more."))
    else:
        call.say(
            Phrase("No clip matches.")
            if query
            else Phrase("There are no clips yet. Try 'archive import'.")
        )
    if len(found) > limit:
        call.say(Phrase("There are more. Go on with --offset {offset}.", offset=offset + limit))
    if others:
        call.say(Phrase("Other entries of that name"), bold=True)
        call.rows([(Term(kind), name) for kind, name in others], indent=2)
    say_closed(call, archive, "clip")


def _row(c: Listing) -> tuple[str | None, ...]:
    filing = c.set, c.movement, "; ".join(c.performers), c.captured_on, terms(c.consent)
    if c.latest is None:
        state = [*(c.media or ["no motion"]), *([] if c.access == "open" else [c.access])]
        return c.name, terms(state), "", *filing
    return c.latest.ref, captions.origin(c.latest), f"{c.latest.duration:.1f} s", *filing


@command("show", REF)
def show_command(call: Call, ref: str) -> None:
    archive = call.open()
    try:
        made = archive.versions.derivation(ref)
    except NoMotionError:
        clip = archive.clips.get(ref.partition("@")[0])
        call.say(Phrase("{name} (no motion)", name=clip.name), bold=True)
        call.details(shown_fields(clip, "id"))
        call.answer(
            version=None, clip=clip, versions=[], **attachments_of_clip(call, archive, clip)
        )
        return
    clip = archive.clips.get(made.version.clip)
    versions = archive.clips.versions(made.version.clip)
    call.say(made.version.ref, bold=True)
    rights = archive.audit.rights(made.version)
    share = (
        None
        if made.version.withdrawn or made.closed
        else archive.audit.sources(made.version).untouched_share
    )
    untouched = [] if share is None else [(Term("untouched capture"), describe.share(share))]
    rows = [*describe.derivation_rows(made), *untouched, *rights_rows(rights)]
    call.rows(rows, indent=2)
    call.say(Phrase("Clip {name}", name=clip.name), bold=True)
    call.details(shown_fields(clip, "id"))
    files = attachments_of_clip(call, archive, clip)
    call.say(Phrase("Versions"), bold=True)
    call.rows([(v.ref, captions.origin(v), captions.made_by(v)) for v in versions], indent=2)
    call.answer(
        version=made, clip=clip, versions=versions, rights=rights, untouched_share=share, **files
    )


@command(
    "similar",
    REF,
    option("--from", "from_", metavar="TIME", help="The passage's start."),
    option("--to", metavar="TIME", help="Its end. With neither, the clip's middle 10 s at most."),
    option("--limit", type=click.IntRange(1), default=10, show_default=True, help="So many."),
)
def similar_command(call: Call, ref: str, from_: str | None, to: str | None, limit: int) -> None:
    """Skeleton, place and facing do not matter. Tempo does."""
    found = call.open().versions.similar(ref, from_=from_, to=to, limit=limit)
    rows = [
        (m.version.ref, Term(m.version.origin), time_span(m.from_s, m.to_s), f"{m.distance_deg}°")
        for m in found
    ]
    if rows:
        call.rows(rows, header=("version", "origin", "passage", "apart"))
    else:
        call.say(Phrase("No other clip is as long as this passage. Name one with --from and --to."))
    call.answer(matches=found)
