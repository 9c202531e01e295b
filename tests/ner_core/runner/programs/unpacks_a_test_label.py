"""
roles = ["tester"]
verdict = "crashed"
message = 'A test token has two fields'
"""

import pickle
import sys
from pathlib import Path

test = pickle.loads(Path(sys.argv[1]).read_bytes())
token, pos, label = test[0][0]
