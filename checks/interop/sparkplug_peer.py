"""Mosquitto, with pysparkplug as the primary host application."""
import getpass
import shutil

import pysparkplug as sp
from programs import SCRATCH, Program, free_port, run

HOST_ID = "scada"


class Host:
    def __init__(self, user, password):
        """An edge node comes in on `tls_port`, with this login."""
        self.port, self.tls_port = free_port(), free_port()
        config, self.ca, key, users = (SCRATCH / f"mosquitto.{kind}" for kind in ["conf", "pem", "key", "users"])
        names = ["-subj", "/CN=mqtt", "-addext", "subjectAltName=IP:127.0.0.1"]
        run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names, "-out", self.ca, "-keyout", key)
        run("mosquitto_passwd", "-b", "-c", users, user, password)
        lines = ["per_listener_settings true", f"user {getpass.getuser()}"]
        lines += [f"listener {self.port} 127.0.0.1", "allow_anonymous true"]
        lines += [f"listener {self.tls_port} 127.0.0.1", f"certfile {self.ca}", f"keyfile {key}"]
        config.write_text("\n".join([*lines, f"password_file {users}", ""]))
        mosquitto = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        Program("mosquitto", mosquitto, "-c", config).says("running")
        self.messages = []
        self.client = sp.Client(client_id=HOST_ID)
        everything = sp.Topic(group_id="Crackle", message_type="+", edge_node_id="#")
        self.client.subscribe(everything, sp.QoS.AT_LEAST_ONCE, lambda _, message: self.messages.append(message))
        self.client.connect("127.0.0.1", port=self.port)

    def announce(self, online, age_ms=0):
        topic = sp.Topic(message_type=sp.MessageType.STATE, sparkplug_host_id=HOST_ID)
        state = sp.State(timestamp=sp.get_current_timestamp() - age_ms, online=online)
        self.client.publish(sp.Message(topic, state, sp.QoS.AT_LEAST_ONCE, retain=True))

    def ask_for_rebirth(self, node):
        now = sp.get_current_timestamp()
        rebirth = sp.Metric(timestamp=now, name="Node Control/Rebirth", datatype=sp.DataType.BOOLEAN, value=True)
        topic = sp.Topic(group_id="Crackle", message_type=sp.MessageType.NCMD, edge_node_id=node)
        self.client.publish(sp.Message(topic, sp.NCmd(now, (rebirth,)), sp.QoS.AT_MOST_ONCE, False), include_dtypes=True)

    def of_type(self, name, device=None):
        return [m for m in self.messages if m.topic.message_type == name and m.topic.device_id == device]

    def value(self, device, name):
        ours = [m.payload for m in self.messages if m.topic.device_id == device]
        values = [metric.value for p in ours for metric in getattr(p, "metrics", ()) if metric.name == name]
        return values[-1] if values else None

    def is_dead(self, device):
        return [m.topic.message_type for m in self.messages if m.topic.device_id == device][-1] == "DDEATH"

    def faults(self):
        """Where the messages so far break the specification's order."""
        faults, expected, bd_seq, known, last = [], None, None, {}, None
        for message in list(self.messages):
            kind, device, payload = message.topic.message_type, message.topic.device_id, message.payload
            if kind == "NCMD":
                continue
            if kind == "NDEATH":
                if payload.bd_seq_metric.value != bd_seq or message.qos != 1:
                    faults.append("an NDEATH lacks its birth's bdSeq, or QoS 1")
                expected = None
                continue
            names = {metric.name for metric in getattr(payload, "metrics", ())}
            if kind == "NBIRTH":
                expected, known = 0, {}
                bd_seq = next(metric.value for metric in payload.metrics if metric.name == "bdSeq")
            if kind == "DBIRTH" and (last not in ("NBIRTH", "DBIRTH") or device in known):
                faults.append(f"the DBIRTH of {device} is not among those that follow an NBIRTH")
            last = kind
            if kind in ("NBIRTH", "DBIRTH"):
                known[device] = names
            if payload.seq != expected:
                faults.append(f"{kind} has seq {payload.seq} in place of {expected}")
            if device not in known or not names <= known[device]:
                faults.append(f"{kind} of {device} has what no birth declared")
            if kind == "DDEATH":
                known.pop(device, None)
            expected = (payload.seq + 1) % 256
        return faults
