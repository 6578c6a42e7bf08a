"""A simulated day of dated records goes into Kafka, and asyncua reads it back from the gateway's history."""
import io
import json
from datetime import UTC, datetime, timedelta

from asyncua import ua
from confluent_kafka import Producer
from fastavro import schemaless_writer
from fastavro.schema import fingerprint, parse_schema, to_parsing_canonical_form
from opcua_peer import CONDITION_FIELDS, alarm_filter
from programs import ROOT, until

ASSET = "simulated-day"
# A worker makes damage records of states, so those have an asset of their own.
STATES_ASSET = "simulated-states"
INDEX = f"Assets/{ASSET}/DamageIndex"
ASSET_STATE = f"Assets/{STATES_ASSET}/State"
SENSOR_STATE = f"Assets/{STATES_ASSET}/Sensors/2/State"
DAY = datetime(2026, 3, 3, tzinfo=UTC)
NEXT_DAY = DAY + timedelta(days=1)


def times(step_s):
    """From an hour before the day to an hour after it, each time with some microseconds."""
    steps = range(-3600 // step_s, 25 * 3600 // step_s)
    return [DAY + timedelta(seconds=step * step_s, microseconds=step % 1000) for step in steps]


def origin(time):
    time_us = (time - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)
    return {"asset": ASSET, "sensor": "1", "runId": "day", "timeUs": time_us, "modelId": "simulated"}


def state_record(time, sensor, state):
    features = dict.fromkeys(["distance", "frequencyContent", "amplitudeDb", "energyEu", "peakFrequencyHz"], 1.0)
    result = {"eventId": "", "state": state, "stateName": str(state), "flag": "ok", "stateCount": 4}
    return origin(time) | {"asset": STATES_ASSET, "sensor": sensor} | features | result


def alarm_record(time, number):
    """Raised and cleared in turn."""
    is_raised = number % 2 == 0
    reason = {"message": f"Simulated change {number}.", "value": 1.0, "unit": "", "eventIds": []}
    change = {"change": "raised", "state": "unacknowledged"} if is_raised else {"change": "cleared", "state": "returned"}
    alarm = {"rule": "burst", "priority": "low", "active": is_raised, "occurrence": number // 2 + 1, "reason": reason}
    return origin(time) | change | alarm | {"raisedUs": origin(time)["timeUs"]}


def produce(producer, topic, kind, records):
    named = {}
    for name in ["reason", kind]:
        schema = parse_schema(json.loads((ROOT / f"schemas/{name}.avsc").read_text()), named, expand=True)
    header = bytes.fromhex("c301" + fingerprint(to_parsing_canonical_form(schema), "CRC-64-AVRO"))
    for record in records:
        body = io.BytesIO()
        schemaless_writer(body, schema, record | {"kind": kind})
        producer.produce(f"crackle.{topic}", header + body.getvalue(), record["asset"])
    producer.flush()


def of_the_day(rows):
    return [row for row in rows if DAY <= row[0] < NEXT_DAY]


def read_a_day(console, address, check):
    indices = [(time, number / 4) for number, time in enumerate(times(10))]
    states = [(time, "12"[number % 2], number * number % 7 % 4) for number, time in enumerate(times(60))]
    changes = list(enumerate(times(120)))
    producer = Producer({"bootstrap.servers": address})
    produce(producer, "states", "state", [state_record(*state) for state in states])
    produce(producer, "damage", "damage", [origin(time) | {"index": index} for time, index in indices])
    produce(producer, "alarms", "alarm", [alarm_record(time, number) for number, time in changes])

    def values(path, *span):
        found = console.node(path).read_raw_history(*span, return_bounds=False)
        return [(value.SourceTimestamp, value.Value.Value) for value in found]

    def alarms(*span):
        found = console.node(f"Assets/{ASSET}").read_event_history_with_filter(alarm_filter(), *span)
        events = [dict(zip(CONDITION_FIELDS, (field.Value for field in event.event_fields))) for event in found]
        return [(event["Time"], event["Message"].Text, event["ActiveState/Id"]) for event in events]

    def has_all():
        if any(console.read(path).StatusCode.name == "BadNodeIdUnknown" for path in (INDEX, SENSOR_STATE)):
            return False
        hour = NEXT_DAY, NEXT_DAY + timedelta(hours=1)
        ends = [values(INDEX, *hour), values(ASSET_STATE, *hour), alarms(*hour)]
        return [rows[-1][0] for rows in ends if rows] == [indices[-1][0], states[-1][0], changes[-1][1]]

    until("the history has the last records", has_all)
    day = values(INDEX, DAY, NEXT_DAY)
    most = console.client.get_node(ua.NodeIds.HistoryServerCapabilities_MaxReturnDataValues).read_value()
    check("the damage index is right in value and time", day == of_the_day(indices), f"{len(day)} values")
    check("which took continuation points", 0 < most < len(day), f"{most} to an answer")
    latest = values(INDEX, None, day[-1][0], 100)
    check("its last 100 values come newest first", latest == day[:-101:-1])

    own = values(SENSOR_STATE, DAY, NEXT_DAY)
    expected = [(time, state) for time, sensor, state in of_the_day(states) if sensor == "2"]
    check("a sensor's state is right", own == expected, f"{len(own)} values")
    # The two sensors take turns.
    highest = [(now[0], max(now[2], before[2])) for before, now in zip(states, states[1:])]
    check("the asset's is the higher of its sensors'", values(ASSET_STATE, DAY, NEXT_DAY) == of_the_day(highest))

    heard = alarms(DAY, NEXT_DAY)
    expected = of_the_day([(time, f"Simulated change {number}.", number % 2 == 0) for number, time in changes])
    check("each change of its alarm is there", heard == expected, f"{len(heard)} events")
