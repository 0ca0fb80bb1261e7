#!/usr/bin/env python3
"""How fast bitshuffled filterbank HDF5 is read from the page cache, beside the same samples stored plainly.

The recording is made here with NumPy and the system's liblz4, so no HDF5 plugin is needed. What is timed is the whole
of `skymill info --stats`, which decodes and adds up every sample; its sum is checked.
"""

import argparse
import ctypes
import json
import os
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

BITSHUFFLE_FILTER = 32008
BLOCK_SAMPLES = 2048
DISTINCT_CHUNKS = 4
# Two chunk shapes that Breakthrough Listen uses, each with the channels of its recording.
LAYOUTS = {(1, 1, 1 << 20): 1 << 22, (2048, 1, 512): 512}


def bitshuffled(chunk: NDArray[np.float32]) -> bytes:
    lz4 = ctypes.CDLL("liblz4.so.1")
    bits = np.unpackbits(chunk.view(np.uint8).reshape(-1, BLOCK_SAMPLES, 4), axis=2, bitorder="little")
    room = ctypes.create_string_buffer(8 * BLOCK_SAMPLES)
    stored = [struct.pack(">QI", chunk.nbytes, 4 * BLOCK_SAMPLES)]
    for planes in np.packbits(bits.transpose(0, 2, 1), axis=2, bitorder="little"):
        size = lz4.LZ4_compress_default(planes.tobytes(), room, planes.nbytes, len(room))
        stored.append(struct.pack(">I", size) + room.raw[:size])
    return b"".join(stored)


def write_recording(path: Path, chunk_shape: tuple[int, int, int], size: float, compressed: bool) -> float:
    """Returns the sum of the samples."""
    rng = np.random.default_rng(1)
    chunks = [rng.gamma(100, 5000, chunk_shape).astype(np.float32) for _ in range(DISTINCT_CHUNKS)]
    sums = [float(chunk.sum(dtype=np.float64)) for chunk in chunks]
    stored = [bitshuffled(chunk) for chunk in chunks] if compressed else []
    rows, _, width = chunk_shape
    channels = LAYOUTS[chunk_shape]
    shape = (max(int(size / 4 / channels / rows), 1) * rows, 1, channels)
    filters = {
        "chunks": chunk_shape,
        "compression": BITSHUFFLE_FILTER,
        "compression_opts": (0, 3, 4, 0, 2),
        "allow_unknown_filter": True,
    }
    total = 0.0
    with h5py.File(path, "w") as file:
        file.attrs["CLASS"] = "FILTERBANK"
        data = file.create_dataset("data", shape, np.float32, **(filters if compressed else {}))
        data.attrs.update(tsamp=0.001, fch1=1500.0, foff=-1e-5)
        corners = ((row, channel) for row in range(0, shape[0], rows) for channel in range(0, channels, width))
        for index, (row, channel) in enumerate(corners):
            which = index % DISTINCT_CHUNKS
            if compressed:
                data.id.write_direct_chunk((row, 0, channel), stored[which])
            else:
                data[row : row + rows, :, channel : channel + width] = chunks[which]
            total += sums[which]
    return total


def best_rate(program: str, path: Path, total: float) -> float:
    """In decoded bytes a second."""
    rates = []
    for _ in range(3):
        start = time.perf_counter()
        output = subprocess.run([program, "info", path, "--stats", "--json"], check=True, capture_output=True).stdout
        seconds = time.perf_counter() - start
        stats = json.loads(output)["stats"]
        if abs(stats["sum"] / total - 1) > 1e-9:
            raise SystemExit(f"the samples add up to {stats['sum']}, not {total}")
        rates.append(4 * float(stats["count"]) / seconds)
    return max(rates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skymill", default="skymill", help="the program")
    parser.add_argument("--gigabytes", type=float, default=2, help="of decoded samples")
    arguments = parser.parse_args()
    print(f"{len(os.sched_getaffinity(0))} cores")
    cases = [(shape, True) for shape in LAYOUTS] + [((2048, 1, 512), False)]
    for chunk_shape, compressed in cases:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "recording.h5"
            total = write_recording(path, chunk_shape, arguments.gigabytes * 1e9, compressed)
            label = f"bitshuffle + LZ4, chunks {chunk_shape}" if compressed else "contiguous"
            rate = best_rate(arguments.skymill, path, total)
            print(f"{label}: {rate / 1e9:.1f} GB/s from a file of {path.stat().st_size / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
