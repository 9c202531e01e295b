"""
roles = ["tester"]
verdict = "bad_result"
message = 'far larger'
"""

import sys
from pathlib import Path

with Path(sys.argv[3]).open("wb") as result:
    result.truncate(2**40)
