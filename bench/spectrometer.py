#!/usr/bin/env python3
"""Time the spectrometer on two real designs, both with int16 samples and 2^24-point transforms.

    A      8 inputs at 80 MS/s, 50 % overlap, from the page cache
    B      16 inputs at 118 MS/s, 25 % overlap, 4M bins kept, from the page cache
    pipe   A through a pipe, as fast as it will go

Every result is checked: each input's tone must land in its bin, with the power that Parseval's sum demands.
With the default --integrate, B needs 41 GB of disk and as much free memory.
"""

import argparse
import fcntl
import os
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

LENGTH = 1 << 24
Samples = NDArray[np.int16]


@dataclass(frozen=True)
class Design:
    inputs: int
    rate: float
    step: int
    bins: int

    def tone(self, beam: int) -> int:
        return 1_000_003 + 150_001 * beam


DESIGNS = {"A": Design(8, 80e6, LENGTH // 2, LENGTH // 2 + 1), "B": Design(16, 118e6, LENGTH * 3 // 4, 1 << 22)}


@dataclass
class Run:
    seconds: float
    summary: str
    host_bytes: list[int]
    device_bytes: list[int]


def one_period(design: Design) -> Samples:
    """Noise and a tone for each input. The recording repeats this, so every window holds the same power."""
    wave = (100 * np.cos(2 * np.pi / LENGTH * np.arange(LENGTH, dtype=np.float32))).astype(np.int16)
    samples = np.empty((LENGTH, design.inputs), np.int16)
    piece = 1 << 16

    def fill(first: int) -> None:
        phases = np.outer(np.arange(first, first + piece), [design.tone(beam) for beam in range(design.inputs)])
        noise = np.random.default_rng(first).integers(-1000, 1001, phases.shape, np.int16)
        samples[first : first + piece] = wave[phases & (LENGTH - 1)] + noise

    with ThreadPoolExecutor() as pool:
        list(pool.map(fill, range(0, LENGTH, piece)))
    return samples


def write_recording(path: Path, period: Samples, rows: int) -> None:
    def write(first: int) -> None:
        with path.open("r+b") as file:
            file.seek(first * period[0].nbytes)
            file.write(period[: rows - first].data)

    path.touch()
    with ThreadPoolExecutor() as pool:
        list(pool.map(write, range(0, rows, LENGTH)))


def check(result: Path, design: Design, period: Samples, integrate: int) -> str:
    with h5py.File(result) as file:
        dumps, spectra = len(file["spectrum/data"]), file["spectrum/data"][-1, :, 0]
    if spectra.shape != (design.inputs, design.bins):
        raise SystemExit(f"wrong shape: {spectra.shape}")
    if list(spectra.argmax(axis=1)) != [design.tone(beam) for beam in range(design.inputs)]:
        raise SystemExit(f"the tones are in the wrong bins: {spectra.argmax(axis=1)}")
    last = period[:, -1].astype(np.float64)
    if design.bins > LENGTH // 2:
        total = 2 * spectra[-1].sum(dtype=np.float64) - spectra[-1, 0] - spectra[-1, -1]
        error = abs(total / (integrate * LENGTH * (last @ last)) - 1)
    else:
        expected = integrate * np.abs(np.fft.rfft(last)[: design.bins]) ** 2
        error = abs(spectra[-1].sum(dtype=np.float64) / expected.sum() - 1)
    if error > 1e-5:
        raise SystemExit(f"the total power is wrong by {error:.1e}")
    return f"{dumps} dumps; tones in their bins; total power right to {error:.0e}"


def device_bytes() -> int:
    """All memory in use on the first NVIDIA card, the driver's own too; 0 for any other device."""
    if shutil.which("nvidia-smi") is None:
        return 0
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return int(subprocess.run(query, capture_output=True, text=True, check=True).stdout.split()[0]) << 20


def host_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def measure(command: list[str], watch: bool = False, feed: Callable[[int], None] | None = None) -> Run:
    """Runs `command`. With `watch` its memory is sampled, which may slow it a little."""
    run = Run(0, "", [], [])
    idle = device_bytes() if watch else 0
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log) as process:
            assert process.stdin is not None
            pipe = process.stdin

            def write() -> None:
                with pipe:
                    if feed:
                        feed(pipe.fileno())

            writer = threading.Thread(target=write)
            writer.start()
            while watch and process.poll() is None:
                run.host_bytes.append(host_bytes(process.pid))
                run.device_bytes.append(device_bytes() - idle)
                time.sleep(1 if feed else 0.05)
            writer.join()
        run.seconds = time.perf_counter() - start
        log.seek(0)
        run.summary = log.read()
    if process.returncode != 0:
        raise SystemExit(run.summary)
    return run


def command_for(design: Design, recording: str, folder: Path, options: argparse.Namespace) -> list[str]:
    settings = {
        "input.format": "raw",
        "input.type": "int16",
        "input.beams": design.inputs,
        "input.sample_rate": design.rate,
        "length": LENGTH,
        "step": design.step,
        "integrate": options.integrate,
        "bins": "all" if design.bins > LENGTH // 2 else f"{{from: 0, to: {design.bins}}}",
    }
    command = [options.skymill, "run", "spectrometer", recording, "-o", str(folder), "--force"]
    return [*command, *(f"--set={key}={value}" for key, value in settings.items())]


def from_file(name: str, folder: Path, options: argparse.Namespace) -> None:
    design, recording = DESIGNS[name], folder / "voltages"
    period = one_period(design)
    rows = LENGTH + (options.integrate * options.dumps - 1) * design.step
    write_recording(recording, period, rows)
    command = command_for(design, str(recording), folder, options)
    first = measure(command + (["--profile"] if options.profile else []), watch=True)
    seconds = [measure(command).seconds for _ in range(options.repeats)]
    sky, median = rows / design.rate, statistics.median(seconds)
    print(first.summary.strip())
    print(f"{name}: {sky:.1f} s of sky ({recording.stat().st_size / 1e9:.1f} GB) in {median:.2f} s, start-up included")
    print(f"{name}: {sky / median:.1f} times real time ({sky / max(seconds):.1f} to {sky / min(seconds):.1f})")
    print(f"{name}: at most {max(first.device_bytes) / 1e9:.2f} GB on the device")
    print(f"{name}: {check(folder / 'voltages.spectrometer.h5', design, period, options.integrate)}\n", flush=True)


@dataclass
class Digitiser:
    """Writes `period` over and over for `seconds`, with plain writes of the size that cat makes."""

    period: Samples
    seconds: float
    periods: int = 0

    def __call__(self, pipe: int) -> None:
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, max(fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ), 1 << 20))
        end = time.perf_counter() + self.seconds
        while time.perf_counter() < end:
            rest = self.period.data.cast("B")
            while rest:
                rest = rest[os.write(pipe, rest[: 128 << 10]) :]
            self.periods += 1


def through_pipe(folder: Path, options: argparse.Namespace) -> None:
    design = DESIGNS["A"]
    period = one_period(design)
    feed = Digitiser(period, 1)
    bare = measure(["dd", "bs=1M", "of=/dev/null"], feed=feed)
    print(f"pipe: into dd, this writer makes {feed.periods * LENGTH / design.rate / bare.seconds:.2f} times real time")
    feed = Digitiser(period, options.seconds)
    command = command_for(design, "-", folder, options) + (["--profile"] if options.profile else [])
    run = measure(command, watch=True, feed=feed)
    sky = feed.periods * LENGTH / design.rate
    print(run.summary.strip())
    print(f"pipe: {sky:.1f} s of sky in {run.seconds:.1f} s: {sky / run.seconds:.2f} times real time")
    for where, sizes in (("host", run.host_bytes), ("device", run.device_bytes)):
        sixths = [max(part, default=0) / 1e9 for part in np.array_split(sizes, 6)]
        print(f"pipe: {where} memory in each sixth of the run: {' '.join(f'{size:.3f}' for size in sixths)} GB")
    print(f"pipe: {check(folder / 'stdin.spectrometer.h5', design, period, options.integrate)}\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="+", choices=["A", "B", "pipe"])
    parser.add_argument("--skymill", default="skymill", help="the program")
    parser.add_argument("--folder", help="where the recordings and results go for the while")
    parser.add_argument("--integrate", type=int, default=100, help="spectra in a dump")
    parser.add_argument("--dumps", type=int, default=1, help="the length of a recording")
    parser.add_argument("--seconds", type=float, default=60, help="how long the pipe runs")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--profile", action="store_true", help="show the time of each stage")
    options = parser.parse_args()
    for case in options.cases:
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            if case == "pipe":
                through_pipe(Path(folder), options)
            else:
                from_file(case, Path(folder), options)


if __name__ == "__main__":
    main()
