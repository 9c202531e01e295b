"""What the classifier knows about a token. This is the file to improve."""


def token_features(sentence: "list[tuple[str, ...]]", index: int) -> "dict[str, str]":
    """`sentence[index][0]` is the token and `sentence[index][1]` its POS tag, or "_" if none."""
    return {"word": sentence[index][0]}
