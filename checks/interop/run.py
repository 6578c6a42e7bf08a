"""Drives an alarm from a simulated waveform, through Apache Kafka and the gateway, to independent programs."""
import json
import logging
import os
import signal
import sys
import time

from alerting_peer import Alerting
from history_peer import read_a_day
from modbus_peer import Poller
from opcua_peer import Console, client_security, refusal
from pandas_peer import claims_about_exports
from programs import CRACKLE, ROOT, SCRATCH, Program, free_port, run, show_logs, until
from sparkplug_peer import Host

ASSET = "coupon"
# Lets a worker's start on a busy machine pass unremarked.
SILENT_S = 15
os.environ |= {"OPERATOR_PASSWORD": "interop", "MQTT_PASSWORD": "sesame", "NO_COLOR": "1"}
logging.getLogger("asyncua").setLevel(logging.ERROR)
misses = []


def check(claim, holds, measured=""):
    print(f"  {'ok  ' if holds else 'MISS'}  {claim}{f': {measured}' if measured else ''}", flush=True)
    if not holds:
        misses.append(claim)


def section(title):
    print(f"\n{title}", flush=True)


def records(program):
    return [json.loads(line) for line in program.output().splitlines(keepends=True) if line.endswith("}\n")]


class Plant:
    """A broker, a worker and a gateway, with every peer listening."""

    def __init__(self):
        broker = Program("broker", *CRACKLE, "broker", "--port", 0, "--data", SCRATCH / "kafka")
        self.recording, model = SCRATCH / f"{ASSET}.wav", SCRATCH / "model"
        run(*CRACKLE, "simulate", "--out", self.recording, "--duration", 30, "--sensors", 1)
        run(*CRACKLE, "train", "states", self.recording, "--out", model)
        hits, classifier = SCRATCH / "hits.npz", SCRATCH / "classifier"
        run(*CRACKLE, "simulate", "--out", hits, "--duration", 10)
        run(*CRACKLE, "train", "classifier", hits, "--epochs", 1, "--layers", 2, "--out", classifier)
        self.hits, self.models = hits, [model, classifier]
        self.ports = {name: free_port() for name in ["worker", "metrics", "opcua", "modbus"]}
        self.alerting = Alerting(self.ports["metrics"], self.ports["worker"])
        self.host = Host("crackle", os.environ["MQTT_PASSWORD"])
        self.url = f"opc.tcp://127.0.0.1:{self.ports['opcua']}"
        address = broker.says(r"127\.0\.0\.1:\d+")
        self.kafka = ["--brokers", address]
        worker = ["--model", model, "--model", classifier, "--partitions", 1, "--metrics", self.ports["worker"]]
        Program("worker", *CRACKLE, "run", *self.kafka, *worker).says("Running")
        self.kafkajs = Program("kafkajs", "node", ROOT / "examples/consume-alarms.mjs", address)
        self.python = Program("python", sys.executable, ROOT / "examples/consume_records.py", address)
        self.start_gateway()

    def start_gateway(self):
        config = SCRATCH / "gateway.yaml"
        settings = {name: {"listen": self.ports[name]} for name in ["metrics", "opcua", "modbus"]}
        settings["opcua"]["pki"] = "pki"
        settings |= {"dashboard": {"listen": 0}, "silentSeconds": SILENT_S}
        settings["users"] = {"shift-a": {"role": "operator", "password": {"env": "OPERATOR_PASSWORD"}}}
        settings["sparkplug"] = {"url": f"mqtts://127.0.0.1:{self.host.tls_port}", "primaryHost": "scada"}
        settings["sparkplug"] |= {"ca": self.host.ca.name, "username": "crackle", "password": {"env": "MQTT_PASSWORD"}}
        config.write_text(json.dumps(settings))
        self.gateway = Program("gateway", *CRACKLE, "gateway", *self.kafka, "--config", config)
        self.gateway.says("serves the namespace")
        self.console = self.log_in().listen()

    def log_in(self):
        return Console(self.url, "shift-a", "interop", client_security(SCRATCH))


def raise_an_alarm(plant):
    section("A simulated coupon is pulled until it breaks")
    host, console = plant.host, plant.console
    check("Sparkplug waits for its primary host", not host.messages)
    host.announce(online=True)
    until("the node is born", lambda: host.of_type("NBIRTH"))
    Program("publish", *CRACKLE, "publish", plant.recording, *plant.kafka, "--pace", 2).process.wait()
    until("the run has ended", lambda: host.value(ASSET, "Quality") == "ended")
    alarms = until("kafkajs has an alarm", lambda: records(plant.kafkajs))
    alarm = next(alarm for alarm in {alarm["rule"]: alarm for alarm in alarms}.values() if alarm["active"])
    rule, message = alarm["rule"], alarm["reason"]["message"]
    check("kafkajs reads the alarm", alarm["asset"] == ASSET and not rule.startswith("health"), f"{rule}: {message}")
    same = until("Python has it", lambda: [a for a in records(plant.python) if a["timeUs"] == alarm["timeUs"]])
    check("confluent-kafka with fastavro reads the same record", alarm in same)

    event = until("asyncua has it", lambda: console.latest(rule))
    is_shown = event["ActiveState/Id"] and not event["AckedState/Id"] and event["Message"].Text == message
    check("asyncua gets its event over an encrypted channel", is_shown, f"severity {event['Severity']}")
    told = until("Sparkplug has it", lambda: host.value(ASSET, f"Alarms/{rule}/Message"))
    check("pysparkplug gets it from Mosquitto, which has it over TLS with a password", told == message)
    check("with the count of its occurrences", host.value(ASSET, f"Alarms/{rule}/Occurrence") == alarm["occurrence"])
    run(*CRACKLE, "gateway", *plant.kafka, "--modbus-map", SCRATCH / "map.csv")
    poller = plant.poller = Poller(plant.ports["modbus"], SCRATCH / "map.csv")
    check("mbpoll reads it where the map says", poller.read(f"Alarms/{rule}/State", ASSET) == "unacknowledged")
    check("mbpoll has the words in order", poller.read("WordOrderCheck") == 1234.5)
    check("mbpoll cannot write", "Illegal function" in poller.try_to_write())
    alert = until("the webhook has it", lambda: plant.alerting.of_rule(rule))[0]
    check("Prometheus and Alertmanager call the webhook", alert["annotations"]["description"] == message)
    mail = until("the mail has come", lambda: [mail for mail in plant.alerting.mails if rule in mail["subject"]])[0]
    check("and send a mail", ASSET in mail["subject"], mail["subject"])

    def agreed_indices():
        opcua = console.read(f"Assets/{ASSET}/DamageIndex").Value.Value
        indices = [opcua, host.value(ASSET, "DamageIndex"), poller.read("DamageIndex", ASSET)]
        return None not in indices and max(indices) - min(indices) < 0.01 and indices

    indices = until("OPC UA, Sparkplug and Modbus give one damage index", agreed_indices)
    check("the damage index is over 0 in all three", all(index > 0 for index in indices), indices)

    share = f"Assets/{ASSET}/Sensors/1/SevereShare"
    check("the sensor that stopped is bad in OPC UA", console.read(share).StatusCode.name == "BadNoCommunication")
    check("and dead in Sparkplug", until("the sensor dies", lambda: host.is_dead(f"{ASSET}:1")))
    return rule


def read_the_stage(plant):
    section("The pooled stage")
    exported = SCRATCH / "stages.jsonl"

    def differences():
        run(*CRACKLE, "export", "stages", *plant.kafka, "--out", exported, "--force")
        stage = json.loads(exported.read_text().splitlines()[-1])
        points = {"Label": stage["label"], "Probability": stage["probability"]}
        points |= {f"ProbabilityOf/{label}": value for label, value in stage["probabilities"].items()}
        told = {name: plant.host.value(ASSET, f"Stages/severity/{name}") for name in points}
        return {name: (told[name], value) for name, value in points.items() if told[name] != value}, told

    until("Sparkplug has the last record of `stages`", lambda: not differences()[0])
    told = differences()[1]
    check("pysparkplug reads its label and each probability", len(told) == 4, told)


def read_the_exports(plant):
    section("pandas reads the exports")
    for claim in claims_about_exports(plant.kafka, plant.hits, plant.models):
        check(*claim)


def refresh(plant, rule):
    section("A second console refreshes one asset")
    first, second = plant.console, plant.log_in().listen(f"Assets/{ASSET}")
    second.refresh()
    until("the refresh ends", lambda: "end" in second.heard)
    check("its alarms come between a start and an end", second.heard[0] == "start" and rule in second.heard, second.heard)
    check("under the EventId that they had", second.latest(rule)["EventId"] == first.latest(rule)["EventId"])
    refusals = [refusal(lambda: second.refresh(other)) for other in (first.subscription_id, 2**32 - 1)]
    check("it cannot refresh other subscriptions", refusals == ["BadUserAccessDenied", "BadSubscriptionIdInvalid"])
    time.sleep(1)
    check("the first console hears nothing of it", "start" not in first.heard)
    second.close()


def acknowledge(plant, rule):
    section("asyncua acknowledges")
    check("an anonymous session is refused", refusal(lambda: Console(plant.url)) is not None)
    check("and so is a wrong password", refusal(lambda: Console(plant.url, "shift-a", "wrong")) is not None)
    plant.console.acknowledge(plant.console.latest(rule))
    until("OPC UA shows it", lambda: plant.console.latest(rule)["AckedState/Id"])
    check("the event names the user", plant.console.latest(rule)["ClientUserId"] == "shift-a")
    by = until("Sparkplug shows it", lambda: plant.host.value(ASSET, f"Alarms/{rule}/AcknowledgedBy"))
    check("so does Sparkplug", by == "shift-a")
    kept = until("Kafka has it", lambda: [a for a in records(plant.kafkajs) if a["change"] == "acknowledged"])
    check("and the topic", [(a["rule"], a["acknowledgedBy"]) for a in kept] == [(rule, "shift-a")])
    check("Modbus shows it", plant.poller.read(f"Alarms/{rule}/State", ASSET) == "acknowledged")


def restart(plant, rule):
    section("The gateway is killed and started again")
    host, alerting = plant.host, plant.alerting
    written = len(records(plant.kafkajs))
    plant.console.close()
    plant.gateway.stop(signal.SIGKILL)
    until("Mosquitto publishes the will", lambda: host.of_type("NDEATH"))
    # Long enough for Prometheus to miss a scrape and judge the rule without it.
    time.sleep(8)
    plant.start_gateway()
    time.sleep(12)
    check("OPC UA announces nothing", not plant.console.events)
    occurrences = {(alert["status"], alert["startsAt"]) for alert in alerting.of_rule(rule)}
    check("Alertmanager neither resolves it nor starts it anew", len(occurrences) == 1)
    plant.console.refresh()
    event = until("ConditionRefresh gives it", lambda: plant.console.latest(rule))
    check("ConditionRefresh gives it, active and acknowledged", event["ActiveState/Id"] and event["AckedState/Id"])
    check("Modbus has it at the same address", plant.poller.read(f"Alarms/{rule}/State", ASSET) == "acknowledged")
    born = {metric.name: metric.value for metric in host.of_type("DBIRTH", ASSET)[-1].payload.metrics}
    check("Sparkplug is born with it", born[f"Alarms/{rule}/State"] == "acknowledged")

    plant.console.shelve(event, seconds=2)
    until("it is shelved", lambda: any(event["SuppressedOrShelved"] for event in plant.console.events))
    until("the shelf runs out", lambda: not plant.console.latest(rule)["SuppressedOrShelved"])
    check("after a shelf it calls for attention again", not plant.console.latest(rule)["AckedState/Id"])
    until("kafkajs has that too", lambda: records(plant.kafkajs)[-1]["change"] == "unshelved")
    since = [alarm["change"] for alarm in records(plant.kafkajs)[written:]]
    check("Kafka has had no other alarm record since the kill", since == ["shelved", "unshelved"], since)
    plant.console.close()


def read_history(plant):
    section("asyncua reads a simulated day of history")
    console = plant.log_in()
    read_a_day(console, plant.kafka[1], check)
    console.close()


def end_sessions(plant):
    section("Sparkplug sessions")
    host = plant.host

    def after(kind, action):
        count = len(host.of_type(kind))
        action()
        until(f"one more {kind} comes", lambda: len(host.of_type(kind)) > count)

    host.announce(online=False, age_ms=3_600_000)
    after("NBIRTH", lambda: host.ask_for_rebirth("crackle"))
    check("an old will of the host is ignored, and a rebirth is answered", len(host.of_type("NDEATH")) == 1)
    after("NDEATH", lambda: host.announce(online=False))
    after("NBIRTH", lambda: host.announce(online=True))
    after("NDEATH", plant.gateway.stop)
    numbers = [message.payload.bd_seq_metric.value for message in host.of_type("NDEATH")]
    check("bdSeq rises with each session, across the restart too", numbers == [0, 1, 2], numbers)
    faults = host.faults()
    check("births, deaths and sequence numbers are in order", not faults, faults or f"{len(host.messages)} messages")


def main():
    plant = Plant()
    rule = raise_an_alarm(plant)
    read_the_stage(plant)
    read_the_exports(plant)
    refresh(plant, rule)
    acknowledge(plant, rule)
    restart(plant, rule)
    read_history(plant)
    end_sessions(plant)


try:
    main()
except BaseException:
    show_logs()
    raise
sys.exit(1 if misses else 0)
