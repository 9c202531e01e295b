"""
roles = ["tester"]
verdict = "bad_result"
message = 'wrote no file'
"""

import sys
from pathlib import Path

Path(sys.argv[3]).symlink_to(sys.argv[1])
