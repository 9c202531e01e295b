"""
roles = ["tester"]
verdict = "bad_result"
message = 'unknown label "PERSON"'
"""

import pickle
import sys
from pathlib import Path

test = pickle.loads(Path(sys.argv[1]).read_bytes())
result = [[(token, "PERSON" if token == "Mayor" else "O") for token, _ in row] for row in test]
Path(sys.argv[3]).write_bytes(pickle.dumps(result))
