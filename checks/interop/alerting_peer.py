"""Prometheus and Alertmanager on the files of infra/, with a mail server and a webhook to receive from them."""
import email
import email.policy
import json
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from aiosmtpd.controller import Controller
from programs import ROOT, SCRATCH, Program, free_port


class Alerting:
    def __init__(self, gateway_port, worker_port):
        self.mails, self.alerts = [], []
        alerts = self.alerts

        class Webhook(BaseHTTPRequestHandler):
            def do_POST(self):
                alerts.extend(json.loads(self.rfile.read(int(self.headers["content-length"])))["alerts"])
                self.send_response(200)
                self.end_headers()

            def log_message(self, *_):
                pass

        webhook = HTTPServer(("127.0.0.1", 0), Webhook)
        threading.Thread(target=webhook.serve_forever, daemon=True).start()
        ports = {"9463": gateway_port, "9464": worker_port, "5001": webhook.server_port}
        ports |= {"25": free_port(), "9093": free_port()}
        Controller(self, hostname="127.0.0.1", port=ports["25"], server_hostname="localhost", ready_timeout=30).start()

        def local_copy(path):
            """Only the ports change, and the pause between two messages, which would make the run long."""
            text = re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda port: str(ports[port.group()]), path.read_text())
            (SCRATCH / path.name).write_text(re.sub(r"group_interval: \w+", "group_interval: 2s", text))
            return f"--config.file={SCRATCH / path.name}"

        shutil.copy(ROOT / "infra/prometheus/rules.yml", SCRATCH)
        Program(
            "alertmanager",
            "prometheus-alertmanager",
            local_copy(ROOT / "infra/alertmanager/alertmanager.yml"),
            f"--storage.path={SCRATCH / 'alertmanager'}",
            f"--web.listen-address=127.0.0.1:{ports['9093']}",
            "--cluster.listen-address=",
        )
        Program(
            "prometheus",
            "prometheus",
            local_copy(ROOT / "infra/prometheus/prometheus.yml"),
            f"--storage.tsdb.path={SCRATCH / 'prometheus'}",
            "--web.listen-address=127.0.0.1:0",
        )

    async def handle_DATA(self, _server, _session, envelope):
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def of_rule(self, rule):
        return [alert for alert in self.alerts if alert["labels"].get("rule") == rule]
