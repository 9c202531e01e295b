"""A cell is one classifier's counts on one dataset. They are stored packed, a batch to a row."""

import numpy as np
from numpy.typing import NDArray

from leaderboard.common.scores import to_count_fields
from ner_core.scoring import Scores

# The axes of `counts` are (token, span) and (tp, fp, fn). `joined`: tagged in a multi-dataset run.
CELL_DTYPE = np.dtype(
    [("dataset", "<i4"), ("failed", "?"), ("joined", "?"), ("counts", "<i4", (2, 3))]
)

Cells = NDArray[np.void]


def make_cell(dataset_id: int, scores: Scores, *, failed: bool, joined: bool) -> Cells:
    counts = np.reshape(list(to_count_fields(scores).values()), (2, 3))
    return np.array([(dataset_id, failed, joined, counts)], CELL_DTYPE)


def unpack_cells(packed: bytes | memoryview) -> Cells:
    return np.frombuffer(packed, CELL_DTYPE)
