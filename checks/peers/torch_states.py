"""A WAV file to events, states and transitions with NumPy, SciPy and PyTorch, a process for each core.

Usage: torch_states.py WAV MANIFEST WEIGHTS OUT [numpy]. With `numpy` the network runs without PyTorch.
It does less than Crackle does: no alarms, damage index, activity, flatlines, progress or stored waveforms."""

import json
import os
import sys
from multiprocessing import Pool

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
from scipy.fft import rfft
from scipy.io import wavfile
from scipy_detect import SIZE, triggers

VOLTS_PER_COUNT = 0.1 / 32768
FRAME, LEAD, FADE, BINS = 1024, 32, 128, 512
WINDOW, FORECAST_STEPS = 200, 10
wav, manifest, weights, out, *without_torch = sys.argv[1:]


def onsets_near(samples, starts):
    """Akaike's criterion over the two windows from each trigger."""
    starts = np.maximum(starts - SIZE // 2, 0)
    squares = samples.take(starts[:, None] + np.arange(2 * SIZE), mode="clip").astype(np.float32) ** 2 + 1e-3
    energy, count = np.cumsum(squares, axis=1), np.arange(1, 2 * SIZE, dtype=np.float32)
    before, after = energy[:, :-1], np.maximum(energy[:, -1:] - energy[:, :-1], 1e-3)
    criterion = count * np.log(before / count) + count[::-1] * np.log(after / count[::-1])
    return starts + 5 + criterion[:, 4:-4].argmin(axis=1)


def events_of(channel):
    rate, frames = wavfile.read(wav, mmap=True)
    samples = np.asarray(frames[:, channel])
    onsets = onsets_near(samples, triggers(samples, 512))
    hits = samples.take(onsets[:, None] + np.arange(-LEAD, FRAME - LEAD), mode="clip") * np.float32(VOLTS_PER_COUNT)
    sizes = np.abs(hits)
    peaks = sizes.max(axis=1)
    thresholds = 0.316 * peaks[:, None]
    first, last = (sizes > thresholds).argmax(axis=1), FRAME - 1 - (sizes > thresholds)[:, ::-1].argmax(axis=1)
    taper = np.r_[np.ones(FRAME - FADE), np.hanning(2 * FADE)[FADE:]].astype(np.float32)
    spectra = np.abs(rfft((hits - hits.mean(axis=1, keepdims=True)) * taper))[:, :BINS]
    return spectra, {
        "sensor": np.full(len(onsets), channel + 1),
        "timeUs": onsets * 1_000_000 // rate,
        "amplitudeDb": 20 * np.log10(peaks / 1e-6),
        "energyEu": np.square(hits).sum(axis=1) / rate * 1e14,
        "signalStrengthNvs": sizes.sum(axis=1) / rate * 1e9,
        "riseTimeUs": (sizes.argmax(axis=1) - first) * 1e6 / rate,
        "durationUs": (last - first) * 1e6 / rate,
        "counts": ((hits[:, 1:] > thresholds) & (hits[:, :-1] <= thresholds)).sum(axis=1),
        "peakFrequencyHz": (1 + spectra[:, 1:].argmax(axis=1)) * rate / FRAME,
    }


def states_of(spectra, amplitudes_db, tensor):
    encoder, decoder, centre, bias, gain, shift, rho, decoder_gain, decoder_bias = parameters
    centred = tensor(spectra / spectra.max(axis=1, keepdims=True)) - centre
    latent = 1 / (1 + np.e ** -((centred @ encoder.T + bias) * gain + shift))
    error = (((latent - rho) * decoder_gain @ decoder + decoder_bias - centred) ** 2).mean(1)
    distances = np.asarray(((latent[:, None] - centroids) ** 2).sum(2)) ** 0.5
    novel = (np.asarray(error) > limits["error"]) | (distances.min(axis=1) > limits["distance"])
    loud = amplitudes_db > outputs["level"]["loudOverDb"]
    states = np.where(loud, len(outputs["states"]) - 1, distances.argmin(axis=1))
    return {"state": states, "distance": distances.min(axis=1), "novel": novel, "loud": loud}


def transitions_of(states, size):
    steps = np.zeros((len(states) - 1, size, size))
    steps[np.arange(len(steps)), states[:-1], states[1:]] = 1
    counts = steps.cumsum(axis=0)
    counts[WINDOW:] -= counts[:-WINDOW].copy()
    probabilities = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    now = np.arange(len(steps)), states[1:]
    return {
        "counts": counts.astype(int),
        "probabilities": probabilities,
        "stationary": np.linalg.matrix_power(probabilities, 2**20)[now],
        "forecast": np.linalg.matrix_power(probabilities, FORECAST_STEPS)[now],
    }


def append(topic, columns):
    rows = zip(*(column.tolist() for column in columns.values()))
    with open(f"{out}/{topic}.jsonl", "a") as file:
        file.writelines(json.dumps(dict(zip(columns, row))) + "\n" for row in rows)


with Pool(len(os.sched_getaffinity(0))) as pool:
    # The workers start before PyTorch loads, so that its long import overlaps with their work.
    channels = pool.imap(events_of, range(wavfile.read(wav, mmap=True)[1].shape[1]))
    tensor = np.asarray if without_torch else __import__("torch").from_numpy
    with open(manifest) as file:
        outputs = json.load(file)["outputs"]
    with open(weights) as file:
        parameters = [tensor(np.float32(weight["values"]).reshape(weight["shape"] or 1)) for weight in json.load(file)]
    centroids = tensor(np.float32([state["centroid"] for state in outputs["states"] if state["centroid"]]))
    limits = outputs["novelAbove"]
    for spectra, events in channels:
        states = states_of(spectra, events["amplitudeDb"], tensor)
        append("events", events)
        append("states", {"sensor": events["sensor"], "timeUs": events["timeUs"], **states})
        counted = states["state"][states["loud"] | ~states["novel"]]
        append("transitions", transitions_of(counted, len(outputs["states"])))
