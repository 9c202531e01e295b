"""A common mistake: the previous label is there in training, but a test token has none."""


def token_features(sentence: list[tuple[str, ...]], index: int) -> dict[str, str]:
    return {"word": sentence[index][0], "previous label": sentence[index - 1][2]}
