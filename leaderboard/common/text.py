"""Validate and normalise names and other short texts that users type."""

import unicodedata

import regex

from ner_core.errors import InputError
from ner_core.search_keys import remove_invisible_characters

# Unlike that of `re`, this \w matches vowel signs, at which a Bengali word would otherwise split.
_WORD = regex.compile(r"\w+")
# At four bytes a character, well within the 255 that a file system allows.
_MAX_STEM_LENGTH = 50
# Joiners, variation selectors and tags are kept: Persian, Indic scripts and emoji need them.
_NON_SHAPING_INVISIBLE = regex.compile(
    r"[\p{Default_Ignorable_Code_Point}\p{Format}\N{OBJECT REPLACEMENT CHARACTER}"
    r"--[\p{Join_Control}\p{Variation_Selector}\p{Emoji_Component}\p{Mongolian}]]",
    regex.VERSION1,
)


def clean_line(text: str, *, field_name: str, max_length: int, required: bool = True) -> str:
    """Return `text` with its whitespace collapsed, or raise InputError if it is invalid."""
    text = " ".join(text.split())
    if required and not text:
        raise InputError(f"The {field_name} is empty; type one.")
    if len(text) > max_length:
        raise InputError(
            f"The {field_name} has {len(text):,} characters; shorten it to {max_length}."
        )
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        raise InputError(f"The {field_name} contains a control character; type it again.")
    return text


def clean_display_name(text: str, *, field_name: str, max_length: int) -> str:
    """Return `text` as `clean_line` does, without the invisible characters that shape no letter.

    These include the bidirectional controls, which could reorder one name to read as another.
    """
    name = _NON_SHAPING_INVISIBLE.sub("", text).replace("\N{BRAILLE PATTERN BLANK}", " ")
    is_blank = not remove_invisible_characters(name).strip()
    return clean_line("" if is_blank else name, field_name=field_name, max_length=max_length)


def normalize_text(text: str) -> str:
    """Return the case-folded form in which names are compared. SQLite folds only ASCII."""
    return unicodedata.normalize("NFKC", text).casefold()


def make_file_stem(name: str) -> str:
    """Join the words of `name`, in any script, with hyphens, which prevents path traversal."""
    return "-".join(_WORD.findall(name.lower()))[:_MAX_STEM_LENGTH].rstrip("-")
