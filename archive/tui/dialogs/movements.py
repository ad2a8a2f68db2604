"""A picker of versions, with the one under the cursor playing beside the list."""

from asyncio import to_thread
from collections.abc import Callable, Iterator

from rich.text import Text
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import OptionList

from archive.store.graph.versions import Version
from archive.tui.dialogs.pickers import Picker
from archive.tui.widgets.ensemble import stored_show
from archive.tui.widgets.player import Player
from archive.tui.widgets.show import Show
from archive.tui.widgets.text import version_text
from archive.tui.work import app_of


class MovementPicker(Picker[Version | str]):
    """A choice that is text stands for no movement."""

    remark: Callable[[Version], Text | None] | None = None
    """Says more about a version, after its name. It may be slow, so the list does not wait."""

    def listed(self) -> None:
        choices, remark = self.choices, self.remark
        options = self.query_one(OptionList)

        async def add_remarks() -> None:
            for index, (version, label) in enumerate(choices):
                if isinstance(version, str) or not remark:
                    continue
                said = await to_thread(remark, version)
                if self.choices is not choices or not self.is_attached:
                    return
                if said:
                    options.replace_option_prompt_at_index(index, Text.assemble(label, "  ", said))

        app_of(self).latest((self, "remarks"), add_remarks)

    def body(self) -> Iterator[Widget]:
        box, options = super().body()
        yield box
        yield Horizontal(options, Player(), classes="beside")

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        app = app_of(self)
        index = event.option_index
        chosen = self.choices[index][0] if index < len(self.choices) else ""

        def load() -> Show | None:
            if isinstance(chosen, str):
                return None
            return stored_show(app.archive, chosen, checked=False)

        async def play() -> None:
            show = await to_thread(load)
            for player in self.query(Player):
                player.border_title = "" if isinstance(chosen, str) else version_text(chosen)
                player.play(show)

        app.latest((self, "play"), play)
