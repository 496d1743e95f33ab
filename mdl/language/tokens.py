"""The reserved terminals, and how their values are spelled."""

import re
from collections.abc import Collection
from datetime import date
from decimal import Context, Decimal, InvalidOperation

from mdl.data.schema import short_name
from mdl.errors import ProgramError
from mdl.language.program import ColumnRef, Constant, Label

MAX_DIGITS = 30
MAX_EXPONENT = 307
EXACT = Context(prec=2 * MAX_EXPONENT + 4 * MAX_DIGITS)
"""Wide enough that no operation on our constants rounds."""

_PLAIN_NAME = r"[^\W\d]\w*"
_STRING = r'"(?:[^"\\]|\\.)*"'
_NUMBER = r"-?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_MEMBER = f"(?:{_STRING}|{_NUMBER})"
_FORMS = {
    "name": _PLAIN_NAME + r"|`(?:[^`\\]|\\.)*`",
    "feature": rf"(?:hour|weekday|month|code|number) +of +{_PLAIN_NAME}"
    rf"|(?:sum|least|greatest) +of +{_PLAIN_NAME} +in +{_PLAIN_NAME}",
    "string": _STRING,
    "date": r"[0-9]{4}-[0-9]{2}-[0-9]{2}",
    "number": _NUMBER,
    "plus": _NUMBER.replace("-?", r"\+", 1),
    "set": rf"\{{\s*{_MEMBER}(?:\s*,\s*{_MEMBER})*\s*\}}",
}

TERMINALS = {
    "COLUMN": ("name",),
    "NUMBER_COLUMN": ("name",),
    "TEXT_COLUMN": ("name",),
    "FEATURE": ("feature", "name"),
    "LABEL": ("string",),
    "THRESHOLD": ("date", "number"),
    "CATEGORY": ("string", "number"),
    "CATEGORIES": ("set",),
    "TEXT": ("string",),
    "NUMBER": ("number",),
    "INTEGER": ("number",),
    "POINTS": ("plus", "number"),
    "STEP": ("number",),
}
"""The forms that each terminal's text takes. Terminals that share a form look alike."""

COLUMN_TERMINALS = ("COLUMN", "NUMBER_COLUMN", "TEXT_COLUMN", "FEATURE")
CONSTANT_TERMINALS = tuple(name for name in TERMINALS if name not in (*COLUMN_TERMINALS, "LABEL"))
ANCHORED_TERMINALS = ("THRESHOLD", "CATEGORY", "CATEGORIES", "TEXT", "STEP")
"""These take their values from the column that comes before them among the arguments."""

PATTERNS = {name: "|".join(_FORMS[form] for form in forms) for name, forms in TERMINALS.items()}
DEFINITIONS = "".join(f"\n{name}: /{PATTERNS[name]}/" for name in PATTERNS) + "\n%ignore /\\s+/\n"

_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|U(00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})|(.))")
_SHORT_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", '"': '"', "`": "`"}


def read_token(terminal: str, text: str) -> ColumnRef | Label | Constant:
    if terminal in COLUMN_TERMINALS:
        return ColumnRef(_unquote(text) if text[0] == "`" else " ".join(text.split()))
    if terminal == "LABEL":
        return Label(_unquote(text))
    if terminal == "CATEGORIES":
        members = {_read_scalar(member) for member in re.findall(_MEMBER, text)}
        return tuple(sorted(members, key=lambda member: (isinstance(member, str), member)))
    if re.fullmatch(_FORMS["date"], text):
        try:
            return date.fromisoformat(text)
        except ValueError:
            raise ProgramError(f"{text} is not a date") from None
    return _read_scalar(text)


def spell(
    value: ColumnRef | Label | Constant, keywords: Collection[str] = (), features: bool = True
) -> str:
    """The text that `read_token` turns back into `value`. Only a FEATURE may be several words."""
    match value:
        case ColumnRef(name):
            name = short_name(name)
            if features and "  " not in name and re.fullmatch(_FORMS["feature"], name):
                return name
            plain = re.fullmatch(_PLAIN_NAME, name) and name not in keywords
            return name if plain else _quote(name, "`")
        case Label(text) | str(text):
            return _quote(text, '"')
        case tuple():
            return "{" + ", ".join(map(spell, value)) + "}"
        case date():
            return value.isoformat()
        case _:
            number = value.normalize(EXACT) if value else Decimal(0)
            return format(number, "f" if -7 <= number.adjusted() <= 15 else "e")


def _read_scalar(text: str) -> str | Decimal:
    if text[0] == '"':
        return _unquote(text)
    try:
        number = Decimal(text) or Decimal(0)
    except InvalidOperation:
        raise ProgramError(f"the exponent of {text} is too large") from None
    if abs(number.adjusted()) > MAX_EXPONENT:
        raise ProgramError(f"the exponent of {text} is beyond ±{MAX_EXPONENT}")
    if any(number.as_tuple().digits[MAX_DIGITS:]):
        raise ProgramError(f"{text} has more than {MAX_DIGITS} significant digits")
    return number


def _quote(text: str, quote: str) -> str:
    # Escaping all that is unprintable keeps a cell from steering the terminal that shows it.
    def escape(character: str) -> str:
        if character in (quote, "\\"):
            return "\\" + character
        if character.isprintable():
            return character
        point = ord(character)
        return f"\\u{point:04x}" if point < 0x10000 else f"\\U{point:08x}"

    return quote + "".join(map(escape, text)) + quote


def _unquote(quoted: str) -> str:
    def unescape(match: re.Match[str]) -> str:
        if match[3] is None:
            return chr(int(match[1] or match[2], 16))
        if match[3] not in _SHORT_ESCAPES:
            raise ProgramError(f"unknown escape {match[0]} in {quoted}; write \\\\ for a backslash")
        return _SHORT_ESCAPES[match[3]]

    return _ESCAPE.sub(unescape, quoted[1:-1])
