"""Simulated signals, written by each format's usual Python library."""

import io
import struct

import h5py
import hdf5storage
import nptdms
import numpy as np
import pandas as pd
import scipy.io
import soundfile
import vallenae

RATE = {"sampleRateHz": 1e6}
LAYOUT = {"sample_rate_hz": 1e6, "volts_per_count": 1e-4}


def counts(*shape, peak=3000):
    """Coloured noise, which compresses about as well as a real signal."""
    noise = np.random.default_rng(shape).normal(size=np.prod(shape) + 3)
    return (np.convolve(noise, [1, 2, 2, 1], "valid") * peak / 16).astype("<i2").reshape(shape)


def write_vallen(path, records, data_format, encode=None):
    with vallenae.io.TraDatabase(str(path), mode="rwc") as database:
        sql = database.connection()
        sql.execute("INSERT INTO tr_params (ID, SetupID, Chan, ADC_µV, TR_mV) VALUES (1, 1, 1, 1, 0.001)")
        for i, record in enumerate(records):
            row = (10_000_000 * i, i + 1, len(record), data_format, encode(record, i) if encode else record.tobytes())
            sql.execute(
                "INSERT INTO tr_data (Time, TRAI, Samples, DataFormat, Data, Status, ParamID, Chan, Pretrigger, Thr, SampleRate)"
                " VALUES (?, ?, ?, ?, ?, 32768, 1, 1, 0, 100, 2000000)",
                row,
            )
        sql.commit()


def flac(record, i):
    buffer = io.BytesIO()
    soundfile.write(buffer, record, [1, 44100, 11025][i % 3], format="FLAC", compression_level=(i % 9) / 8)
    return buffer.getvalue()


def write_tdms(path, channels, segment, properties=None):
    with nptdms.TdmsWriter(path) as writer:
        for at in range(0, channels.shape[1], segment):
            first = {"wf_increment": 1e-6, **(properties or {})} if at == 0 else {}
            writer.write_segment(
                [nptdms.ChannelObject("AE", f"ai{i}", channel[at : at + segment], first) for i, channel in enumerate(channels)]
            )


def write_dta(path, records):
    def message(body):
        return struct.pack("<H", len(body)) + body

    board = bytes([173, 42, 100, 0, 2]) + struct.pack("<HHBHHHHHhHH", 1, 17, 1, records.shape[1] // 1024, 0, 2000, 0, 0, -256, 10, 40)
    parts = [b"\x29\0\0\0PCI2\r\n\0", b"\x63Thu May 27 10:53:54 2021\n\0", b"\x2a\0\0\0" + message(b"\x17\1\0") + message(board)]
    parts += [b"\xad\1" + (4000 * i).to_bytes(6, "little") + b"\1\0" + record.tobytes() for i, record in enumerate(records)]
    path.write_bytes(b"".join(map(message, parts)))


def variants(folder):
    """Yields each file with the options that it needs, and the volts of each of its channels by record."""
    hits, long = counts(20, 512), counts(3, 150_001)
    records, apart = [list(hits * 1e-4)], [[channel] for channel in long]
    ragged = [hits[i, : 100 + i] * 1.0 for i in range(5)]
    cells = np.array(ragged + [None], object)[:-1]

    square = np.tile(np.array([32767, -32768], "<i2"), 3000)
    white = np.random.default_rng(1).integers(-32768, 32768, 5000).astype("<i2")
    sine = (30000 * np.sin(np.arange(70_000) / 3) + counts(70_000, peak=30)).astype("<i2")
    kinds = [square, white, sine, np.full(4097, -7, "<i2"), counts(9000) * 8, counts(5), counts(300_000, peak=20)]
    streams = [kind for kind in kinds for _ in range(9)]
    write_vallen(path := folder / "every-flac-level.tradb", streams, 2, flac)
    yield path, {}, [[stream * 1e-6 for stream in streams]]

    for dtype in ["<i2", ">i4", "<i8", "<f2", ">f8"]:
        for order in "CF":
            waveforms = np.array(hits // 4, dtype, order=order)
            np.savez_compressed(path := folder / f"{dtype[1:]}-{order}.npz", waveforms=waveforms, **LAYOUT)
            yield path, {}, [list(waveforms.astype(float) * 1e-4)]
    for name, array, options, expected in [
        ("vector", long[0], {}, apart[:1]),
        ("records", hits, {}, [list(hits)]),
        ("records-by-column", hits.T.copy(), {"axes": "samples,records"}, [list(hits)]),
        ("frames", long.T.copy(), {}, apart),
        ("frames-fortran", long.T, {}, apart),
        ("channels", long, {"axes": "channels,samples"}, apart),
    ]:
        np.save(path := folder / f"{name}.npy", array)
        yield path, {**RATE, **options}, expected

    writers = {
        "v6": lambda path, variables: scipy.io.savemat(path, variables),
        "v7": lambda path, variables: scipy.io.savemat(path, variables, do_compression=True),
        "v7.3": lambda path, variables: hdf5storage.savemat(str(path), variables, store_python_metadata=False),
    }
    labels = np.array(["a", "bc"] * 10, object)
    for version, write in writers.items():
        for name, variables, options, expected in [
            ("layout", {"waveforms": hits, "label": labels, "time_s": np.arange(20.0), **LAYOUT}, {}, records),
            ("row", {"waveforms": long[0], **LAYOUT}, {}, [[long[0] * 1e-4]]),
            ("daq", {"data": long.T * 1.0, "time": np.arange(150_001) / 1e6}, {}, apart),
            ("nested", {"a": {"b": {"x": long[1], "y": long[2]}, "Fs": 1e6}, "z": 1j}, {"variables": ["a.b.y"]}, apart[2:]),
            ("cells", {"hits": cells, "note": "text"}, RATE, [ragged]),
        ]:
            write(path := folder / f"{name}-{version}.mat", variables)
            yield path, options, expected
    structs = np.array([(hit, i + 0.5) for i, hit in enumerate(ragged)], [("wave", object), ("time_s", object)])
    writers["v7"](path := folder / "structs.mat", {"hits": structs})
    yield path, RATE, [ragged]

    for name, settings in {
        "plain": {},
        "big-endian": {"dtype": ">f8"},
        "int64": {"dtype": "i8"},
        "gzip": {"chunks": (7, 100), "compression": "gzip", "shuffle": True, "fletcher32": True},
    }.items():
        with h5py.File(path := folder / f"{name}.h5", "w", libver="latest") as file:
            file.create_dataset("test/1/waveforms", data=hits, **settings).attrs["volts_per_count"] = 1e-4
            file["test/1/label"] = list(labels)
            file.attrs["sample_rate_hz"] = 1e6
        yield path, {}, records
    with h5py.File(path := folder / "channels.h5", "w") as file:
        file.create_dataset("a", data=long, chunks=(2, 9999), compression="gzip")
        file["b"] = long.T
        file.create_dataset("c", (5,), h5py.vlen_dtype(float))[:] = cells
    yield path, {**RATE, "variables": ["a"], "axes": "channels,samples"}, apart
    yield path, {**RATE, "variables": ["/b"]}, apart
    yield path, {**RATE, "variables": ["c"]}, [ragged]

    scale = "NI_Scale[0]_"
    for name, channels, segment, properties in [
        ("tiny-segments", long[:, :3000], 7, {}),
        ("double", long * 1e-4, 70_000, {}),
        ("linear", long, 10**6, {f"{scale}Scale_Type": "Linear", f"{scale}Linear_Slope": 2.0, f"{scale}Linear_Y_Intercept": 0.5}),
        ("polynomial", long, 999, {f"{scale}Scale_Type": "Polynomial", **{f"{scale}Polynomial_Coefficients[{i}]": 0.01**i for i in range(4)}}),
        ("table", long, 999, {
            f"{scale}Scale_Type": "Table",
            **{f"{scale}Table_{side}_Values_Size": 3 for side in ("Pre_Scaled", "Scaled")},
            **{f"{scale}Table_Pre_Scaled_Values[{i}]": value for i, value in enumerate([-1.0, 0.0, 5.0])},
            **{f"{scale}Table_Scaled_Values[{i}]": value for i, value in enumerate([-900.0, 0.0, 800.0])},
        }),
    ]:
        write_tdms(path := folder / f"{name}.tdms", channels, segment, properties)
        yield path, {}, [[channel[:]] for channel in nptdms.TdmsFile.read(path)["AE"].channels()]

    for container, subtype in [("WAV", "ALAW"), ("WAV", "ULAW"), ("WAVEX", "PCM_24"), ("RF64", "FLOAT")]:
        soundfile.write(path := folder / f"{subtype}.wav", long.T / 4000, 10**6, subtype, format=container)
        yield path, {}, [[channel] for channel in soundfile.read(path)[0].T]

    table = pd.DataFrame({"Time (s)": np.arange(150_001) / 1.28e6, "A": long[0] * 1e-4, "B": long[1] * 1e-4})
    for name, settings in {
        "pandas": {},
        "german": {"sep": ";", "decimal": ",", "encoding": "utf-8-sig", "index": False},
        "unicode": {"sep": "\t", "encoding": "utf-16", "index": False, "lineterminator": "\r\n"},
        "five-digits": {"float_format": "%.4e", "index": False, "header": False, "sep": " "},
    }.items():
        table.to_csv(path := folder / f"{name}.csv", **settings)
        yield path, {}, [[channel * 1e-4] for channel in long[:2]]


def for_timing(folder, samples):
    """Yields a title, the peer's name, its reader, the file, the reader's settings and the number of samples."""
    hits, frames = counts(samples // 4096, 4096, peak=300), counts(2, samples // 2, peak=300)
    write_vallen(path := folder / "flac.tradb", hits, 2, lambda record, _: flac(record, 4))
    yield "Vallen, FLAC", "vallenae", "vallen", str(path), {}, hits.size
    write_vallen(path := folder / "plain.tradb", hits, 0)
    yield "Vallen, plain", "vallenae", "vallen", str(path), {}, hits.size
    write_dta(path := folder / "hits.DTA", hits)
    yield "Mistras", "MistrasDTA", "mistras", str(path), {}, hits.size
    linear = {"NI_Scale[0]_Scale_Type": "Linear", "NI_Scale[0]_Linear_Slope": 3e-4, "NI_Scale[0]_Linear_Y_Intercept": 0.0}
    for segment in (100_000, 1000):
        write_tdms(path := folder / f"{segment}.tdms", frames, segment, linear)
        yield f"TDMS, segments of {segment:,}", "npTDMS", "tdms", str(path), {}, frames.size
    soundfile.write(path := folder / "two.wav", frames.T, 10**6, "PCM_16")
    yield "WAV, two channels", "SciPy", "wav", str(path), {}, frames.size
    np.savez_compressed(path := folder / "hits.npz", waveforms=hits, **LAYOUT)
    yield ".npz, compressed", "NumPy", "npz", str(path), {}, hits.size
    scipy.io.savemat(path := folder / "hits.mat", {"waveforms": hits, **LAYOUT}, do_compression=True)
    yield "MATLAB 7", "SciPy", "mat", str(path), {}, hits.size
    with h5py.File(path := folder / "hits.h5", "w") as file:
        file.update({"waveforms": hits, **LAYOUT})
    yield "HDF5", "h5py", "hdf5", str(path), {}, hits.size
    rows = samples // 16
    np.savetxt(path := folder / "scope.csv", np.c_[np.arange(rows) / 1e6, frames[0, :rows] * 3e-4], "%.8f", ",", header="Time,A")
    yield "CSV, time and volts", "pandas", "text", str(path), {"skip": 1, "columns": [0, 1]}, rows
    (path := folder / "aewin").mkdir()
    for i, hit in enumerate(some := hits[: len(hits) // 16]):
        np.savetxt(path / f"test_1_{i + 1}_{100_000 + 5000 * i}.txt", hit * 3e-4, "%.8f")
    yield "AEwin text", "NumPy", "aewin", str(path), {}, some.size
