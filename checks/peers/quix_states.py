"""Waveforms to transitions with Quix Streams and NumPy, exactly once, on the topics of Crackle's high-rate topology.

Usage: quix_states.py BROKERS NAMESPACE SCHEMAS MODEL STATE_DIR.
It does less than Crackle does: no alarms, activity, locations, flatlines, progress, gaps or repeated chunks."""

import functools
import io
import json
import os
import pickle
import sys

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import fastavro
import numpy as np
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view
from quixstreams import Application
from scipy.fft import rfft
from scipy_detect import BINS, HDT_WINDOWS, HOP, MEMORY_WINDOWS, RELEASE, SIZE, THRESHOLD

FRAME, LEAD, FADE, BATCH, WINDOW, FORECAST_STEPS = 1024, 32, 128, 512, 200, 10
# Samples kept before the next window, and awaited after the last, so that a whole hit is always at hand.
BEFORE, AFTER = 2 * HOP, FRAME + 2 * SIZE
TAPER = np.hanning(SIZE + 1)[:SIZE].astype(np.float32)
HIT_TAPER = np.r_[np.ones(FRAME - FADE), np.hanning(2 * FADE)[FADE:]].astype(np.float32)
BAND = np.zeros(SIZE // 2 + 1, np.float32)
BAND[BINS] = 1

brokers, namespace, schemas_file, model, state_dir = sys.argv[1:]
with open(schemas_file) as file:
    WRITERS = {kind: (bytes.fromhex(header), fastavro.parse_schema(schema)) for kind, header, schema in json.load(file)}
READERS = dict(WRITERS.values())
with open(f"{model}/manifest.json") as file:
    manifest = json.load(file)
outputs = manifest["outputs"]
CENTROIDS = np.float32([state["centroid"] for state in outputs["states"] if state["centroid"]])
STATE_COUNT = len(outputs["states"])
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
network = onnxruntime.InferenceSession(f"{model}/autoencoder.onnx", options)


def decode(message):
    stream = io.BytesIO(message)
    return fastavro.schemaless_reader(stream, READERS[stream.read(10)])


def encode(record):
    header, schema = WRITERS[record["kind"]]
    stream = io.BytesIO()
    stream.write(header)
    fastavro.schemaless_writer(stream, schema, record)
    return stream.getvalue()


def per_sensor(step):
    """Gives `step` each data record with its sensor's state, and passes the ends of runs on."""

    def apply(message, state):
        record = decode(message)
        if record["kind"] == "end":
            return [message]
        saved = state.get_bytes(record["sensor"])
        own = pickle.loads(saved) if saved else {}
        results = [encode(result) for result in step(record, own)]
        state.set_bytes(record["sensor"], pickle.dumps(own))
        return results

    return apply


def origin(record, *more):
    return {name: record[name] for name in ("asset", "sensor", "runId", "timeUs", *more)}


def detect(chunk, own):
    fresh = np.frombuffer(chunk["signal"]["samples"], np.int16)
    if not own:
        powers = np.abs(rfft(fresh[: 512 * SIZE].reshape(-1, SIZE) * TAPER)) ** 2
        floor = (np.quantile(powers, 0.25, axis=0) / np.log(4 / 3)).astype(np.float32)
        own.update(floor=floor, tail=fresh[:0], active=-HDT_WINDOWS, fired=False)
    samples, floor = np.concatenate([own["tail"], fresh]), own["floor"]
    windows = sliding_window_view(samples[BEFORE : len(samples) - AFTER].astype(np.float32), SIZE)[::HOP]
    ratios, means = np.empty((2, len(windows)), np.float32)
    for first in range(0, len(windows), BATCH):
        magnitude = np.abs(rfft(windows[first : first + BATCH] * TAPER, overwrite_x=True))
        means[first : first + BATCH] = magnitude @ BAND
        power = np.square(magnitude, out=magnitude)
        quiet = (np.max(power * (BAND / floor), axis=1, out=ratios[first : first + BATCH]) < RELEASE).astype(np.float32)
        floor += (quiet @ power - quiet.sum() * floor) / MEMORY_WINDOWS
    first_index = chunk["firstSampleIndex"] - len(own["tail"])
    for window in np.flatnonzero(ratios > RELEASE).tolist():
        own["fired"] &= window - own["active"] <= HDT_WINDOWS
        own["active"] = window
        if not own["fired"] and ratios[window] > THRESHOLD:
            own["fired"] = True
            yield event_of(chunk, samples, BEFORE + window * HOP - SIZE // 2, first_index)
    own["active"] -= len(windows)
    own["tail"] = samples[len(windows) * HOP :].copy()


def event_of(chunk, samples, start, first_index):
    # The onset is where Akaike's criterion is least.
    energy = np.cumsum(samples[start : start + 2 * SIZE].astype(np.float32) ** 2 + 1e-3)
    count, after = np.arange(1, 2 * SIZE), np.maximum(energy[-1] - energy[:-1], 1e-3)
    criterion = count * np.log(energy[:-1] / count) + count[::-1] * np.log(after / count[::-1])
    onset = start + 5 + int(criterion[4:-4].argmin())
    counts, rate = samples[onset - LEAD : onset - LEAD + FRAME], chunk["signal"]["sampleRateHz"]
    volts = counts * np.float32(chunk["signal"]["voltsPerCount"])
    spectrum = np.abs(rfft((volts - volts.mean()) * HIT_TAPER))[: FRAME // 2]
    return origin(chunk) | {
        "kind": "event",
        "timeUs": round((first_index + onset) * 1e6 / rate),
        "eventId": f"{chunk['asset']}/{chunk['sensor']}/{chunk['runId']}/{first_index + onset}",
        "amplitudeDb": float(20 * np.log10(np.abs(volts).max() / 1e-6)),
        "energyEu": float(volts @ volts / rate * 1e14),
        "peakFrequencyHz": float((1 + spectrum[1:].argmax()) * rate / FRAME),
        "spectrumBinHz": rate / FRAME,
        "spectrum": spectrum.tobytes(),
        "signal": chunk["signal"] | {"samples": counts.tobytes()},
        "pretriggerSamples": LEAD,
    }


def assign(message):
    event = decode(message)
    if event["kind"] == "end":
        return message
    spectrum = np.frombuffer(event["spectrum"], np.float32)[None]
    latent, error = network.run(["latent", "error"], {"spectra": spectrum / spectrum.max()})
    distances = np.linalg.norm(CENTROIDS - latent.reshape(-1), axis=1)
    distance, limits = float(distances.min()), outputs["novelAbove"]
    novel = error.item() > limits["error"] or distance > limits["distance"]
    loud = event["amplitudeDb"] > outputs["level"]["loudOverDb"]
    state = STATE_COUNT - 1 if loud else int(distances.argmin())
    return encode(
        origin(event, "eventId", "amplitudeDb", "energyEu", "peakFrequencyHz")
        | {
            "kind": "state",
            "modelId": manifest["id"],
            "state": state,
            "stateName": outputs["states"][state]["name"],
            "flag": "novel" if novel else "ok",
            "loud": loud,
            "stateCount": STATE_COUNT,
            "distance": distance,
        }
    )


def markov(record, own):
    if record["flag"] != "ok" and not record["loud"]:
        return
    own["states"] = states = [*own.get("states", [])[-WINDOW:], record["state"]]
    if len(states) < 2:
        return
    counts = np.zeros((STATE_COUNT,) * 2, int)
    np.add.at(counts, (states[:-1], states[1:]), 1)
    probabilities = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    yield origin(record, "eventId", "modelId") | {
        "kind": "transition",
        "from": states[-2],
        "to": states[-1],
        "counts": counts.tolist(),
        "probabilities": probabilities.tolist(),
        "stationary": np.linalg.matrix_power(probabilities, 2**20)[states[-1]].tolist(),
        "forecastSteps": FORECAST_STEPS,
        "forecast": np.linalg.matrix_power(probabilities, FORECAST_STEPS)[states[-1]].tolist(),
    }


@functools.cache
def announce():
    print("signal is running", flush=True)


app = Application(
    brokers,
    consumer_group=f"{namespace}.quix",
    processing_guarantee="exactly-once",
    auto_offset_reset="earliest",
    # Each of the three topics holds a record back for this long.
    commit_interval=0.5,
    consumer_poll_timeout=0.05,
    consumer_extra_config={"fetch.queue.backoff.ms": 5, "fetch.wait.max.ms": 100, "heartbeat.interval.ms": 500},
    producer_extra_config={"retry.backoff.ms": 10},
    state_dir=state_dir,
    loglevel="WARNING",
)
waveforms, events, states, transitions = (
    app.topic(f"{namespace}.{name}", value_deserializer="bytes", value_serializer="bytes")
    for name in ("waveforms", "events", "states", "transitions")
)
app.dataframe(waveforms).update(lambda _: announce()).apply(
    per_sensor(detect), stateful=True, expand=True
).to_topic(events)
app.dataframe(events).apply(assign).to_topic(states)
app.dataframe(states).apply(per_sensor(markov), stateful=True, expand=True).to_topic(transitions)
app.run()
