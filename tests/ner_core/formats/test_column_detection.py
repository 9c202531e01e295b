import pytest

from ner_core.formats.column_detection import is_column_file

PLAIN_TEXTS = {
    "poem": "The king is gone,\nthe queen remains,\n\nAnd rain falls\non the plains.",
    "ode": "O Captain\nO my Captain\nO heart\nO bleeding drops",
    "headlines": "Mayor resigns\nCoach fired\nCity win title\nTalks at UN",
    "upper-case headlines": "PM TO QUIT\nJUDGE IN COURT\nMAYOR TO VOTE\nCITY WIN TITLE",
    "tweets": "@ann thanks Dr!\n#vote now\nlol ok\nRT @bo: go Coach",
    "titles": "Prime Minister\nForeign Minister\nFinance Minister",
    "one-word list": "Captain\nMayor\nJudge",
    "names and offices": "Lee, Ann, Mayor\nVale, Bo, Judge\nIto, Cy, Coach",
    "acronyms": "Tim Cole CEO\nAnn Lee CFO\nBo Vale CEO",
    "numbered list": "1.\tHead coach\n2.\tGoalkeeper\n3.\tCaptain",
    "bulleted list": "- Head coach\n- Goalkeeper\n- Captain",
    "Markdown": "# Word class\n# Sport\nThe coach left",
    "title that names columns": "Word class of the day\nNouns\nStrong verbs",
    "Bengali": "প্রধান মন্ত্রী এলেন\nরাষ্ট্রপতি বললেন\nখেলা শেষ",
    "Chinese": "床前明月光\n疑是地上霜\n举头望明月",
}
COLUMN_FILES = {
    "misspelt label": "Dr NNP TITEL\nWho NNP O",
    "one row": "Dr\tTITEL",
    "no POS tags": "Dr TITEL\nWho O\nleft O",
    "missing cells": "Dr TITLE\nWho\nleft\nthe\nMayor TITLE\n.",
    "token with a space": "Prime Minister NNP TITLE\nVale NNP O\nleft VBD",
    "wide rows": "1 Ann Ann NNP B-NP B-PER\n2 left leave VBD B-VP O",
    "CSV": 'Dr,TITLE\n"Who,O\nleft,O',
    "header": "sentence;token\n1;Dr\n1;Who",
    "numeric labels": "Dr 1\nWho 0\nleft 0",
    "unknown tag set": "der ART\nHund NN\nbellt VVFIN\nlaut ADJD",
    "labels first": "TITLE Dr\nO Who\nO left\nO .",
    "tokens only": "The\ncoach\nleft\n.",
    "comments": "# text = Dr Who came home late\nDr TITLE\nWho O",
}


@pytest.mark.parametrize("text", PLAIN_TEXTS.values(), ids=PLAIN_TEXTS)
def test_short_lines_are_plain_text(text):
    assert not is_column_file(list(filter(None, text.split("\n"))), ["O", "TITLE"])


@pytest.mark.parametrize("text", COLUMN_FILES.values(), ids=COLUMN_FILES)
def test_a_column_file_is_detected_even_if_malformed(text):
    assert is_column_file(text.split("\n"), ["O", "TITLE"])
