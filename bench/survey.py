#!/usr/bin/env python3
"""Time the survey of one hour of 48 beams by 32 channels (1.77 GB), beside the same job as a Python script.

    speed    kernels and whole files in a batch, and how much of the kernels' time the bus is busy too
    memory   the host's peak memory and the time within --memory 512M, at one and at ten times the length
    metrics  median, MAD and quartiles of 1 GiB in windows of 128, 800 and 4096
    startup  a run on the sample beyond opening the device, and the commands that need no device

The script uses PyTorch on a CUDA GPU, or with --cpu NumPy and SciPy on all cores. The recording is simulated unless
--recording names one.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from runs import skymill
from survey_scripts import time_scipy_survey, time_torch_metrics, time_torch_survey

SAMPLES = 288_000
SAMPLE = Path(__file__).parent.parent / "data" / "sample.h5"
Event = dict[str, Any]


def milliseconds(values: list[float]) -> str:
    return f"{1e3 * statistics.median(values):.1f} ms ({1e3 * min(values):.1f} to {1e3 * max(values):.1f})"


def simulate(program: str, path: Path, samples: int) -> None:
    shape = f"--samples={samples} --tsamp=0.0124928 --beams=48 --channels=32 --fch1=109.04 --foff=0.078125 --bits=32"
    skymill(program, "simulate", path, *shape.split(), "--pulsar=period=0.7145197,beam=17,snr=200")


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.recording: Path = (options.recording or folder / "survey.h5").absolute()
        if not options.recording:
            simulate(options.skymill, self.recording, SAMPLES)
        self.copies = [folder / f"copy{i}.h5" for i in range(options.files)]
        for copy in self.copies:
            copy.symlink_to(self.recording)

    def run(self, *words: object, watch: bool = False) -> tuple[float, int]:
        device = "cpu" if self.options.cpu else "gpu"
        run = skymill(
            self.options.skymill, "run", *words, "-o", self.folder, "--force", "--device", device, watch=watch
        )
        return run.seconds, run.peak_bytes

    def trace(self, *words: object) -> dict[str, list[Event]]:
        """The events of each category, in order."""
        self.run(*words, "--trace", self.folder / "trace.json")
        lanes: dict[str, list[Event]] = {}
        events = [e for e in json.loads((self.folder / "trace.json").read_text())["traceEvents"] if e["ph"] == "X"]
        for event in sorted(events, key=lambda e: e["ts"]):
            lanes.setdefault(event["cat"], []).append(event)
        return lanes

    def speed(self) -> None:
        self.run("survey", self.recording)
        traces = [self.trace("survey", *self.copies) for _ in range(self.options.repeats)]
        kernels = [sum(e["dur"] for e in lanes["compute"]) / 1e6 / len(self.copies) for lanes in traces]
        ends = [[(e["ts"] + e["dur"]) / 1e6 for e in lanes["close"]] for lanes in traces]
        files = [(max(own) - min(own)) / (len(own) - 1) for own in ends]
        with h5py.File(self.folder / "copy0.survey.h5") as result:
            print(f"{result.attrs['device']}, {os.cpu_count()} cores")
            print(
                "  beam 17's peaks, in harmonics of 1.3995 Hz:",
                np.round(result["peaks/coordinate"][17, 0, :6] / 1.3995, 2),
            )
        with h5py.File(self.recording) as file:
            computing, whole = (time_scipy_survey if self.options.cpu else time_torch_survey)(file["data"])
        for name, own, script in ("kernels", kernels, computing), ("each further file", files, whole):
            ratio = statistics.median(script) / statistics.median(own)
            print(f"  {name}: {milliseconds(own)}; the script {milliseconds(script)}; {ratio:.1f} times as fast")
        print(f"  an upload is under way during {100 * overlap(traces[0]):.0f} % of the kernels' time")

    def memory(self) -> None:
        longer = self.folder / "longer.h5"
        simulate(self.options.skymill, longer, 10 * SAMPLES)
        self.run("survey", self.recording, "--memory", "512M")
        print(
            f"with --memory 512M (a run on the sample peaks at {self.run('survey', SAMPLE, watch=True)[1] >> 20} MiB)"
        )
        for path in self.recording, longer:
            peak = self.run("survey", path, "--memory", "512M", watch=True)[1]
            times = [self.trace("survey", path, "--memory", "512M")["run"][0]["dur"] / 1e6 for _ in range(3)]
            print(f"  {path.stat().st_size / 1e9:5.1f} GB: {milliseconds(times)}, {peak >> 20} MiB on the host")
        longer.unlink()

    def metrics(self) -> None:
        rows = (1 << 28) // (48 * 32)
        for window in 128, 800, 4096:
            pipeline = self.folder / "order.yaml"
            pipeline.write_text(
                f"stages: [{{use: select, time: {{to: {rows}}}}}, "
                f"{{use: metrics, window: {window}, metrics: [median, mad, p25, p75]}}]"
            )
            events = self.trace(pipeline, *self.copies[:3])["compute"]
            own = sum(e["dur"] for e in events if e["args"].get("stage") == "metrics") / 3e6
            script = statistics.median(time_torch_metrics(rows // window * 48 * 32, window))
            print(
                f"metrics of {window}: {1e3 * own:.2f} ms; PyTorch {1e3 * script:.1f} ms; {script / own:.1f} times as fast"
            )

    def startup(self) -> None:
        def seconds(*words: object) -> list[float]:
            return [skymill(self.options.skymill, *words).seconds for _ in range(5)]

        self.run("survey", SAMPLE)
        print(
            "the survey of the sample, whole process:", milliseconds([self.run("survey", SAMPLE)[0] for _ in range(5)])
        )
        print("a process that only opens the context:", milliseconds([context_seconds() for _ in range(5)]))
        for words in ("check", "survey", self.recording), ("info", self.recording), ("stages",):
            print(f"{words[0]}: {milliseconds(seconds(*words))}")


def overlap(lanes: dict[str, list[Event]]) -> float:
    """The share of the kernels' time during which an upload is running."""
    starts = np.array([e["ts"] for e in lanes["upload"]])
    ends = starts + [e["dur"] for e in lanes["upload"]]
    both = sum(
        np.clip(np.minimum(ends, e["ts"] + e["dur"]) - np.maximum(starts, e["ts"]), 0, None).sum()
        for e in lanes["compute"]
    )
    return float(both / sum(e["dur"] for e in lanes["compute"]))


def context_seconds() -> float:
    """How much longer a process takes if it opens a context on a GPU."""
    script = (
        "cl = c.CDLL('libOpenCL.so.1'); platforms = (c.c_void_p * 8)(); d = c.c_void_p(); s = c.c_int(1); "
        "cl.clGetPlatformIDs(8, platforms, None); "
        "any(cl.clGetDeviceIDs(c.c_void_p(p), c.c_ulong(4), 1, c.byref(d), None) == 0 for p in platforms if p); "
        "cl.clCreateContext(None, 1, c.byref(d), None, None, c.byref(s)); assert s.value == 0"
    )
    idle, opening = (skymill(sys.executable, "-c", f"import ctypes as c; {rest}").seconds for rest in ("", script))
    return opening - idle


def main() -> None:
    parts: dict[str, Callable[[Bench], None]] = {
        "memory": Bench.memory,
        "startup": Bench.startup,
        "speed": Bench.speed,
        "metrics": Bench.metrics,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--skymill", default="skymill")
    parser.add_argument("--recording", type=Path)
    parser.add_argument("--cpu", action="store_true")
    parser.add_argument("--files", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        for name, part in parts.items():
            if name in options.only:
                part(bench)


if __name__ == "__main__":
    main()
