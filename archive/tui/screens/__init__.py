"""One module a screen. Each loads when it is first opened."""

from asyncio import to_thread
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from archive.tui.screens.base import ArchiveScreen


async def opened(name: str, source: "ArchiveScreen") -> "ArchiveScreen":
    """A screen, on what the one before it has chosen."""
    if name == "Arrange":
        from archive.tui.screens.arrange import ArrangeScreen
        from archive.tui.tasks.sequences import current_sequence

        return ArrangeScreen(await current_sequence(source))
    if name == "Edit":
        from archive.tui.screens.edit import EditScreen

        return EditScreen(
            await to_thread(source.archive.versions.workbench, await source.chosen_version())
        )
    if name == "Lineage":
        from archive.tui.screens.lineage import LineageScreen

        return LineageScreen(await source.chosen_version())
    from archive.tui.screens.log import LogScreen

    return LogScreen()
