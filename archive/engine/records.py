"""The base of every validated, frozen value: operations' parameters and catalogue entries."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from archive.errors import InvalidError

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
            known = ", ".join(name.strip("_").replace("_", "-") for name in cls.model_fields)
            faults = error.errors()
            field = next((str(fault["loc"][0]) for fault in faults if fault["loc"]), None)
            raise InvalidError(" ".join(_explain(f, known) for f in faults), field) from None


def choices(annotation: Any) -> tuple[str, ...]:
    """The words that a field of this type takes, if it takes only some."""
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    parts = [choices(part) for part in get_args(annotation) if _is_type(part)]
    return tuple(word for words in parts for word in words) if all(parts) else ()


def _is_type(part: Any) -> bool:
    return part not in (type(None), ...) and (isinstance(part, type) or bool(get_origin(part)))


def _explain(fault: Mapping[str, Any], known: str) -> str:
    steps = (
        f"{s + 1}" if isinstance(s, int) else s.strip("_").replace("_", "-") for s in fault["loc"]
    )
    place = " ".join(step for step in steps if "[" not in step)
    if fault["type"] == "missing":
        return f"'{place}' is required."
    if fault["type"] == "extra_forbidden":
        return f"'{place}' is not known here." + (
            f" Use: {known}." if len(fault["loc"]) == 1 else ""
        )
    message = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"{place} is {str(fault['input'])[:60]!r}, but {message}." if place else f"{message}."


def _text(value: str) -> str:
    if re.search("[\0\ud800-\udfff]", value):
        raise ValueError("it holds bytes that are not text")
    return unicodedata.normalize("NFC", value).strip()


def _name(value: str) -> str:
    if not 0 < len(value) <= LONGEST_NAME:
        raise ValueError(f"a name needs 1 to {LONGEST_NAME} characters")
    if re.search(r"[\x00-\x1f\x7f-\x9f]", value):
        raise ValueError("a name cannot hold line breaks or control characters")
    return value


def _clip_name(value: str) -> str:
    if "@" in value:
        raise ValueError("a clip's name cannot hold '@', which marks a version number")
    return value


AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
Text = Annotated[str, AfterValidator(_text)]
Name = Annotated[Text, AfterValidator(_name)]
ClipName = Annotated[Name, AfterValidator(_clip_name)]


def number_in(cell: str) -> float:
    """With a decimal point or comma. A ValueError says what is wrong."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").strip()
    if not re.fullmatch(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?", text):
        raise ValueError(f"'{cell}' is not a number")
    return float(text.replace(",", "."))
