"""The word, its ending and its POS tag."""


def token_features(sentence: list[tuple[str, ...]], index: int) -> dict[str, str]:
    word, pos = sentence[index][:2]
    return {"word": word.lower(), "ending": word.lower()[-3:], "pos": pos}
