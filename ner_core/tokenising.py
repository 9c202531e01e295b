"""Split raw text into sentences and tokens, following the conventions of a training set.

NLTK would need a download to find sentences, and its import alone takes a second and 120 MB.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, pairwise

import regex

from ner_core.abbreviations import (
    DEPENDENT_TITLES,
    NUMBER_PREFIXES,
    PREFIXES,
    SENTENCE_STARTERS,
    SUFFIXES,
    TITLES,
    US_PARTIES,
    US_STATES,
    VOWELLESS_WORDS,
)
from ner_core.corpus import Corpus, to_nfc
from ner_core.formats.limits import UPLOAD_LIMITS, FileLimits

_APOSTROPHE = "['\N{RIGHT SINGLE QUOTATION MARK}]"
_CLITICS = rf"(?i:n{_APOSTROPHE}t|{_APOSTROPHE}(?:s|re|ve|ll|d|m))"
# Unlike that of `re`, this \w matches vowel signs and joiners, which are frequent in Bengali.
_LEXEME = regex.compile(
    rf"""
      (?P<address> (?:https?://|www\.) [^\s<>"]{{0,400}} [\w/]
                 | \w[\w.+-]{{0,63}}+ @ [\w-]++ (?:\.[\w-]++)++ )
    # The optional prefix is for "D-N.Y." and "ex-U.S.".
    | (?P<dotted> (?: \p{{L}}{{1,6}}+ - )? (?: \p{{Lu}}\p{{Ll}}?\. | \p{{Ll}}\. ){{2,8}} (?!\w) )
    | (?<!\S) {_CLITICS} (?!\w|{_APOSTROPHE})
    | (?P<word> [\p{{L}}\p{{N}}] \w*+
        (?: (?: \.?- | {_APOSTROPHE} | (?<=\p{{Lu}})& | (?<=\d)[.,:/](?=\d) | \.(?=[a-z]{{2}}) )
            \w++ )*+ )
    | \.{{2,}}+ | -{{2,}}+ | [?!]++ | `` | ''
    # One symbol, or one emoji. \X would do, but takes quadratic time on a run of flags.
    | \p{{Regional_Indicator}}{{2}} | \S (?: \u200d\S | \p{{Grapheme_Cluster_Break=Extend}} )*+
    """,
    regex.VERBOSE,
)
_ENDS_IN_CLITIC = regex.compile(rf"(.+?)({_CLITICS})|(?i:(can)(not)|(gon|wan)(na)|(got)(ta))")
_SENTENCE_TERMINATOR = regex.compile(r"\p{Sentence_Terminal}+")
_CLOSING_PUNCTUATION = regex.compile(r"""[\p{Pe}\p{Pf}"']+""")
_INITIAL = regex.compile(r"\p{Lu}|(?=[\p{Bengali}\p{Devanagari}])(?=\p{L})\X{1,2}")
_HYPHENATED = regex.compile(r"\p{L}+(?:-\p{L}+)+")
_SHORT_DOTTED_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]{1,4}\.")
_VOWELLESS_WORD = regex.compile(r"[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]{1,5}")
_LIST_ITEM_START = regex.compile(r"[\p{Lu}\d@#*\N{BULLET}-]")
_PARAGRAPH_BREAK = regex.compile(r"\n[^\S\n]*+\n\s*+")
# Text that is copied from a web page can contain soft hyphens and byte-order marks.
_INVISIBLE = regex.compile(r"[\xad\ufeff\p{Cs}]")
_BLANK = regex.compile(r"[\p{Cc}\u200b--\n]", regex.V1)

_PENN_BRACKETS = dict(
    zip("()[]{}", ["-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"], strict=True)
)
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_MIN_WRAP_WIDTH = 40


@dataclass(frozen=True)
class Conventions:
    """Tokenisation options on which treebanks differ. The defaults are the Penn Treebank's."""

    # `` and '' in place of a double quote.
    penn_quotes: bool = True
    curly_quotes: bool = False
    # -LRB- and -RRB- in place of ( and ).
    named_brackets: bool = False
    splits_hyphens: bool = False
    abbreviations: frozenset[str] = frozenset()
    # The most frequent Unicode form of each non-ASCII word in the corpus, keyed by its NFC form.
    spellings: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, corpus: Corpus) -> Conventions:
        """Infer the conventions of `corpus` from its token frequencies."""
        counts = corpus.tokens.count_values()

        def count_tokens(*tokens: str) -> int:
            return sum(counts.get(token, 0) for token in tokens)

        def count_containing(characters: str) -> int:
            return sum(n for token, n in counts.items() if any(c in token for c in characters))

        is_curly = count_containing("\u2018\u2019\u201c\u201d") > count_containing("'\"`")
        hyphenated_count = sum(n for token, n in counts.items() if _HYPHENATED.fullmatch(token))
        return cls(
            penn_quotes=not is_curly and count_tokens("``", "''") >= count_tokens('"'),
            curly_quotes=is_curly,
            named_brackets=count_tokens("-LRB-") > count_tokens("("),
            splits_hyphens=count_tokens("-") > hyphenated_count,
            abbreviations=frozenset(
                token
                for token, n in counts.items()
                if _SHORT_DOTTED_WORD.fullmatch(token) and n > count_tokens(token[:-1])
            ),
            spellings={to_nfc(token): token for token in reversed(counts) if not token.isascii()},
        )

    def get_spelling(self, token: str) -> str:
        return self.spellings.get(to_nfc(token), token)


PENN_CONVENTIONS = Conventions()


@dataclass
class _Lexeme:
    text: str
    kind: str | None
    after_space: bool


def tokenise(
    text: str, conventions: Conventions = PENN_CONVENTIONS, limits: FileLimits = UPLOAD_LIMITS
) -> list[list[str]]:
    """Return the sentences of `text`, splitting any that exceeds `limits.max_sentence_tokens`."""
    text = _BLANK.sub(" ", _INVISIBLE.sub("", "\n".join(text.splitlines())))
    sentences: list[list[str]] = []
    token_count, max_length = 0, limits.max_sentence_tokens
    for passage in _split_passages(text):
        for sentence in _split_sentences(_scan_lexemes(passage, limits), conventions):
            tokens = list(map(conventions.get_spelling, _iter_tokens(sentence, conventions)))
            sentences += (tokens[i : i + max_length] for i in range(0, len(tokens), max_length))
            token_count += len(tokens)
            limits.check_tokens(token_count)
    return sentences


def _split_passages(text: str) -> Iterator[str]:
    """Yield the paragraphs, headings and list items of `text`, rejoining wrapped lines."""
    for paragraph in _PARAGRAPH_BREAK.split(text):
        lines = [line.strip() for line in paragraph.strip().split("\n")]
        width, start = max(map(len, lines)), 0
        # Headlines and posts may all be of one length, but wrapped prose ends with punctuation.
        is_list = all(map(_LIST_ITEM_START.match, lines)) and lines[-1][-1].isalnum()
        for end, (line, next_line) in enumerate(pairwise(lines), 1):
            next_word_fits = len(line) + len(next_line.partition(" ")[0]) < 0.8 * width
            is_continued = next_line[:1].islower() or line.endswith(",")
            if (is_list or next_word_fits or width < _MIN_WRAP_WIDTH) and not is_continued:
                yield " ".join(lines[start:end])
                start = end
        yield " ".join(lines[start:])


def _scan_lexemes(passage: str, limits: FileLimits) -> Iterator[_Lexeme]:
    for count, match in enumerate(_LEXEME.finditer(passage), 1):
        # Two lexemes can become one token, when a period joins the preceding word.
        limits.check_tokens(count // 2)
        start = match.start()
        yield _Lexeme(match[0], match.lastgroup, not start or passage[start - 1].isspace())


def _split_sentences(
    lexemes: Iterator[_Lexeme], conventions: Conventions
) -> Iterator[list[_Lexeme]]:
    sentence: list[_Lexeme] = []
    is_at_end = False
    for lexeme, following in pairwise(chain(lexemes, [_Lexeme("", None, True)])):
        if is_at_end and (lexeme.after_space or not _CLOSING_PUNCTUATION.fullmatch(lexeme.text)):
            if not _is_continuation(sentence, lexeme):
                yield sentence
                sentence = []
            is_at_end = False
        is_attached_period = lexeme.text == "." and not lexeme.after_space and bool(sentence)
        if is_attached_period and _is_abbreviation(sentence, following, conventions):
            lexeme = _Lexeme(f"{sentence[-1].text}.", "dotted", sentence.pop().after_space)
        sentence.append(lexeme)
        if lexeme.kind == "dotted":
            is_at_end = _is_final_abbreviation(sentence, following.text)
        elif _SENTENCE_TERMINATOR.fullmatch(lexeme.text):
            is_at_end = True
        elif lexeme.text == ")" and len(sentence) > 1 and sentence[-2].kind == "dotted":
            is_at_end = following.text in SENTENCE_STARTERS
    if sentence:
        yield sentence


def _is_continuation(sentence: list[_Lexeme], following: _Lexeme) -> bool:
    """Return whether `following` continues `sentence` past a terminator: `"Why?" he asked`."""
    if following.text in ",;:" or _SENTENCE_TERMINATOR.fullmatch(following.text):
        return True
    # A lower-case word is no evidence in text without capitals.
    return following.text[0].islower() and not sentence[0].text[0].islower()


def _is_abbreviation(
    sentence: list[_Lexeme], next_lexeme: _Lexeme, conventions: Conventions
) -> bool:
    """Return whether the last word of `sentence` keeps the period that follows it."""
    word, following = sentence[-1].text, next_lexeme.text
    if sentence[-1].kind != "word":
        return False
    key = _make_lookup_key(word)
    if key in PREFIXES:
        # "She is a sales rep." ends a sentence.
        return not word.islower() or bool(following and following not in SENTENCE_STARTERS)
    if _INITIAL.fullmatch(word):
        return bool(following) and (len(following) == 1 or following not in SENTENCE_STARTERS)
    # No sentence ends directly before a comma or a semicolon.
    is_inside_sentence = following in (",", ";") and not next_lexeme.after_space
    return (
        key in SUFFIXES
        or f"{word}." in conventions.abbreviations
        or (key in NUMBER_PREFIXES and following[:1].isdigit())
        or (is_inside_sentence and bool(_SHORT_DOTTED_WORD.fullmatch(f"{word}.")))
        or _is_abbreviated_title(sentence)
        or _is_abbreviated_state(sentence)
    )


def _is_abbreviated_title(sentence: list[_Lexeme]) -> bool:
    """Return whether the last word of `sentence` is a listed title, or has no vowel ("Sqn")."""
    word = sentence[-1].text.rpartition("-")[2]
    key = word.lower()
    previous = sentence[-2].text.lower() if len(sentence) > 1 else ""
    follows_title = previous.endswith(".") and (
        previous[:-1] in PREFIXES or previous[:-1] in TITLES
    )
    if follows_title and not word.islower() and (key in TITLES or key in DEPENDENT_TITLES):
        return True
    is_vowelless = bool(_VOWELLESS_WORD.fullmatch(word)) and key not in VOWELLESS_WORDS
    return is_vowelless or (word.istitle() and key in TITLES)


def _is_abbreviated_state(sentence: list[_Lexeme]) -> bool:
    """Return whether `sentence` ends like "D-Del" or "in Dover, Del", with or without a period."""
    party, _, state = sentence[-1].text.removesuffix(".").rpartition("-")
    if party:
        return party in US_PARTIES and (state in US_STATES or "." in state)
    # The first word is capitalised anyway, as in "Thanks, Pa."
    town, comma = (lexeme.text for lexeme in sentence[-3:-1]) if len(sentence) > 3 else ("", "")
    return state in US_STATES and comma == "," and town[0].isupper()


def _is_final_abbreviation(sentence: list[_Lexeme], following: str) -> bool:
    """Return whether the abbreviation that is last in `sentence` ends it, given the next word."""
    abbreviation = sentence[-1].text
    # An initial may follow another, as in "J. A. Smith", so "A" and "I" prove nothing.
    is_initial = len(abbreviation) == 2 and len(following) == 1
    if is_initial or _make_lookup_key(abbreviation[:-1]) in PREFIXES:
        return False
    # Unlike a title, a state is not followed by a name.
    return following in SENTENCE_STARTERS or (
        following[:1].isupper() and _is_abbreviated_state(sentence)
    )


def _make_lookup_key(word: str) -> str:
    """Return the key of `word` in the abbreviation lists: "col" for "Lt.-Col"."""
    return word.rpartition("-")[2].lower()


def _iter_tokens(sentence: list[_Lexeme], conventions: Conventions) -> Iterator[str]:
    previous = ""
    for lexeme in sentence:
        text = lexeme.text if conventions.curly_quotes else lexeme.text.translate(_STRAIGHT_QUOTES)
        if lexeme.kind in ("word", "dotted"):
            parts = regex.split("(-)", text) if conventions.splits_hyphens else [text]
            for part in parts:
                clitic = _ENDS_IN_CLITIC.fullmatch(part)
                yield from filter(None, clitic.groups()) if clitic else [part]
        elif text == '"' and conventions.penn_quotes:
            is_opening = lexeme.after_space or previous in ("(", "[", "{")
            yield "``" if lexeme.text == "\u201c" or (is_opening and lexeme.text == '"') else "''"
        else:
            yield _PENN_BRACKETS.get(text, text) if conventions.named_brackets else text
        previous = text
