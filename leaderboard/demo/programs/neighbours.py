"""The word's stem and endings, and the tokens on either side."""


def token_features(sentence: list[tuple[str, ...]], index: int) -> dict[str, float]:
    stem = sentence[index][0].lower().removesuffix("s")
    features = {f"stem={stem}": 3.0, f"ending={stem[-2:]}": 1.5, f"ending={stem[-3:]}": 1.5}
    for position in range(max(0, index - 1), min(len(sentence), index + 2)):
        word, pos = sentence[position][:2]
        features[f"{position - index}:word={word.lower()}"] = 1.5
        features[f"{position - index}:pos={pos}"] = 1.5
    return features
