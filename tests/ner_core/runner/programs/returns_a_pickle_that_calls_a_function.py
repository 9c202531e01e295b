"""
roles = ["tester"]
verdict = "bad_result"
message = 'exit'
"""

import pickle
import sys
from pathlib import Path


class Call:
    def __reduce__(self):
        return sys.exit, ("the worker ran the result",)


result = Call()
Path(sys.argv[3]).write_bytes(pickle.dumps(result))
