"""Hits as vallenae reads them from a .pridb, and as it measures them in a .tradb."""

from dataclasses import asdict

import numpy as np
from peer import cpu_seconds, serve
from scipy.fft import rfft
from vallenae import features, timepicker
from vallenae.io import PriDatabase, TraDatabase, TraRecord

BIN_HZ = 500_000 / 512


def instrument_hits(path):
    """What the instrument measured, for each hit that has a waveform, in order of time and channel."""
    with PriDatabase(path.replace(".tradb", ".pridb")) as primary, TraDatabase(path) as transients:
        hits = {hit.trai: hit for hit in primary.iread_hits()}
        records = sorted(transients.iread(), key=lambda record: (record.time, record.channel))
    return [asdict(hits[record.trai]) if record.trai in hits else None for record in records]


def measure(record, hdt_us):
    """The time-domain features of the triggering hit."""
    rate, threshold = record.samplerate, record.threshold * 1.000001
    data = record.data[record.pretrigger :]
    hdt = round(hdt_us * rate / 1e6)
    above = np.flatnonzero(np.abs(data) >= threshold)
    pauses = np.flatnonzero(np.diff(above) > hdt)
    first, last = (above[0], above[pauses[0] if len(pauses) > 0 else -1]) if len(above) > 0 else (0, 0)
    data = data[: last + hdt + 1]
    peak = features.peak_amplitude_index(data)
    return (
        features.amplitude_to_db(float(abs(data[peak]))),
        float(features.energy(data, rate)),
        float(features.signal_strength(data, rate)),
        int(features.counts(record.data[max(record.pretrigger - 1, 0) : record.pretrigger + last + 1], threshold)),
        float(features.rise_time(data, threshold, rate, first_crossing=first, index_peak=peak)),
        float(last - first) / rate,
    )


def onset_and_peak_hz(record):
    rate = record.samplerate
    start = max(record.pretrigger - rate // 10_000, 0)
    onset = start + int(timepicker.aic(record.data[start : record.pretrigger + rate // 50_000])[1])
    size = round(rate / BIN_HZ)
    frame = record.data[max(onset - size // 32, 0) :][:size]
    return onset, float(BIN_HZ * (1 + np.abs(rfft(frame - frame.mean(), size)[1:512]).argmax()))


def measure_all(path, hdt_us, with_spectrum=False):
    with TraDatabase(path) as transients:
        return [
            measure(record, hdt_us) + (onset_and_peak_hz(record) if with_spectrum else ())
            for record in transients.iread()
        ]


def run(*args):
    return cpu_seconds(lambda: measure_all(*args))


def simulate(path, count, compression):
    """Writes decaying tones in noise, at 5 MS/s, in records that end 400 µs after the hit as Vallen's do."""
    random = np.random.default_rng(1)
    rate, pretrigger, threshold = 5_000_000, 250, 62.5e-6
    with TraDatabase(path, mode="rwc", compression=compression) as transients:
        transients.connection().execute("INSERT INTO tr_params VALUES (1, 1, 1, 1.5625, 0.0015625)")
        for index in range(count):
            peak, decay = threshold * 2 * 10 ** min(random.exponential(0.43), 2.5), random.uniform(20e-6, 100e-6)
            seconds = np.arange(-pretrigger, rate * (decay * np.log(peak / threshold) + 400e-6)) / rate
            envelope = np.clip(seconds / 5e-6, 0, 1) * np.exp(-seconds / decay)
            data = peak * envelope * np.sin(2 * np.pi * random.uniform(80e3, 400e3) * seconds)
            data = (data + random.normal(0, 5e-6, len(data))).astype(np.float32)
            transients.write(TraRecord(index / 200, 1, 1, pretrigger, threshold, rate, len(data), data, trai=index + 1))


serve(instrument_hits, measure_all, run, simulate)
