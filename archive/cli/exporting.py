"""`export` and `view`."""

import tempfile
import webbrowser
from pathlib import Path
from typing import Any

from archive.cli.call import FORCE, REASON, REF, Call, argument, command
from archive.cli.options import given, options_for
from archive.store.export_options import ExportOptions


def _export(
    call: Call, ref: str, file: Path, options: dict[str, Any], force: bool, reason: str
) -> None:
    with call.progress("Exporting") as progress:
        done = call.open().versions.export(
            ref, file, options, force=force, reason=reason, progress=progress
        )
    for written in done.files:
        what = ", ".join(f"{version.ref} ({version.origin})" for version in written.versions)
        call.say(
            f"Wrote {'the original file of ' * bool(options.get('original'))}{what} to "
            f"{written.path}."
        )
    if not done.logged:
        call.warn("The archive cannot be written to, so this export is not in its log.")
    call.answer(files=done.files, logged=done.logged)


@command("export", REF, argument("file", type=Path), *options_for(ExportOptions), FORCE, REASON)
def export_command(call: Call, ref: str, file: Path, force: bool, reason: str, **rest: Any) -> None:
    """The suffix picks the format: .html .glb .bvh .mp4 .gif .pdf .png .svg .csv .npz. REF may
    also name a sequence that has been rendered."""
    _export(call, ref, file, given(ExportOptions, rest), force, reason)


@command("view", REF, argument("after", required=False, metavar="[REF]"), REASON)
def view_command(call: Call, ref: str, after: str | None, reason: str) -> None:
    """With two versions, it shows before and after. The page is a temporary file."""
    page = Path(tempfile.mkdtemp(prefix="dance-")) / "dance.html"
    _export(call, after or ref, page, {"before": ref if after else None}, False, reason)
    if not webbrowser.open(page.as_uri()):
        call.warn("No browser was found. Open that file yourself.")
