"""
roles = ["tester"]
verdict = "ok"
warning = 'scored, but afterwards tester.py stopped'
"""

import pickle
import sys
from pathlib import Path

test = pickle.loads(Path(sys.argv[1]).read_bytes())
result = [[(token, "TITLE" if token == "Mayor" else "O") for token, _ in row] for row in test]
Path(sys.argv[3]).write_bytes(pickle.dumps(result))
raise NameError("accuracy")
