"""The base of every validated, frozen value: operations' parameters and catalogue entries."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    ValidationError,
)

from archive.engine.validation import explained
from archive.errors import InvalidError
from archive.messages import Message, Phrase, as_message

LONGEST_NAME = 200


class Record(BaseModel):
    """A field's docstring is its help text, on the command line and in forms."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Validate, with a message that names each wrong field as users write it."""
        try:
            # `from` is a keyword, so its field is `from_`.
            names = {name.strip("_"): name for name in cls.model_fields if name not in values}
            return cls.model_validate({names.get(key, key): v for key, v in values.items()})
        except ValidationError as error:
            known = [name.strip("_").replace("_", "-") for name in cls.model_fields]
            raise InvalidError(explained(error, known)) from None


def choices(annotation: Any) -> tuple[str, ...]:
    """The words that a field of this type takes, if it takes only some."""
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    parts = [choices(part) for part in get_args(annotation) if _is_type(part)]
    return tuple(word for words in parts for word in words) if all(parts) else ()


def _is_type(part: Any) -> bool:
    return part not in (type(None), ...) and (isinstance(part, type) or bool(get_origin(part)))


def _text(value: str) -> str:
    if re.search("[\0\ud800-\udfff]", value):
        raise ValueError(Phrase("it holds bytes that are not text"))
    return unicodedata.normalize("NFC", value).strip()


def _name(value: str) -> str:
    if not 0 < len(value) <= LONGEST_NAME:
        raise ValueError(
            Phrase("a name needs 1 to {longest_name} characters", longest_name=LONGEST_NAME)
        )
    if re.search(r"[\x00-\x1f\x7f-\x9f]", value):
        raise ValueError(Phrase("a name cannot hold line breaks or control characters"))
    return value


def _clip_name(value: str) -> str:
    if "@" in value:
        raise ValueError(Phrase("a clip's name cannot hold '@', which marks a version number"))
    return value


KeptMessage = Annotated[Message, PlainValidator(as_message), PlainSerializer(str)]
"""A message in a record. Parameters that are read back have only its English."""
AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
Text = Annotated[str, AfterValidator(_text)]
Name = Annotated[Text, AfterValidator(_name)]
ClipName = Annotated[Name, AfterValidator(_clip_name)]


def number_in(cell: str) -> float:
    """With a decimal point or comma. A ValueError says what is wrong."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").strip()
    if not re.fullmatch(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?", text):
        raise ValueError(Phrase("'{cell}' is not a number", cell=cell))
    return float(text.replace(",", "."))
