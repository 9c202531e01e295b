"""
roles = ["trainer"]
verdict = "crashed"
message = 'ended by SIGABRT'
"""

import os

os.abort()
