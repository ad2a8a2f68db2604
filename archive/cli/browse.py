"""`list` and `show`."""

import click

from archive.cli.call import REF, Call, argument, command, option, to_json
from archive.store import describe


@command(
    "list",
    argument("query", nargs=-1),
    option(
        "--limit", type=click.IntRange(1), default=200, show_default=True, help="At most so many."
    ),
    option("--offset", type=click.IntRange(0), default=0, help="Skip so many."),
)
def list_command(call: Call, query: list[str], limit: int, offset: int) -> None:
    """Each word of QUERY must be in the names or the description of a clip, its set, movement or
    performer."""
    *found, more = [*call.open().clips.search(" ".join(query), limit + 1, offset), None][
        : limit + 1
    ]
    clips = [listing for listing in found if listing]
    rows = [
        (
            c.latest.ref,
            c.latest.origin,
            f"{c.latest.duration:.1f} s",
            c.set,
            c.movement,
            c.performer,
        )
        for c in clips
    ]
    if rows:
        call.rows(rows, header=("latest", "origin", "length", "set", "movement", "performer"))
    else:
        call.say("No clip matches." if query else "There are no clips yet. Try 'archive import'.")
    if more:
        call.say(f"There are more. Go on with --offset {offset + limit}.")
    call.answer(
        clips=[
            {**to_json(c.latest), "set": c.set, "movement": c.movement, "performer": c.performer}
            for c in clips
        ],
        more=bool(more),
    )


@command("show", REF)
def show_command(call: Call, ref: str) -> None:
    archive = call.open()
    made = archive.versions.derivation(ref)
    clip, versions = archive.clips.get(made.version.clip), archive.clips.versions(made.version.clip)
    call.say(made.version.ref, bold=True)
    call.rows(describe.derivation_rows(made), indent=2)
    call.say(f"Clip {clip.name}", bold=True)
    call.details(clip.model_dump(exclude={"name", "id", "revision"}))
    call.say("Versions", bold=True)
    call.rows([(v.ref, v.origin, describe.made_by(v)) for v in versions], indent=2)
    call.answer(version=made, clip=clip, versions=versions)
