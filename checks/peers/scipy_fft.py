"""Window, FFT and magnitude with SciPy in float32, batched so that the work stays in the cache."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from peer import cpu_seconds, serve
from scipy.fft import rfft
from scipy.signal.windows import hann

BATCHES = [16, 32, 64, 128, 256, 512, 1024, 4096]
job = {}


def transform(samples, size, hop, batch, out):
    taper = hann(size, sym=False).astype(np.float32)
    # Converting first, into a buffer, is faster than multiplying int16 by float32.
    floats = np.empty((batch - 1) * hop + size, np.float32)
    windows = sliding_window_view(floats, size)[::hop]
    tapered = np.empty((batch, size), np.float32)
    for first in range(0, len(out), batch):
        count = min(batch, len(out) - first)
        length = (count - 1) * hop + size
        floats[:length] = samples[first * hop : first * hop + length]
        np.multiply(windows[:count], taper, out=tapered[:count])
        np.abs(rfft(tapered[:count], overwrite_x=True), out=out[first : first + count])


def prepare(path, size, hop):
    """Loads the samples, and returns the fastest batch size."""
    samples = np.fromfile(path, np.int16)
    out = np.empty(((len(samples) - size) // hop + 1, size // 2 + 1), np.float32)
    job.update(samples=samples, size=size, hop=hop, out=out)
    job["batch"] = min(BATCHES, key=lambda batch: min(run(5, batch=batch) for _ in range(3)))
    return job["batch"]


def run(passes, **changes):
    return cpu_seconds(lambda: [transform(**job | changes) for _ in range(passes)])


def save(path):
    job["out"].tofile(path)


serve(prepare, run, save)
