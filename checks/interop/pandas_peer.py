"""pandas reads Parquet and .xlsx exports, which must equal the topics' records as fastavro and json read them."""
import json

import fastavro
import numpy as np
import openpyxl
import pandas as pd

from programs import CRACKLE, SCRATCH, run

START = pd.Timestamp("2026-06-01T12:00Z")
TYPES = {"time": "datetime64[us, UTC]", "timeUs": "int64", "counts": "int32", "amplitudeDb": "float64"}
TYPES |= {"saturated": "bool", "sensor": "str"}
CELL_TYPES = {"amplitudeDb": "n", "saturated": "b", "sensor": "s"}
# openpyxl rounds a date to this.
MILLISECOND = pd.Timedelta(milliseconds=1)


def claims_about_exports(kafka, recording, models):
    """Yields each claim, whether it holds, and what was measured. The topic `events` must be at rest."""
    undated = events_in(exported("events", kafka, "avro")).assign(time=pd.NaT)
    yield from claims_about("events", kafka, "from Kafka", undated)

    arrays = dict(np.load(recording))
    times_s = arrays["time_s"] + START.timestamp()
    np.savez(SCRATCH / "dated.npz", **arrays | {"time_s": times_s, "load": arrays["load"] / 1000, "load_unit": "kN"})
    folder = SCRATCH / "dated"
    run(*CRACKLE, "run", "--input", SCRATCH / "dated.npz", "--model", *models, "--out", folder)
    yield from claims_about("hits", ["--run", folder], "of a dated run", hits_in(folder))


def exported(topic, source, extension):
    path = SCRATCH / f"{topic}.{extension}"
    run(*CRACKLE, "export", topic, *source, "--out", path, "--force")
    return path


def events_in(path):
    with path.open("rb") as file:
        events = pd.DataFrame(list(fastavro.reader(file))).drop(columns="spectrum")
    for signal in events.signal:
        del signal["samples"]
    return events


def hits_in(folder):
    def results(topic):
        return pd.DataFrame(map(json.loads, (folder / f"{topic}.jsonl").read_text().splitlines())).set_index("eventId")

    events = events_in(folder / "events.avro")
    verdicts = results("diagnoses")[["label", "probability"]]
    verdicts.columns = ["diagnosis_severity", "probability_severity"]
    hits = events.drop(columns=["kind", "openae", "signal", "spectrumBinHz", "pretriggerSamples"])
    hits = hits.drop(columns=["recordingStartUs", "loadUnitNewtons"])
    hits = hits.join(results("states")[["state", "stateName", "flag"]].join(verdicts), on="eventId")
    time = pd.to_datetime(hits.timeUs, unit="us", utc=True)
    return hits.assign(time=time, seconds=(hits.timeUs - hits.timeUs[0]) / 1e6, load=hits.load * 1000)


def claims_about(topic, source, where, expected):
    parquet = pd.read_parquet(exported(topic, source, "parquet"))
    wrong = differing(parquet, expected)
    size = f"{len(expected)} rows of {len(expected.columns)} columns"
    yield f"Parquet of {topic} {where} has the records' values", not wrong, wrong or size
    types = {name: str(parquet[name].dtype) for name in TYPES}
    yield "with their types", types == TYPES, ", ".join(types.values())

    path = exported(topic, source, "xlsx")
    # Left to itself, pandas makes a number of a text cell such as the sensor "1".
    sheet = pd.read_excel(path, dtype=object)
    wrong = differing(sheet, expected.drop(columns=["time", "signal", "openae"], errors="ignore"))
    times = zip(values(sheet.time), values(expected.time), strict=True)
    if not all(read == due or abs(pd.Timestamp(read, tz="UTC") - due) <= MILLISECOND for read, due in times):
        wrong.append("time")
    yield "so has the .xlsx", not wrong, wrong
    cells = openpyxl.load_workbook(path).active
    types = {head.value: cell.data_type for head, cell in zip(cells[1], cells[2])}
    due = CELL_TYPES | ({"time": "d"} if expected.time.notna().any() else {})
    yield "in cells of their types, under a frozen header", due.items() <= types.items() and cells.freeze_panes == "A2"


def differing(table, expected):
    """The expected columns in which any value differs."""
    return [name for name in expected if values(table[name]) != values(expected[name])]


def values(column):
    return [None if pd.isna(value) else value for value in column]
