"""
roles = ["tester"]
verdict = "bad_result"
message = 'wrote no file'
"""

print("done")
