#!/usr/bin/env python3
"""Time whole processes on the pointings of four surveys. Each has a pulsar and a burst, which every run must find.

    whole     `bursts` and `search` of each pointing
    small     `search` of htru with the budgets of an ordinary machine, and with half of each
    long      the same budgets on ten times the length
    crowded   htru with dirt, a bright pulsar and many bursts, beside the clean one
    trials    16 DMs of htru at 50 m/s^2: the kernels of one acceleration trial, and the search alone
    channels  `bursts` on 256 spectra of ever more channels
    launches  the longest single command on the device, which is what a desktop's watchdog limits
    stopping  how long SIGTERM takes, at several moments of a search

The recordings are simulated into --folder, which needs 40 GB, and are kept there for later runs.
"""

import argparse
import json
import re
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from runs import skymill, spread

PERIOD = 0.0893713
SMALL = ("--memory=6G", "--host-memory=12G")
ACCELERATED = f"""stages:
  - {{use: normalize}}
  - {{use: dedisperse, dms: {[i / 5 for i in range(16)]}, edge: pad}}
  - {{use: accelerate, acceleration_max: 50}}
  - {{use: fft, length: all, resize: pad}}
  - {{use: whiten}}
  - {{use: harmonics}}
"""


@dataclass
class Pointing:
    seconds: float
    shape: str
    dm_max: int


POINTINGS = {
    "fast": Pointing(60, "--channels=4096 --tsamp=49.152us --fch1=1499.939 --foff=-0.1220703125 --bits=8", 3000),
    "chime": Pointing(300, "--channels=16384 --tsamp=0.98304ms --fch1=800.1831 --foff=-0.0244140625 --bits=8", 3000),
    "lofar": Pointing(900, "--channels=2592 --tsamp=491.52us --fch1=151.07 --foff=-0.012207031 --bits=8", 550),
    "htru": Pointing(536.870912, "--channels=1024 --tsamp=64us --fch1=1581.8046875 --foff=-0.390625 --bits=2", 1000),
}


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.program: str = options.skymill
        self.folder: Path = options.folder
        self.repeats: int = options.repeats
        self.names: list[str] = options.pointings

    def recording(self, name: str, length: int = 1, crowd: str = "") -> Path:
        path = self.folder / f"{name}-{length}{'-crowded' if crowd else ''}.fil"
        seconds = POINTINGS[name].seconds * length
        pulsar = f"--pulsar=period={PERIOD},dm=68,snr=30,width=4ms,shape=boxcar"
        signals = f"{pulsar} --burst=time={seconds / 3},dm=200,snr=20,width=20ms"
        if not path.exists():
            words = f"--duration={seconds}s --smearing {POINTINGS[name].shape} {signals} {crowd}"
            skymill(self.program, "simulate", path, *words.split())
        return path

    def words(self, pipeline: str, path: Path) -> list[str]:
        dm_max = POINTINGS[path.name.split("-")[0]].dm_max
        return ["run", pipeline, str(path), "-o", str(self.folder / "results"), "--force", f"--set=dm_max={dm_max}"]

    def time(self, pipeline: str, path: Path, *flags: str) -> list[float]:
        """Prints the times after one run that compiles, and returns the significances of the pulsars."""
        memory = skymill(self.program, *self.words(pipeline, path), *flags, watch=True).peak_bytes
        times = [skymill(self.program, *self.words(pipeline, path), *flags).seconds for _ in range(self.repeats)]
        with h5py.File(next((self.folder / "results").glob(f"{path.stem}.*{pipeline}.h5"))) as result:
            has_burst = np.any(
                (np.abs(result["bursts/dm"][...] - 200) < 10) & (result["bursts/interference"][...] == 0)
            )
            periods, sigmas = (result.get(f"pulsars/{name}", [PERIOD])[:] for name in ("period", "sigma"))
        if not has_burst or not np.any(np.isclose(periods, PERIOD, rtol=1e-3)):
            raise SystemExit(f"{pipeline} lost a signal in {path}")
        print(
            f"{pipeline} {path.stem} {' '.join(flags)}: {spread(times)} s, {memory / 2**30:.1f} GiB on the host",
            flush=True,
        )
        return list(sigmas)

    def commands(self, *words: object) -> list[dict[str, Any]]:
        """What a run did on the compute queue, from its trace."""
        trace = self.folder / "trace.json"
        skymill(self.program, *words, "--trace", trace)
        return [event for event in json.loads(trace.read_text())["traceEvents"] if event.get("cat") == "compute"]

    def whole(self) -> None:
        for name in self.names:
            for pipeline in ("bursts", "search"):
                self.time(pipeline, self.recording(name))

    def small(self) -> None:
        budgets = [(), SMALL, ("--memory=3G", SMALL[1]), (SMALL[0], "--host-memory=6G")]
        found = [self.time("search", self.recording("htru"), *flags) for flags in budgets]
        if not all(len(each) == len(found[0]) and np.allclose(each, found[0], rtol=1e-3) for each in found):
            raise SystemExit(f"the candidates differ with the budget: {found}")

    def long(self) -> None:
        self.time("search", self.recording("htru", 10), *SMALL)

    def crowded(self) -> None:
        bursts = " ".join(
            f"--burst=time={5 + 5 * i + i * i % 31 / 10},dm={50 + 9 * i},snr={10 + i},width=2ms" for i in range(100)
        )
        for crowd in ("", f"--dirty --pulsar=period=0.7145,dm=26.8,snr=1000,width=8ms,shape=boxcar {bursts}"):
            self.time("search", self.recording("htru", crowd=crowd))

    def trials(self) -> None:
        pipeline = self.folder / "accelerated.yaml"
        pipeline.write_text(ACCELERATED)
        plan = subprocess.check_output([self.program, "check", pipeline, self.recording("htru")], text=True)
        count = int(re.findall(r"'harmonics': (\d+) series", plan)[0])
        each, spans = [], []
        for _ in range(1 + self.repeats):
            events = self.commands("run", pipeline, self.recording("htru"), "-o", self.folder / "results", "--force")
            own = [event for event in events if event["args"]["stage"] in ("whiten", "harmonics")]
            each.append(sum(e["dur"] for e in own) / count / 1e3)
            spans.append((max(e["ts"] + e["dur"] for e in own) - min(e["ts"] for e in own)) / 1e6)
        print(f"{count} trials: {spread(each[1:], 3)} ms of kernels each; {spread(spans[1:], 3)} s from first to last")

    def channels(self) -> None:
        for channels in (1 << 16, 1 << 18, 1 << 20):
            path = self.folder / "channels.fil"
            shape = f"--samples=256 --tsamp=10ms --channels={channels} --fch1=1500 --foff={-300 / channels} --bits=8"
            skymill(self.program, "simulate", path, "--force", *shape.split())
            words = ("run", "bursts", path, "-o", self.folder / "results", "--force")
            memory = skymill(self.program, *words, watch=True).peak_bytes
            times = [skymill(self.program, *words).seconds for _ in range(self.repeats)]
            print(f"{channels} channels: {spread(times)} s, {memory / 2**30:.1f} GiB on the host", flush=True)

    def launches(self) -> None:
        """A call of a library counts as one command, although it may launch several kernels."""
        for name in self.names:
            for pipeline in ("bursts", "search"):
                longest = max(self.commands(*self.words(pipeline, self.recording(name))), key=lambda e: e["dur"])
                print(f"{pipeline} {name}: {longest['name']} takes {longest['dur'] / 1e3:.1f} ms", flush=True)

    def stopping(self) -> None:
        waits = []
        for moment in (0.3, 0.8, 1.5, 2.2, 3.0):
            words = [self.program, *self.words("search", self.recording("htru")), *SMALL]
            with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
                time.sleep(moment)
                process.send_signal(signal.SIGTERM)
                start = time.perf_counter()
                process.wait()
                waits.append(time.perf_counter() - start)
        print(f"SIGTERM ends a search in {spread(waits)} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "cases", nargs="+", choices=["whole", "small", "long", "crowded", "trials", "channels", "launches", "stopping"]
    )
    parser.add_argument("--skymill", default="skymill", help="the program")
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument(
        "--pointings", nargs="+", choices=list(POINTINGS), default=list(POINTINGS), help="for `whole` and `launches`"
    )
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for case in options.cases:
        getattr(Bench(options), case)()


if __name__ == "__main__":
    main()
