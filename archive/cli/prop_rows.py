"""A piece's props, passes and technique, as `sequence show` lists them."""

from collections.abc import Iterator

from archive.exports.prop_words import deed_words, pass_words, prop_words, technique_words
from archive.messages import Phrase, joined
from archive.piece.custody import Custody
from archive.piece.prop_edits import technique_in
from archive.piece.sequence import Sequence
from archive.piece.words import who_words


def prop_lines(sequence: Sequence) -> Iterator[Phrase]:
    for prop in sequence.props:
        yield Phrase("Prop {name}: {what}", name=prop.name, what=prop_words(prop, sequence.stage))


def prop_rows(sequence: Sequence, custody: Custody, index: int) -> Iterator[tuple[str, str]]:
    """Yield a section's passes and technique by number, and then what follows from parts' keys."""
    passes = sequence.sections[index].passes
    for number, each in enumerate(passes, 1):
        yield Phrase("pass {number}", number=number), pass_words(each, index, custody)
    for number, (technique, names) in enumerate(technique_in(sequence, index), 1):
        said = joined("{first}, {second}", [who_words(sequence, names), technique_words(technique)])
        yield Phrase("technique {number}", number=number), said
    stated = {(each.prop, each.on - 1) for each in passes}
    for story, deed in custody.deeds_in(index):
        if not deed.handling.technique and (story.prop.name, deed.when.after) not in stated:
            yield Phrase("prop"), deed_words(story.prop.name, deed)
