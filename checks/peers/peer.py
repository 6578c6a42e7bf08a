"""The Python end of checks/lib/python.ts."""

import json
import sys
import time


def serve(*functions):
    """Answers calls to these functions, one JSON line each, until standard input ends."""
    by_name = {function.__name__: function for function in functions}
    for line in sys.stdin:
        name, *args = json.loads(line)
        print(json.dumps(by_name[name](*args)), flush=True)


def cpu_seconds(job):
    start = time.process_time()
    job()
    return time.process_time() - start
