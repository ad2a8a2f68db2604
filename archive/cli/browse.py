"""`list` and `show`."""

import click

from archive import describe
from archive.cli.call import REF, Call, argument, command, joined, option, to_json
from archive.cli.catalogue import say_closed, shown_fields
from archive.store.access.rights import rights_rows
from archive.store.catalog.clips import ORDERS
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
    """QUERY is words to look for, in Chinese, pinyin or any other script, and filters:
    set: movement: performer: tag: origin: op: access: retired:yes, and duration, frames, fps,
    versions and date with > < or =. A minus excludes; put -- before the first one."""
    archive = call.open()
    found = archive.clips.search(joined(query), limit + 1, offset, order)
    clips, more, rows = found[:limit], len(found) > limit, []
    for c in clips:
        size = f"{c.latest.duration:.1f} s"
        rows.append((c.latest.ref, captions.origin(c.latest), size, c.set, c.movement, c.performer))
    if rows:
        call.rows(rows, header=("latest", "origin", "length", "set", "movement", "performer"))
    elif offset:
        call.say("There are no more.")
    else:
        call.say("No clip matches." if query else "There are no clips yet. Try 'archive import'.")
    if more:
        call.say(f"There are more. Go on with --offset {offset + limit}.")
    closed = say_closed(call, archive, "clip")
    call.answer(
        clips=[
            {**to_json(c.latest), "set": c.set, "movement": c.movement, "performer": c.performer}
            for c in clips
        ],
        more=more,
        closed=closed,
    )


@command("show", REF)
def show_command(call: Call, ref: str) -> None:
    archive = call.open()
    made = archive.versions.derivation(ref)
    clip, versions = archive.clips.get(made.version.clip), archive.clips.versions(made.version.clip)
    call.say(made.version.ref, bold=True)
    rights = archive.audit.rights(made.version)
    share = (
        None
        if made.version.withdrawn or made.closed
        else archive.audit.sources(made.version).untouched_share
    )
    untouched = [] if share is None else [("untouched capture", describe.share(share))]
    rows = [*describe.derivation_rows(made), *untouched, *rights_rows(rights)]
    call.rows(rows, indent=2)
    call.say(f"Clip {clip.name}", bold=True)
    call.details(shown_fields(clip, "id"))
    call.say("Versions", bold=True)
    call.rows([(v.ref, captions.origin(v), captions.made_by(v)) for v in versions], indent=2)
    call.answer(version=made, clip=clip, versions=versions, rights=rights, untouched_share=share)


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
        (m.version.ref, m.version.origin, f"{m.from_s:g}s to {m.to_s:g}s", f"{m.distance_deg}°")
        for m in found
    ]
    if rows:
        call.rows(rows, header=("version", "origin", "passage", "apart"))
    else:
        call.say("No other clip is as long as this passage. Name one with --from and --to.")
    call.answer(matches=found)
