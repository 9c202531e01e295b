"""Whether each nearby word is in a bundled list of words for people."""

from pathlib import Path

PEOPLE = set(Path("people.txt").read_text().split())


def token_features(sentence: list[tuple[str, ...]], index: int) -> dict[str, float]:
    features = {f"word={sentence[index][0].lower()}": 2.0}
    for position in range(max(0, index - 1), min(len(sentence), index + 2)):
        word, pos = sentence[position][:2]
        is_listed = word.lower().rstrip(".").removesuffix("s") in PEOPLE
        features[f"{position - index}:listed={is_listed}"] = 3.0
        features[f"{position - index}:pos={pos}"] = 1.0
    return features
