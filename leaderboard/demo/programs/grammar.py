"""No words at all, in the hope that grammar is the same in every domain."""


def token_features(sentence: list[tuple[str, ...]], index: int) -> dict[str, str]:
    positions = range(max(0, index - 2), min(len(sentence), index + 3))
    features = {f"pos{position - index}": sentence[position][1] for position in positions}
    return features | {"ending": sentence[index][0][-2:]}
