"""Find sentences that corpora share, by comparing their 64-bit hashes."""

from hashlib import blake2b
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ner_core.corpus import Corpus, fold_case

HASH_DTYPE = np.dtype("<u8")


def hash_sentences(corpus: Corpus) -> NDArray[np.uint64]:
    """Hash the tokens of each sentence of `corpus`, ignoring letter case and Unicode form."""
    tokens = corpus.tokens.map(fold_case).to_list()
    texts = (" ".join(tokens[start:end]) for start, end in pairwise(corpus.offsets.tolist()))
    digests = (blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), HASH_DTYPE)
