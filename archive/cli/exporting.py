"""`export`."""

from pathlib import Path

from archive.cli.call import FORCE, REASON, REF, Call, argument, command, flag


@command(
    "export",
    REF,
    argument("file", type=Path),
    flag("--original", "Write the imported file, byte for byte."),
    FORCE,
    REASON,
)
def export_command(
    call: Call, ref: str, file: Path, original: bool, force: bool, reason: str
) -> None:
    """BVH is written in centimetres with Y up. FILE.json beside it says what it is."""
    done = call.open().versions.export(
        ref, file, {"original": original}, force=force, reason=reason
    )
    what = "the original file of " * original + f"{done.version.ref} ({done.version.origin})"
    call.say(f"Wrote {what} to {done.path}.")
    if not done.logged:
        call.warn("The archive cannot be written to, so this export is not in its log.")
    call.answer(version=done.version, path=done.path, sha256=done.digest, label=done.label)
