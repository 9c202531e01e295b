"""
roles = ["trainer"]
verdict = "crashed"
message = "No module named 'torch'. The packages on offer are nltk"
"""

import torch

print(torch)
