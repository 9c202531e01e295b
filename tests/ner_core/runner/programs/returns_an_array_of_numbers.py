"""
roles = ["tester"]
verdict = "bad_result"
message = 'list of (token, label)'
"""

import pickle
import sys
from pathlib import Path

import numpy as np

test = pickle.loads(Path(sys.argv[1]).read_bytes())
result = np.zeros(sum(map(len, test)), int)
Path(sys.argv[3]).write_bytes(pickle.dumps(result))
