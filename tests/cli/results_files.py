"""Results files for the tests of compare, history and report."""

import json

HOSTILE = "a|b `c` <img src=x onerror=alert(1)> ]]> & \x1b[31m\n# [x](y)"


def results(times, date="2024-05-17T09:30:00Z", **context):
    rows = [
        {"name": name, "real_time": ns * (1 + i / 1000), "time_unit": "ns"}
        for name, ns in times.items()
        for i in range(5)
    ]
    return json.dumps({"context": {"date": date, **context}, "benchmarks": rows})
