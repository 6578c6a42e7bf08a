"""Prints the records of one of Crackle's topics as JSON lines, with confluent-kafka and fastavro.

Usage: python consume_records.py HOST:PORT [NAMESPACE.TOPIC]
"""
import io
import json
import sys
from pathlib import Path

from confluent_kafka import Consumer
from fastavro import schemaless_reader
from fastavro.schema import fingerprint, parse_schema, to_parsing_canonical_form

# A message starts with C3 01 and its schema's fingerprint. Shared parts, which have no `kind`, are parsed first.
files = [json.loads(path.read_text()) for path in (Path(__file__).parent.parent / "schemas").glob("*.avsc")]
named, schemas = {}, {}
for schema in sorted(files, key=lambda schema: schema["fields"][0]["name"] == "kind"):
    parsed = parse_schema(schema, named, expand=True)
    schemas[fingerprint(to_parsing_canonical_form(parsed), "CRC-64-AVRO")] = parsed

consumer = Consumer({"bootstrap.servers": sys.argv[1], "group.id": "example-python", "auto.offset.reset": "earliest"})
consumer.subscribe(sys.argv[2:] or ["crackle.alarms"])
while True:
    message = consumer.poll(1)
    if message and not message.error():
        record = schemaless_reader(io.BytesIO(message.value()[10:]), schemas[message.value()[2:10].hex()])
        print(json.dumps(record, default=lambda samples: f"{len(samples)} bytes"), flush=True)
