"""Making other people's text safe to show in a terminal."""

import unicodedata

# Controls, invisible formatting (bidi overrides among it), lone surrogates and line separators.
_UNSAFE_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})
# Persian, Indic scripts and emoji are spelled with these, and they move nothing.
_JOINERS = "\u200c\u200d"


def harmless(text: str, *, multiline: bool = False) -> str:
    r"""`text` with whatever a terminal would obey or hide spelled out, such as `\x1b`.

    A line break becomes `↵` unless `multiline`. Markup is left as it is, so hand the result to
    Rich inside a `Text`, and never as a string.
    """
    if text.isprintable():
        return text
    lines = text.replace("\r\n", "\n").expandtabs(4).split("\n")
    return ("\n" if multiline else "↵").join(map(_line, lines))


def _line(line: str) -> str:
    return line if line.isprintable() else line.translate({ord(c): _visible(c) for c in set(line)})


def _visible(character: str) -> str:
    if unicodedata.category(character) in _UNSAFE_CATEGORIES and character not in _JOINERS:
        return character.encode("unicode_escape").decode()
    return character
