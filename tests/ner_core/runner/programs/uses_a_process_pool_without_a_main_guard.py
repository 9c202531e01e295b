"""
roles = ["tester"]
verdict = "time_limit"
message = 'under `if __name__ == "__main__":`'
limits = { cpu_seconds = 2 }
"""

import multiprocessing

with multiprocessing.Pool(1) as pool:
    pool.map(abs, [1])
