"""Convert a Python literal, such as a printed list, to JSON.

`ast.literal_eval` is not used because it needs hundreds of times the file's size in memory.
"""

import json
import re
from contextlib import suppress

from ner_core.errors import InputError
from ner_core.formats.limits import FileLimits

_LEXEMES_PER_TOKEN = 10
_STRING = r"""(?:'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+")"""
_LEXEME = re.compile(
    rf"""
      (?:np|numpy)\.str_\( (?P<numpy>{_STRING}) \)
    | (?P<prefix>[ub]?) (?P<string>{_STRING})
    | (?P<unclosed>['"])
    | (?P<filler> (?:\#|//)[^\n]*+ | ,(?=\s*+[\])}}]) | \A[ \t]*+\w{{1,99}}[ \t]*+= )
    | [()] | None | True | False
    """,
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)")
_ESCAPED_CHARACTERS = dict(zip("nrtbf/\\'\"", "\n\r\t\b\f/\\'\"", strict=True))
_JSON_EQUIVALENTS = {"(": "[", ")": "]", "None": "null", "True": "true", "False": "false"}
# Require brackets and a whole string: a line of columns may start with one bracket or quote.
_START = re.compile(
    rf"""
    (?: \s*+ (?:\#|//) [^\n]*+ \n ){{0,20}}+ \s*+ (?: \w{{1,99}} [ ]*+ = [ ]*+ )?
    (?: (?: [\[({{] \s*+ | \] \s*+ , \s*+ )++ (?:np\.str_\()? [ub]? {_STRING} \s*+ [,:\])]
      | \[ \s*+ \[ \s*+ [\[(]
      | \[ [\[\]\s]*+ (?: \Z | [0-9] \s*+ [,\]] \s*+ [0-9\]] )
      | \{{ \s*+ \}} \s*+ \Z
    )
    """,
    re.VERBOSE,
)


def is_bracketed(text: str) -> bool:
    """Return whether `text` starts like JSON or a Python literal."""
    return bool(_START.match(text))


def to_json(text: str, limits: FileLimits) -> str:
    """Return `text` as JSON with the same line numbers, so that parse errors are located."""
    budget = limits.get_budget(_LEXEMES_PER_TOKEN)
    cache = dict(_JSON_EQUIVALENTS)

    def convert_lexeme(lexeme: re.Match[str]) -> str:
        nonlocal budget
        budget -= 1
        if budget < 0:
            raise limits.make_budget_error("strings and brackets")
        if (cached := cache.get(lexeme[0])) is not None:
            return cached
        if lexeme["unclosed"]:
            line = text.count("\n", 0, lexeme.start()) + 1
            raise InputError(f"line {line}: a quote is left open; was the file truncated?")
        if lexeme["filler"]:
            return ""
        literal = lexeme["numpy"] or lexeme["string"]
        body = literal[1:-1]
        if "\\" in body:
            budget -= body.count("\\")
            if budget < 0:
                raise limits.make_budget_error("escapes")
            body = _unescape(body, may_be_bytes=lexeme["prefix"] != "u")
        cache[lexeme[0]] = json.dumps(body, ensure_ascii=False)
        return cache[lexeme[0]]

    return _LEXEME.sub(convert_lexeme, text)


def _unescape(body: str, *, may_be_bytes: bool) -> str:
    text = _ESCAPE.sub(_decode_escape, body)
    if "\\u" in body:
        # JSON with a trailing comma is read here too, and writes an emoji as a surrogate pair.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    if may_be_bytes and body.isascii():
        # Python 2 prints "é" as its UTF-8 bytes, '\xc3\xa9'. Python 3 never escapes a letter.
        with suppress(UnicodeError):
            return text.encode("latin-1").decode()
    return text


def _decode_escape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED_CHARACTERS.get(code, escape[0])
