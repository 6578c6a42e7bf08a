"""mbpoll, which finds its registers in the exported map."""
import csv
import re
import subprocess

from programs import run


class Poller:
    def __init__(self, port, map_path):
        self.command = ["mbpoll", "-p", str(port), "-o", "5", "-0", "-1", "-B"]
        self.rows = {(row["asset"], row["sensor"], row["point"]): row for row in csv.DictReader(map_path.open())}

    def read(self, point, asset="", sensor=""):
        row = self.rows[asset, sensor, point]
        table = "3:float" if row["type"] == "float32" else "4"
        output = run(*self.command, "-a", row["unit_id"], "-r", row["address"], "-t", table, "127.0.0.1")
        value = re.search(r"^\[\d+\]:\s+(\S+)", output, re.MULTILINE).group(1)
        return dict(re.findall(r"(\d+)=(\S+)", row["codes"])).get(value) or float(value)

    def try_to_write(self):
        return subprocess.run([*self.command, "-r", "1", "127.0.0.1", "7"], capture_output=True, text=True).stderr
