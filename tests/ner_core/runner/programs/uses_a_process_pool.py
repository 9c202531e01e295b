"""
roles = ["tester"]
verdict = "ok"
"""

import multiprocessing
import pickle
import sys
from pathlib import Path

if __name__ == "__main__":
    test = pickle.loads(Path(sys.argv[1]).read_bytes())
    with multiprocessing.Pool(2) as pool:
        test = pool.map(list, test)
    result = [[(token, "TITLE" if token == "Mayor" else "O") for token, _ in row] for row in test]
    Path(sys.argv[3]).write_bytes(pickle.dumps(result))
