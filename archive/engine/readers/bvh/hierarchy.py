"""Reads the HIERARCHY section of a BVH file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from archive.engine import limits
from archive.engine.readers.text import LARGEST_VALUE, number
from archive.errors import ArchiveError

CHANNEL = re.compile(r"([xyz])(position|rotation|scale)", re.I)
STATEMENT = re.compile(r"[{}]|(?:(?![ \t]+(?:OFFSET|CHANNELS)[ \t]+[-+.\d])[^{}\n])+|\n", re.I)


@dataclass
class Node:
    name: str
    parent: int
    line: int
    is_end: bool
    offset: tuple[float, ...] | None = None
    channels: list[tuple[str, str]] = field(default_factory=list)
    """Axis and kind, such as ("X", "rotation"), in the file's order."""


def read_hierarchy(text: str) -> list[Node]:
    """The joints and End Sites of the text before MOTION, in the file's order."""
    nodes: list[Node] = []
    inside: list[int] = []
    awaits_brace, joints, line = False, 0, 1
    for line, statement in _statements(text):
        word, *rest = statement.split()
        keyword = word.upper()
        if awaits_brace != (keyword == "{"):
            problem = f"a brace must open '{nodes[-1].name}'" if awaits_brace else "a stray brace"
            raise ArchiveError(f"Line {line}: {problem}. Mend the braces there.")
        if keyword == "{":
            inside.append(len(nodes) - 1)
            awaits_brace = False
        elif keyword == "}":
            if not inside:
                raise ArchiveError(f"Line {line}: this brace closes nothing. Remove it.")
            if (closed := nodes[inside.pop()]).offset is None:
                raise ArchiveError(f"Line {closed.line}: '{closed.name}' has no OFFSET.")
        elif keyword in ("ROOT", "JOINT", "END"):
            nodes.append(_node(statement, line, nodes, inside))
            joints += keyword != "END"
            limits.check_motion_size(0, max(joints, len(nodes) - joints))
            awaits_brace = True
        elif keyword == "OFFSET" and inside:
            nodes[inside[-1]].offset = _offset(rest, line)
        elif keyword == "CHANNELS" and inside and inside[-1] == len(nodes) - 1:
            nodes[-1].channels = _channels(rest, line, nodes[-1])
        elif keyword != "HIERARCHY":
            raise ArchiveError(
                f"Line {line}: '{statement[:40]}' does not belong here in a BVH file."
            )
    if inside or awaits_brace:
        unclosed = nodes[inside[-1] if inside else -1]
        raise ArchiveError(
            f"Line {line + 1}: a closing brace is missing. '{unclosed.name}', opened on line "
            f"{unclosed.line}, is still open where MOTION begins."
        )
    if not nodes:
        raise ArchiveError("Line 1: the file has no ROOT joint.")
    return nodes


def _statements(text: str) -> Iterator[tuple[int, str]]:
    line = 1
    for match in STATEMENT.finditer(re.sub(r"(?m)^[ \t]*(#|//).*", "", text)):
        if match[0] == "\n":
            line += 1
        elif statement := match[0].strip():
            yield line, statement


def _node(statement: str, line: int, nodes: list[Node], inside: list[int]) -> Node:
    word, *rest = statement.split(None, 1)
    keyword, name = word.upper(), "".join(rest)
    if keyword == "ROOT" and inside:
        raise ArchiveError(
            f"Line {line}: a ROOT inside '{nodes[inside[-1]].name}'. Mend the braces."
        )
    if keyword != "ROOT" and (not inside or nodes[inside[-1]].is_end):
        raise ArchiveError(f"Line {line}: '{statement}' is inside no joint. Mend the braces above.")
    parent = inside[-1] if inside else -1
    if keyword == "END":
        own = re.sub(r"(?i)^site\s*", "", name)
        return Node(own or f"{nodes[parent].name}.end", parent, line, is_end=True)
    if not name:
        raise ArchiveError(f"Line {line}: this {keyword} has no name.")
    return Node(name, parent, line, is_end=False)


def _offset(words: list[str], line: int) -> tuple[float, ...]:
    offset = tuple(map(number, words))
    if len(offset) != 3 or not all(abs(value) < LARGEST_VALUE for value in offset):
        raise ArchiveError(
            f"Line {line}: OFFSET needs three numbers, not '{' '.join(words)[:60]}'."
        )
    return offset


def _channels(words: list[str], line: int, node: Node) -> list[tuple[str, str]]:
    channels = []
    for word in words[1:]:
        if not (match := CHANNEL.fullmatch(word)):
            raise ArchiveError(
                f"Line {line}: '{node.name}' has the unknown channel '{word[:40]}'. "
                "A channel is X, Y or Z followed by position, rotation or scale."
            )
        channels.append((match[1].upper(), match[2].lower()))
    if not words or number(words[0]) != len(channels):
        raise ArchiveError(
            f"Line {line}: CHANNELS of '{node.name}' must give their number, {len(channels)}, "
            "first."
        )
    if node.is_end and channels:
        raise ArchiveError(f"Line {line}: an End Site cannot have channels. Make it a JOINT.")
    return channels
