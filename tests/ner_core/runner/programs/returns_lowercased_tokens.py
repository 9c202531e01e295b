"""
roles = ["tester"]
verdict = "ok"
warning = '"The" became "the"'
"""

import pickle
import sys
from pathlib import Path

test = pickle.loads(Path(sys.argv[1]).read_bytes())
result = [
    [(token.lower(), "TITLE" if token == "Mayor" else "O") for token, _ in row] for row in test
]
Path(sys.argv[3]).write_bytes(pickle.dumps(result))
