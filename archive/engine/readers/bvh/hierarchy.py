"""Reads the HIERARCHY section of a BVH file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from archive.engine import limits
from archive.engine.readers.text import LARGEST_VALUE, number
from archive.errors import ArchiveError
from archive.messages import Phrase

CHANNEL = re.compile(r"([xyz])(position|rotation|scale)", re.I)
STATEMENT = re.compile(r"[{}]|(?:(?![ \t]+(?:OFFSET|CHANNELS)[ \t]+[-+.\d])[^{}\n])+|\n", re.I)


@dataclass
class BvhNode:
    name: str
    parent: int
    line: int
    is_end: bool
    offset: tuple[float, ...] | None = None
    channels: list[tuple[str, str]] = field(default_factory=list)
    """Axis and kind, such as ("X", "rotation"), in the file's order."""


def read_hierarchy(text: str) -> list[BvhNode]:
    """Read the joints and End Sites of the text before MOTION, in the file's order."""
    nodes: list[BvhNode] = []
    inside: list[int] = []
    awaits_brace, joints, line = False, 0, 1
    for line, statement in _statements(text):
        word, *rest = statement.split()
        keyword = word.upper()
        if awaits_brace != (keyword == "{"):
            problem = (
                Phrase("a brace must open '{name}'", name=nodes[-1].name)
                if awaits_brace
                else Phrase("a stray brace")
            )
            raise ArchiveError(
                "bad-braces",
                "Line {line}: {problem}. Mend the braces there.",
                line=line,
                problem=problem,
            )
        if keyword == "{":
            inside.append(len(nodes) - 1)
            awaits_brace = False
        elif keyword == "}":
            if not inside:
                raise ArchiveError(
                    "stray-brace", "Line {line}: this brace closes nothing. Remove it.", line=line
                )
            if (closed := nodes[inside.pop()]).offset is None:
                raise ArchiveError(
                    "no-offset",
                    "Line {line}: '{name}' has no OFFSET.",
                    line=closed.line,
                    name=closed.name,
                )
        elif keyword in ("ROOT", "JOINT", "END"):
            nodes.append(_node(statement, line, nodes, inside))
            if keyword != "END":
                joints += 1
            limits.check_motion_size(0, max(joints, len(nodes) - joints))
            awaits_brace = True
        elif keyword == "OFFSET" and inside:
            nodes[inside[-1]].offset = _offset(rest, line)
        elif keyword == "CHANNELS" and inside and inside[-1] == len(nodes) - 1:
            nodes[-1].channels = _channels(rest, line, nodes[-1])
        elif keyword != "HIERARCHY":
            raise ArchiveError(
                "stray-statement",
                "Line {line}: '{statement}' does not belong here in a BVH file.",
                line=line,
                statement=statement[:40],
            )
    if inside or awaits_brace:
        unclosed = nodes[inside[-1] if inside else -1]
        raise ArchiveError(
            "unclosed-brace",
            "Line {line}: a closing brace is missing. '{name}', opened on line {unclosed_line}, "
            "is still open where MOTION begins.",
            line=line + 1,
            name=unclosed.name,
            unclosed_line=unclosed.line,
        )
    if not nodes:
        raise ArchiveError("no-root", "Line 1: the file has no ROOT joint.")
    return nodes


def _statements(text: str) -> Iterator[tuple[int, str]]:
    line = 1
    for match in STATEMENT.finditer(re.sub(r"(?m)^[ \t]*(#|//).*", "", text)):
        if match[0] == "\n":
            line += 1
        elif statement := match[0].strip():
            yield line, statement


def _node(statement: str, line: int, nodes: list[BvhNode], inside: list[int]) -> BvhNode:
    word, *rest = statement.split(None, 1)
    keyword = word.upper()
    name = "".join(rest)
    if keyword == "ROOT" and inside:
        raise ArchiveError(
            "root-inside-joint",
            "Line {line}: a ROOT inside '{name}'. Mend the braces.",
            line=line,
            name=nodes[inside[-1]].name,
        )
    if keyword != "ROOT" and (not inside or nodes[inside[-1]].is_end):
        raise ArchiveError(
            "outside-any-joint",
            "Line {line}: '{statement}' is inside no joint. Mend the braces above.",
            line=line,
            statement=statement,
        )
    parent = inside[-1] if inside else -1
    if keyword == "END":
        own = re.sub(r"(?i)^site\s*", "", name)
        return BvhNode(own or f"{nodes[parent].name}.end", parent, line, is_end=True)
    if not name:
        raise ArchiveError(
            "unnamed-joint", "Line {line}: this {keyword} has no name.", line=line, keyword=keyword
        )
    return BvhNode(name, parent, line, is_end=False)


def _offset(words: list[str], line: int) -> tuple[float, ...]:
    offset = tuple(map(number, words))
    if len(offset) != 3 or not all(abs(value) < LARGEST_VALUE for value in offset):
        raise ArchiveError(
            "bad-offset",
            "Line {line}: OFFSET needs three numbers, not '{words}'.",
            line=line,
            words=" ".join(words)[:60],
        )
    return offset


def _channels(words: list[str], line: int, node: BvhNode) -> list[tuple[str, str]]:
    channels = []
    for word in words[1:]:
        if not (match := CHANNEL.fullmatch(word)):
            raise ArchiveError(
                "unknown-channel",
                "Line {line}: '{name}' has the unknown channel '{word}'. A channel is X, Y or Z "
                "followed by position, rotation or scale.",
                line=line,
                name=node.name,
                word=word[:40],
            )
        channels.append((match[1].upper(), match[2].lower()))
    if not words or number(words[0]) != len(channels):
        raise ArchiveError(
            "wrong-channel-count",
            "Line {line}: CHANNELS of '{name}' must give their number, {count}, first.",
            line=line,
            name=node.name,
            count=len(channels),
        )
    if node.is_end and channels:
        raise ArchiveError(
            "end-site-with-channels",
            "Line {line}: an End Site cannot have channels. Make it a JOINT.",
            line=line,
        )
    return channels
