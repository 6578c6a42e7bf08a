"""Recordings as each format's usual Python library reads them: for every channel, its volts record by record."""

import re
import tempfile
import warnings
from pathlib import Path

import h5py
import MistrasDTA
import nptdms
import numpy as np
import pandas as pd
import scipy.io
import scipy.io.wavfile
import vallenae

import sample_files
from peer import cpu_seconds, serve

warnings.simplefilter("ignore", scipy.io.wavfile.WavFileWarning)


def by_channel(records):
    """From (time, channel, volts) in any order."""
    channels = {}
    for _, channel, volts in sorted(records, key=lambda record: record[0]):
        channels.setdefault(channel, []).append(volts)
    return [channels[channel] for channel in sorted(channels)]


def vallen(path):
    with vallenae.io.TraDatabase(path) as database:
        return by_channel((tra.time, tra.channel, tra.data) for tra in database.iread())


def mistras(path):
    _, waveforms = MistrasDTA.read_bin(path)
    # NumPy strips the zero bytes that end a string.
    size = waveforms.dtype["WAVEFORM"].itemsize
    return by_channel((row[0], row["CH"], np.frombuffer(row["WAVEFORM"].ljust(size, b"\0"))) for row in waveforms)


def mistras_without_hits(path):
    """MistrasDTA stops at hit features that it does not know, so it gets a copy without the hit messages."""
    data, at = Path(path).read_bytes(), 0
    with tempfile.NamedTemporaryFile() as copy:
        while at < len(data):
            size = 11 if data[at + 2] == 8 else 2 + int.from_bytes(data[at : at + 2], "little")
            if data[at + 2] != 1:
                copy.write(data[at : at + size])
            at += size
        copy.flush()
        return mistras(copy.name)


def tdms(path):
    return [[channel[:]] for group in nptdms.TdmsFile.read(path).groups() for channel in group.channels() if len(channel)]


def wav(path):
    """Integers as a share of full scale."""
    _, frames = scipy.io.wavfile.read(path)
    half = np.float32(2.0 ** (8 * frames.itemsize - 1))
    volts = frames if frames.dtype.kind == "f" else frames / half - (frames.dtype.kind == "u")
    return [[channel] for channel in volts.reshape(len(volts), -1).T]


def arrays(variables):
    volts = np.asarray(variables["waveforms"]) * np.float32(np.asarray(variables["volts_per_count"]).item())
    return [[volts.ravel()] if min(volts.shape) in (1, volts.size) else list(volts)]


def text(path, skip=0, separator=",", columns=(0,)):
    table = pd.read_csv(path, skiprows=skip, sep=separator, header=None, usecols=columns)
    return [[table[column].to_numpy()] for column in columns]


def aewin(folder):
    def hit(path):
        channel, microseconds = re.search(r"_(\d+)_\d+_(\d+)$", path.stem).groups()
        with path.open() as file:
            skip = 12 if file.readline().startswith("SOURCE") else 0
        return int(microseconds), int(channel), np.loadtxt(path, skiprows=skip)

    return by_channel(hit(path) for path in Path(folder).iterdir())


def hdf5(path):
    with h5py.File(path) as file:
        return arrays(file)


READERS = {
    **{reader.__name__: reader for reader in (vallen, mistras, mistras_without_hits, tdms, wav, text, aewin, hdf5)},
    "npz": lambda path: arrays(np.load(path)),
    "mat": lambda path: arrays(scipy.io.loadmat(path)),
}


def save(channels, out):
    """Writes all volts to `out` as float64, and gives the length of each channel's records."""
    np.concatenate([np.asarray(volts, float) for records in channels for volts in records]).tofile(out)
    return [[len(volts) for volts in records] for records in channels]


def read(out, reader, path, settings):
    return save(READERS[reader](path, **settings), out)


def time_reading(reader, path, settings):
    return cpu_seconds(lambda: READERS[reader](path, **settings))


def write_variants(folder):
    """Files from other writers than Crackle's own. Each comes with its options, and with what was written to it."""
    return [
        {"path": str(path), "options": options, "expected": f"{folder}/{i}.f64", "lengths": save(channels, f"{folder}/{i}.f64")}
        for i, (path, options, channels) in enumerate(sample_files.variants(Path(folder)))
    ]


def write_for_timing(folder, samples):
    return list(sample_files.for_timing(Path(folder), samples))


def shipped_tdms():
    """The files of real instruments that npTDMS tests itself on."""
    return sorted(str(path) for path in (Path(nptdms.__file__).parent / "test" / "data").glob("*.tdms"))


serve(read, time_reading, write_variants, write_for_timing, shipped_tdms)
