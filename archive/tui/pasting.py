"""Pasted text, and paths as terminals spell them when files are dropped on them."""

import os
import re
import shlex
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from textual import events
from textual.widgets import Input

DRIVE = r"[A-Za-z]:[\\/]"
WINDOWS = rf"{DRIVE}|\\\\"
URL = "(?i:file):/"
WHOLE = re.compile(rf"/|~[^/\s]*/|{WINDOWS}|{URL}")
QUOTE = "[\"']"
WSL_DRIVES = Path("/mnt")


class LineInput(Input):
    """An input that keeps every pasted line. Textual's own keeps only the first."""

    def __init__(self, *args: Any, between: str = " ", **settings: Any) -> None:
        super().__init__(*args, **settings)
        self._between = between

    def paste(self, text: str) -> None:
        self.replace(one_line(text, self._between), *self.selection)

    def _on_paste(self, event: events.Paste) -> None:
        event.prevent_default().stop()
        self.paste(event.text)


class PathLine(LineInput):
    """A whole path that is pasted takes the place of what was there."""

    def paste(self, text: str) -> None:
        paths = paths_in(text)
        if len(paths) > 1:
            self.value = " ".join(map(_quoted, paths))
        elif paths and WHOLE.match(paths[0]):
            self.value = paths[0]
        else:
            self.replace("".join(paths), *self.selection)
            return
        self.cursor_position = len(self.value)


def one_line(text: str, between: str = " ") -> str:
    lines = text.splitlines()
    if len(lines) > 1:
        text = between.join(line.strip() for line in lines if line.strip())
    return "".join(text.splitlines()).replace("\t", " ")


def paths_in(text: str) -> list[str]:
    """Return the paths in pasted text.

    A line has one or several, each bare, quoted, escaped with backslashes or a file URL.
    """
    # Windows puts marks of writing direction around a path that is copied from Properties.
    lines = (line.strip().strip("\u202a\u202c") for line in text.splitlines())
    return [_local(word) for line in lines if line for word in _words(line)]


def _quoted(path: str) -> str:
    """Put a path in quotes, whether or not it has spaces.

    Otherwise several names with no folder would read as one name with spaces.
    """
    return "'" + path.replace("'", "'\\''") + "'"


def _words(line: str) -> list[str]:
    if os.path.lexists(line):  # a file's own name may hold quotes and backslashes
        return [line]
    if line.startswith("& '"):  # PowerShell, which doubles a quote inside quotes
        return [word.replace("''", "'") for word in re.findall("'((?:[^']|'')+)'", line)]
    if re.match(URL, line):
        return re.split(rf"\s+(?={URL})", line)
    if re.match(f'"?(?:{WINDOWS})', line):  # where a backslash escapes nothing
        words = re.split(rf'\s+(?="?(?:{WINDOWS}))', line)
        return [word.strip('"') for word in words]
    with suppress(ValueError):  # a quote that is not closed is part of a name
        words = shlex.split(line)
        is_escaped = WHOLE.match(line) and ("\\" in line or len(words) > 1)
        if re.match(f"{QUOTE}.*{QUOTE}$", line):
            return words
        if (is_escaped or re.match(QUOTE, line)) and all(map(WHOLE.match, words)):
            return words
    return [line]


def _local(path: str) -> str:
    if url := re.fullmatch("(?i:file):(?://([^/]*))?(/.*)", path):
        host = url[1] or ""
        path = unquote(url[2], errors="surrogateescape")
        if re.fullmatch("[A-Za-z]:", host):
            path = host + path
        elif host.lower() not in ("", "localhost", socket.gethostname().lower()):
            path = f"\\\\{host}" + path.replace("/", "\\")
        path = re.sub(f"^/(?={DRIVE})", "", path)
    if re.match(DRIVE, path) and (drive := WSL_DRIVES / path[0].lower()).is_dir():
        return str(drive / path[3:].replace("\\", "/"))
    return path


def afresh(typed: str) -> str:
    """Drop the folder in front of a whole path that was typed after it, as an editor does.

    Some terminals type a dropped path key by key, so it lands after the folder that was there.
    """
    dropped = rf"(?:^|(?<=[/\\]))(?:(?:& )?{QUOTE}(?:{WHOLE.pattern})|{URL}|{DRIVE})"
    if re.match(QUOTE, typed):
        return typed
    if start := re.search(dropped, typed):
        return typed[start.start() :]
    typed = "/" + typed.rpartition("//")[2] if "//" in typed else typed
    return "~/" + typed.rpartition("/~/")[2] if "/~/" in typed else typed
