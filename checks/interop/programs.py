"""Starts the programs of a run on ports that the system picks, and stops them at its end."""
import atexit
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
SCRATCH = Path(tempfile.mkdtemp(prefix="crackle-interop-"))
CRACKLE = ["node", ROOT / "dist/cli/main.js"]
PATIENCE_S = 90

running = []


class Program:
    def __init__(self, name, *command):
        self.name = name
        self.log = SCRATCH / f"{len(running)}-{name}.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(map(str, command), stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        running.append(self)

    def output(self):
        return self.log.read_text()

    def says(self, pattern):
        """Waits for a pattern in its output, and gives the last group, or else the whole match."""

        def found():
            has_ended = self.process.poll() is not None
            match = re.search(pattern, self.output())
            if has_ended and not match:
                raise RuntimeError(f"{self.name} ended without saying {pattern}")
            return match

        match = until(f"{self.name} says {pattern}", found)
        return match.group(match.lastindex or 0)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE_S)


def run(*command):
    done = subprocess.run(map(str, command), capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def until(what, find):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := find()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {PATIENCE_S} s until {what}")
        time.sleep(0.1)
    return found


def show_logs():
    for program in running:
        print(f"--- {program.name}\n{program.output()[-2000:]}", file=sys.stderr)


@atexit.register
def stop_all():
    for program in reversed(running):
        program.stop()
    shutil.rmtree(SCRATCH)
