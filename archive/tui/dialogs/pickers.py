"""Type to narrow a list, and take one: of anything, or of the files on disk."""

import os
import unicodedata
from asyncio import to_thread
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import ClassVar, TypeVar

from rich.text import Text
from textual import on
from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Input, OptionList

from archive.errors import ArchiveError
from archive.messages import Term
from archive.messages.language import _, told
from archive.tui.dialogs.base import Dialog
from archive.tui.pasting import PathLine, afresh, paths_in
from archive.tui.widgets.text import text
from archive.tui.work import app_of

Value = TypeVar("Value")
Choices = Sequence[tuple[Value, Text]]
"""Each value with how it is shown."""
MOST_FILES = 2000


def among(choices: Choices[Value]) -> Callable[[str], Choices[Value]]:
    """Return a search that finds the choices that hold every typed word.

    Those that start with the typed text come first.
    """

    def find(typed: str) -> Choices[Value]:
        typed = typed.casefold()
        found = [c for c in choices if all(w in c[1].plain.casefold() for w in typed.split())]
        return sorted(found, key=lambda choice: not choice[1].plain.casefold().startswith(typed))

    return find


class Picker(Dialog[Value]):
    AUTO_FOCUS = "Input"
    BOX: ClassVar[type[Input]] = Input
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "move('cursor_down')"),
        Binding("up", "move('cursor_up')"),
        Binding("pagedown", "move('page_down')"),
        Binding("pageup", "move('page_up')"),
    ]

    def __init__(
        self, title: str, find: Callable[[str], Choices[Value]], hint: str = "", typed: str = ""
    ) -> None:
        super().__init__(title, _("↑↓ choose · enter takes · esc cancels"))
        self._find = find
        self._hint = hint or _("Type to search")
        self._typed = typed
        self.choices: Choices[Value] = []

    def body(self) -> Iterator[Widget]:
        yield self.BOX(self._typed, self._hint, compact=True, select_on_focus=False)
        options = OptionList()
        options.can_focus = False
        yield options

    def on_mount(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        typed = self.query_one(Input).value
        options = self.query_one(OptionList)

        async def search() -> None:
            try:
                self.choices = await to_thread(self._find, typed)
                labels = [label for _, label in self.choices] or [
                    text(_("Nothing matches."), "dim")
                ]
            except ArchiveError as error:  # a query that is only half typed, perhaps
                self.choices = []
                labels = [text(told(error), "red")]
            options.set_options(labels).highlighted = 0 if self.choices else None
            self.listed()

        app_of(self).latest(self, search, holds_keys=True)

    def listed(self) -> None:
        """Called when the list shows new choices."""

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def _take(self) -> None:
        if self.choices and (index := self.query_one(OptionList).highlighted) is not None:
            self.take(self.choices[index][0])

    def take(self, value: Value) -> None:
        self.finish(value)

    def action_move(self, how: str) -> None:
        getattr(self.query_one(OptionList), f"action_{how}")()


def _folded(name: str) -> str:
    """Normalise a file name's case and accents for comparing.

    macOS stores accents decomposed, and people type them composed.
    """
    return unicodedata.normalize("NFC", name).casefold()


class FilePicker(Picker[tuple[Path, ...] | str]):
    """A picker of files, whose paths can also be typed, pasted or dropped whole.

    A choice that is text is a folder to go into.
    """

    BOX = PathLine

    def __init__(
        self, title: str, start: Path, suffixes: Collection[str], folders: bool, several: bool
    ) -> None:
        super().__init__(title, self._list, typed=os.path.join(start, ""))  # noqa: PTH118 (keeps the slash)
        self._suffixes = suffixes
        self._folders = folders
        self._several = several

    def take(self, value: tuple[Path, ...] | str) -> None:
        if isinstance(value, tuple):
            self.finish(value)
        else:
            box = self.query_one(Input)
            box.value = os.path.join(value, "")  # noqa: PTH118
            box.cursor_position = len(box.value)

    def _list(self, typed: str) -> Choices[tuple[Path, ...] | str]:
        named = [*map(os.path.expanduser, paths_in(afresh(typed)))]  # pathlib's raises
        if len(named) <= 1:
            return self._matching("".join(named))
        paths = tuple(dict.fromkeys(Path(name).absolute() for name in named))
        if not self._several:
            raise ArchiveError(
                "one-path-only", "Give one path here, not {count}.", count=len(named)
            )
        each = [((path,), text(path)) for path in paths]
        return [(paths, text(_("Take all {count}", count=len(paths)), "italic")), *each]

    def _matching(self, typed: str) -> Choices[tuple[Path, ...] | str]:
        above, start = os.path.split(typed)
        folder = Path(above).absolute()
        start = _folded(start)
        try:
            inside = [p for p in folder.iterdir() if start in _folded(p.name)]
            inside = [p for p in inside if start.startswith(".") or not p.name.startswith(".")]
            inside.sort(key=lambda p: (_folded(p.name) != start, not p.is_dir(), _folded(p.name)))
            found: list[tuple[tuple[Path, ...] | str, Text]] = [
                (str(p), text(f"{p.name}/", "bold")) if p.is_dir() else ((p,), text(p.name))
                for p in inside[:MOST_FILES]
                if p.is_dir() or not self._suffixes or p.suffix.lower() in self._suffixes
            ]
        except (OSError, ValueError) as error:
            raise ArchiveError(
                "system-error",
                "{folder}: {cause}.",
                folder=folder,
                cause=Term(getattr(error, "strerror", None) or str(error)),
            ) from None
        if start:
            return found
        whole = [((folder,), text(_("Take this whole folder"), "italic"))] if self._folders else []
        return [*whole, (str(folder.parent), text("../", "bold")), *found]


async def pick_files(
    owner: Widget,
    title: str,
    suffixes: Collection[str] = (),
    folders: bool = False,
    several: bool = True,
) -> list[Path]:
    app = app_of(owner)
    paths = [*map(Path, await app.ask(FilePicker(title, app.folder, suffixes, folders, several)))]
    app.folder = paths[0].parent
    return paths


async def pick_file(
    owner: Widget, title: str, suffixes: Collection[str] = (), folders: bool = False
) -> Path:
    (path,) = await pick_files(owner, title, suffixes, folders, several=False)
    return path


async def pick_by_number(owner: Widget, title: str, titles: list[str]) -> int:
    """Ask for one of these by its words, or by its number, which is one key in any language."""
    by_words = among([((place,), text(said)) for place, said in enumerate(titles)])

    def find(typed: str) -> Choices[tuple[int]]:
        numbered = [each for each in by_words("") if str(each[0][0] + 1) == typed.strip()]
        found = numbered or by_words(typed)
        return [((place,), text(f"{place + 1}  ") + said) for (place,), said in found]

    (place,) = await app_of(owner).ask(Picker(title, find, _("Pick one, or type its number")))
    return place
