"""
roles = ["trainer"]
verdict = "crashed"
message = 'EOFError'
"""

input("File name: ")
