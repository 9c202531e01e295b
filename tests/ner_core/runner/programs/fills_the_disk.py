"""
roles = ["trainer"]
verdict = "output_limit"
message = 'more than 256 MB'
"""

from pathlib import Path

for number in range(300):
    Path(f"part{number}").write_bytes(bytes(1024 * 1024))
