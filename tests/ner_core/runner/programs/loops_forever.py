"""
roles = ["trainer"]
verdict = "time_limit"
limits = { cpu_seconds = 0.5 }
"""

while True:
    pass
