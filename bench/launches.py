#!/usr/bin/env python3
"""Find the longest single command on the device, which is what a desktop's watchdog limits.

Pointings of four real surveys are simulated (2 to 5 GB each), and `bursts` and `search` run on each with --trace.
A call of a library counts as one command, although it may launch several kernels.
"""

import argparse
import json
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from runs import skymill


@dataclass
class Pointing:
    seconds: float
    channels: int
    tsamp: str
    fch1: float
    foff: float
    bits: int
    dm_max: int


POINTINGS = {
    "fast": Pointing(60, 4096, "49.152us", 1499.939, -0.1220703125, 8, 3000),
    "chime": Pointing(300, 16384, "0.98304ms", 800.1831, -0.0244140625, 8, 3000),
    "lofar": Pointing(900, 2592, "491.52us", 151.07, -0.012207031, 8, 550),
    "htru": Pointing(536.87, 1024, "64us", 1581.8046875, -0.390625, 2, 1000),
}


def simulate(program: str, folder: Path, name: str) -> Path:
    sky, path = POINTINGS[name], folder / f"{name}.fil"
    band = [f"--{key}={getattr(sky, key)}" for key in ("channels", "tsamp", "fch1", "foff", "bits")]
    signals = ["--pulsar=period=89ms,dm=30,snr=60", f"--burst=time={sky.seconds / 3:.0f},dm=60,snr=20"]
    if not path.exists():
        skymill(program, "simulate", path, f"--duration={sky.seconds}s", *band, "--smearing", *signals)
    return path


def longest_commands(program: str, pipeline: str, recording: Path) -> list[tuple[float, str]]:
    """The longest of each name, in milliseconds, from the longest down."""
    trace = recording.with_suffix(".json")
    setting = f"--set=dm_max={POINTINGS[recording.stem].dm_max}"
    skymill(program, "run", pipeline, recording, setting, "-o", recording.parent, "--force", "--trace", trace)
    longest: dict[str, float] = {}
    for event in json.loads(trace.read_text())["traceEvents"]:
        if event.get("cat") == "compute":
            longest[event["name"]] = max(longest.get(event["name"], 0), event["dur"] / 1000)
    return sorted(((time, name) for name, time in longest.items()), reverse=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pointings", nargs="*", metavar="POINTING", help=f"by default, all: {', '.join(POINTINGS)}")
    parser.add_argument("--skymill", default=shutil.which("skymill") or "build/skymill")
    parser.add_argument("--folder", type=Path, help="keep the recordings here, and use those that are here already")
    options = parser.parse_args()
    if unknown := set(options.pointings) - set(POINTINGS):
        parser.error(f"there is no pointing {unknown.pop()}")

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        folder = options.folder or Path(scratch)
        recordings = list(
            pool.map(lambda name: simulate(options.skymill, folder, name), options.pointings or POINTINGS)
        )
        for recording in recordings:
            for pipeline in "bursts", "search":
                longest = longest_commands(options.skymill, pipeline, recording)[:4]
                commands = ", ".join(f"{name} {time:.1f} ms" for time, name in longest)
                print(f"{recording.stem:6} {pipeline:7} {commands}", flush=True)


if __name__ == "__main__":
    main()
