"""
roles = ["tester"]
verdict = "bad_result"
message = 'a flat list'
"""

import pickle
import sys
from pathlib import Path

test = pickle.loads(Path(sys.argv[1]).read_bytes())
result = [(token, "O") for row in test for token, _ in row]
Path(sys.argv[3]).write_bytes(pickle.dumps(result))
