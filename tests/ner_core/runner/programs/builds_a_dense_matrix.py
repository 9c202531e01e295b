"""
roles = ["trainer"]
verdict = "memory_limit"
message = 'sparse'
"""

import numpy as np

matrix = np.ones((55_000, 25_000))
