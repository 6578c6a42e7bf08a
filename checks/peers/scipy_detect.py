"""The adaptive detector with SciPy in float32: whitened spectra, wide bands, a gated floor, the mean FFT, and the bursts.

It does less than Crackle does: no removal of hum, no search for flatlines, no onsets, and no features of the bursts."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from peer import cpu_seconds, serve
from scipy.fft import rfft

SIZE, HOP, BINS = 128, 64, slice(2, 63)
# The width in bins, the slope and the offset of each wide band, as in src/signal/wide-bands.ts. One starts every 4 bins.
WIDTHS = [(4, 0.429, 4.5), (12, 0.3543, 12.6), (24, 0.3135, 21.7), (40, 0.2799, 30.8)]
WIDE_BANDS = [(first, *width) for width in WIDTHS for first in range(2, 63 - width[0], 4)]
THRESHOLD = np.log((61 + len(WIDE_BANDS)) * 86_400e6 / HOP)
RELEASE = np.log(61 / 0.02)
HDT_WINDOWS = 5
MEMORY_WINDOWS = 2344
BATCHES = [128, 256, 512, 1024, 2048]
job = {}


def triggers(samples, batch):
    """The first sample of the window that opens each burst."""
    taper = np.hanning(SIZE + 1)[:SIZE].astype(np.float32)
    total = (len(samples) - SIZE) // HOP + 1
    ratios, means = np.empty((2, total), np.float32)
    floats = np.empty((batch - 1) * HOP + SIZE, np.float32)
    windows = sliding_window_view(floats, SIZE)[::HOP]
    tapered = np.empty((batch, SIZE), np.float32)
    band = np.zeros(SIZE // 2 + 1, np.float32)
    band[BINS] = 1
    slopes = np.zeros((len(WIDE_BANDS), SIZE // 2 + 1), np.float32)
    for row, (start, width, slope, _) in zip(slopes, WIDE_BANDS):
        row[start : start + width] = slope
    offsets = np.array([[offset] for *_, offset in WIDE_BANDS], np.float32)
    sums = np.zeros((len(WIDE_BANDS), batch + 1), np.float32)
    first_spectra = np.abs(rfft(samples[: 512 * SIZE].reshape(-1, SIZE) * taper)) ** 2
    floor = (np.quantile(first_spectra, 0.25, axis=0) / np.log(4 / 3)).astype(np.float32)
    for first in range(0, total, batch):
        count = min(batch, total - first)
        length = (count - 1) * HOP + SIZE
        floats[:length] = samples[first * HOP : first * HOP + length]
        np.multiply(windows[:count], taper, out=tapered[:count])
        magnitude = np.abs(rfft(tapered[:count], overwrite_x=True))
        means[first : first + count] = magnitude @ band
        power = np.square(magnitude, out=magnitude)
        ratio = np.max(power * (band / floor), axis=1, out=ratios[first : first + count])
        quiet = (ratio < RELEASE).astype(np.float32)
        sums[:, 1 : count + 1] = (slopes / floor) @ power.T
        np.maximum(ratio, np.max(sums[:, :count] + sums[:, 1 : count + 1] - offsets, axis=0), out=ratio)
        sums[:, 0] = sums[:, count]
        floor += (quiet @ power - quiet.sum() * floor) / MEMORY_WINDOWS
    active = np.flatnonzero(ratios > RELEASE)
    burst = np.cumsum(np.diff(active, prepend=0) > HDT_WINDOWS)
    loud = ratios[active] > THRESHOLD
    return active[loud][np.unique(burst[loud], return_index=True)[1]] * HOP


def prepare(path):
    """Loads the samples, and returns the fastest batch size."""
    job["samples"] = np.fromfile(path, np.int16)
    job["batch"] = min(BATCHES, key=lambda batch: min(run(batch=batch) for _ in range(3)))
    return job["batch"]


def run(**changes):
    return cpu_seconds(lambda: triggers(**job | changes))


def times():
    return triggers(**job).tolist()


if __name__ == "__main__":
    serve(prepare, run, times)
