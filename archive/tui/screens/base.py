"""What the main screens share: a title, a player, and the facts of what is playing."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, cast

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Footer, Static

from archive.render.scene import Scene, scene_of
from archive.store import describe
from archive.store.archive import Archive
from archive.store.values import Derivation, Ref, Version
from archive.tui.widgets.details import Details, origin_text, text
from archive.tui.widgets.player import Player

if TYPE_CHECKING:
    from archive.tui.app import ArchiveApp


def app_of(widget: Widget) -> "ArchiveApp":
    return cast("ArchiveApp", widget.app)


class ArchiveScreen(Screen[None]):
    NAME: ClassVar[str]
    """The screen's title, and its part of the action table."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: Version | None = None

    @property
    def archive(self) -> Archive:
        return app_of(self).archive

    def compose(self) -> ComposeResult:
        where = text(f"  {self.archive.user} at {self.archive.location}")
        yield Static(text("").append(self.NAME, "bold").append(where), id="title")
        with Horizontal():
            with Vertical(classes="left"):
                yield from self.compose_left()
            with Vertical(classes="right"):
                yield Player()
                yield Details()
        yield Footer(compact=True, show_command_palette=False)

    def compose_left(self) -> Iterator[Widget]:
        raise NotImplementedError

    def action_player(self, what: str) -> None:
        self.query_one(Player).control(what)

    def play(self, ref: Ref) -> None:
        """Load a version into the player and the details."""
        archive = self.archive

        def load() -> tuple[Derivation, Scene, list[tuple[str, str]]]:
            made = archive.versions.derivation(ref)
            clip = archive.clips.get(made.version.clip)
            fields = clip.model_dump(exclude={"name", "id", "revision", "retired"})
            return (
                made,
                scene_of([archive.versions.motion(made.version)]),
                list(describe.report_rows(fields)),
            )

        def show(loaded: tuple[Derivation, Scene, list[tuple[str, str]]]) -> None:
            made, scene, catalogue = loaded
            self.shown, player = made.version, self.query_one(Player)
            player.border_title = text(f"{made.version.ref} ").append(
                origin_text(made.version.origin)
            )
            player.show(scene)
            self.query_one(Details).show([*describe.derivation_rows(made), *catalogue])

        app_of(self).call(self, load, show, latest_of="play")

    def play_nothing(self, advice: str) -> None:
        def show(_: None) -> None:
            self.shown, player = None, self.query_one(Player)
            player.border_title = ""
            player.show(None)
            self.query_one(Details).show([("", advice)])

        app_of(self).call(self, lambda: None, show, latest_of="play")
