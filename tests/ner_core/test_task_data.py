from ner_core.task_data import read_test_set, read_training_set


def test_similar_labels_in_a_training_set_are_noted():
    reading, labels = read_training_set(b"Dr\tTITLE\nLee\tO\nMs\tTitle\n")
    assert labels == ("TITLE", "Title", "O")
    assert reading.notes == ('kept similar labels distinct: "TITLE", "Title"',)


def test_broken_rows_are_skipped_on_request_and_noted_once():
    data = b"Dr\tTITLE\n\tO\nLee\tO\n"
    training, labels = read_training_set(data, skip_broken=True)
    test = read_test_set(data, labels=labels, needs_pos=False, skip_broken=True)
    assert training.corpus.token_count == test.corpus.token_count == 2
    assert training.notes == test.notes == ("skipped 1 broken row: line 2",)
