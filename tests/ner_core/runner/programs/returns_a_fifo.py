"""
roles = ["tester"]
verdict = "bad_result"
message = 'wrote no file'
"""

import os
import sys

os.mkfifo(sys.argv[3])
