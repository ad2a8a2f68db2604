"""Going through a sequence's warnings, rendering it, and writing it out."""

from asyncio import to_thread
from typing import Any

from archive.errors import ArchiveError
from archive.messages.language import _, told
from archive.store.access.rights import cautions
from archive.tui.dialogs.notices import Report
from archive.tui.dialogs.pickers import Picker, among
from archive.tui.piece.facts import caution_text
from archive.tui.piece.screen import PieceScreen
from archive.tui.tasks import files
from archive.tui.tasks.sequences import choose_sequence
from archive.tui.widgets.text import WARNING, text, version_text
from archive.tui.work import app_of


def _need_warnings(screen: PieceScreen) -> bool:
    if not screen.cautions:
        said = _("There are no warnings.") if screen.preview else _("The preview is not ready yet.")
        app_of(screen).tell(said)
    return bool(screen.cautions)


async def next_warning(screen: PieceScreen) -> None:
    if _need_warnings(screen):
        cautions, last = screen.cautions, screen.last_caution
        screen.action_warning((cautions.index(last) + 1) % len(cautions) if last in cautions else 0)


async def list_warnings(screen: PieceScreen) -> None:
    if _need_warnings(screen):
        choices = [*enumerate(caution_text(screen.cursor.pulse, each) for each in screen.cautions)]
        screen.action_warning(await app_of(screen).ask(Picker(_("Warnings"), among(choices))))


async def render(screen: PieceScreen, correct: bool = False) -> None:
    app, sequences = app_of(screen), screen.archive.sequences
    await screen.saver.flush()
    plan = screen.plan
    if refusals := [caution for caution in screen.cautions if caution.refused]:
        screen.go_to_caution(refusals[0])
        raise ArchiveError(refusals[0].text)
    if edits := await to_thread(sequences.superseded, plan):
        advice = text(
            _("They stay in the archive, but the new versions will not have them."), "dim"
        )
        title = _("A render supersedes these later edits")
        await app.ask(Report(title, [*(("•", e) for e in edits), ("", advice)], _("Render")))
    stored = await screen.with_progress(
        _("Rendering"), lambda p: sequences.render(plan, correct=correct, progress=p)
    )
    await screen.saver.read_again()
    results = stored[: len(plan.dancers)]
    screen.rendered = {n: made.version for n, made in zip(plan.cast, results, strict=True)}
    rows = [(_("stored"), version_text(made.version)) for made in results]
    clips: dict[str, list[str]] = {}
    for made in stored:
        for warning in dict.fromkeys(made.warnings):
            clips.setdefault(warning, []).append(made.version.clip)
    rows += [(_("warning"), text(f"{', '.join(v)}: {told(k)}", WARNING)) for k, v in clips.items()]
    rows.append(("", text(_("Next: E exports it, l shows its lineage, e edits it."), "dim")))
    await app.ask(Report(_("Rendered"), rows))


async def write_plan(screen: PieceScreen) -> None:
    def write(path: str, **how: Any) -> tuple[str, ...]:
        return cautions(screen.archive.sequences.write_file(screen.plan.name, path, **how))

    await screen.saver.flush()
    title = _("Write the sequence as TOML")
    await files.write_out(screen, title, f"{screen.plan.name}.toml", write, files.Release)


async def open_another(screen: PieceScreen) -> None:
    await screen.saver.flush()
    plan = await choose_sequence(screen)
    if screen.app.screen is screen:
        await screen.app.switch_screen(PieceScreen(plan))
