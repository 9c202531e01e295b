"""The normal form in which a query and the text that it searches are compared."""

import unicodedata

import regex

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
# In other scripts a combining mark is a vowel or makes another letter, so it is kept.
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{Mn}+")
# Latin letters that Unicode does not decompose.
_BASE_LETTERS = str.maketrans("øłđðħŧ\N{LATIN SMALL LETTER DOTLESS I}", "olddhti") | str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th"}
)


def remove_invisible_characters(text: str) -> str:
    visible: str = _INVISIBLE.sub("", text)
    return visible


def make_search_key(text: str) -> str:
    """Return `text` without case, invisible characters, or accents on Latin and Greek letters.

    Datasets store this key, so a change to it needs a data migration.
    """
    if text.isascii():
        return text.lower()
    caseless = unicodedata.normalize("NFKC", remove_invisible_characters(text)).casefold()
    unaccented = _ACCENTS.sub("", unicodedata.normalize("NFD", caseless))
    # Recomposed, so that a substring search cannot match part of a kana or a Hangul syllable.
    return unicodedata.normalize("NFC", unaccented.translate(_BASE_LETTERS))
