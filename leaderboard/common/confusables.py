"""Detect names that a reader cannot tell apart, after Unicode Technical Standard #39."""

# ruff: noqa: RUF001

import unicodedata
from collections.abc import Iterable

from leaderboard.common.text import normalize_text
from ner_core.search_keys import remove_invisible_characters

# Each prototype, and the characters that common fonts draw like it. NFKC already unifies
# full-width, mathematical and other compatibility forms.
_HOMOGLYPHS = {
    "a": "АаΑαɑᎪꓮᴀᗅ",
    "b": "ВΒЬƄᏴᏏꓐʙᑲᖯᗷꞴ",
    "c": "СсϲϹᴄᏟꓚⲤⲥ",
    "d": "ԁᎠᏧꓓꓒᴅᑯᗞᗪ",
    "e": "ЕеΕҽᎬꓰ℮ᴇⴹꬲ",
    "f": "ϜꓝꜰքᖴꞘꞙꬵ",
    "g": "ɡɢցԌᏀᏳꓖƍᶃ",
    "h": "НΗһҺհᎻᏂꓧʜᕼⲎ",
    "i": "іιıɩɪꭵᎥꙇ",
    "j": "ЈјϳͿᎫꓙᴊᒍꞲ",
    "k": "КΚᏦꓗᴋᛕⲔ",
    "l": "I1|ІӀӏΙƖǀᏞꓡꓲⵏʟᒪᛁⲒⳐ",
    "n": "ΝոռꓠɴⲚ",
    "o": "0ОоΟοσՕօᴏꓳⲞⲟⵔ〇०০੦૦௦๐໐ဝଠ୦౦೦ഠ൦၀ჿዐᴑꬽ",
    "p": "РрΡρᏢꓑⲢⲣᴘᑭ",
    "q": "Ԛԛզգⵕ",
    "r": "гᎡᏒꓣʀᖇᴦⲅꭇꭈꮁ",
    "s": "ЅѕՏᏚᏕꓢꜱƽ",
    "t": "ТΤᎢꓔᴛⲦ",
    "u": "υսՍʋᴜꓴሀᑌꞟꭎꭒ",
    "v": "νѴѵᴠᏙꓦᐯⴸꛟ",
    "w": "ԜԝѡաɯᴡᎳᏔꓪ",
    "x": "ХхΧꓫ×ᕁᕽᚷⲬⵝꞳ",
    "y": "УуΥγҮүʏᎩꓬɣყᎽᶌỿⲨꭚ",
    "z": "ΖᴢᏃꓜ",
    # The prototype of "m" is "rn", so that either spelling matches the other.
    "rn": "mMМΜϺᎷꓟᴍᗰᛖⲘ",
    "3": "ЗӠƷ",
    "6": "б",
    "'": "‘’‛ʻʼʹ′`",
    '"': "“”‟",
    "-": "‐‒–—−˗",
    "Γ": "Г",
    "Π": "П",
    "Φ": "Ф",
    "κ": "кĸ",
    "π": "п",
    "ي": "یى",
    "ك": "ک",
    "ه": "ہھە",
    "一": "ー",
    "二": "ニ",
    "八": "ハ",
    "力": "カ",
    "卜": "ト",
    "口": "ロ",
    "夕": "タ",
    "工": "エ",
    "へ": "ヘ",
}
_PROTOTYPES = {
    ord(character): prototype
    for prototype, characters in _HOMOGLYPHS.items()
    for character in characters
}


def find_confusable(name: str, candidates: Iterable[str]) -> str | None:
    """Return the first of `candidates` that differs from `name` only in case or by homoglyphs."""
    skeletons = compute_skeletons(name)
    return next((other for other in candidates if skeletons & compute_skeletons(other)), None)


def compute_skeletons(name: str) -> set[str]:
    """Return the skeletons of `name` as typed and case-folded: "I" matches both "l" and "i"."""
    visible = remove_invisible_characters(name)
    return {_compute_skeleton(visible), _compute_skeleton(normalize_text(visible))}


def _compute_skeleton(text: str) -> str:
    # Twice, because NFKD replaces some homoglyphs with other letters and reveals others.
    decomposed = unicodedata.normalize("NFKD", text.translate(_PROTOTYPES))
    return " ".join(decomposed.translate(_PROTOTYPES).casefold().split())
