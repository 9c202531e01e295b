"""Searching the training set in the corpus viewer."""

import re


def get_sentence_numbers(page):
    return list(map(int, re.findall(r'<li value="(\d+)"', page)))


def test_the_training_set_is_searched_and_counted(student):
    page = student.get_page("datasets/training/?q=MAYOR")
    assert get_sentence_numbers(page) == [2, 3]
    assert '<b class="hit">Mayor</b><small>TITLE</small></mark> Osei' in page
    assert '<td class="numeric">6</td><td class="numeric">7</td>' in page
    assert get_sentence_numbers(student.get_page("datasets/training/?label=TITLE")) == [1, 2, 3, 5]
    assert "No sentence matches" in student.get_page("datasets/training/?q=%00<b>&label=x")
    body = student.api.get("/api/v1/assignments/titles/training/sentences?q=the&limit=1").json()
    assert body == {
        "items": [
            {
                "number": 1,
                "tokens": ["The", "Prime", "Minister", "spoke", "today"],
                "entities": [[1, 3, "TITLE"]],
            }
        ],
        "count": 4,
        "entities": {"TITLE": 6},
        "labelled": {"O": 4},
    }


def test_a_search_is_tokenised_like_the_corpus(student):
    dataset = student.share_dataset("A mayor* left", "The mayor* 's dog")
    assert get_sentence_numbers(student.get_page(f"datasets/{dataset.pk}/?q=mayor's")) == [2]
    assert student.api.get(f"/api/v1/datasets/{dataset.pk}/sentences?q=left").json()["count"] == 1
