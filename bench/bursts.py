#!/usr/bin/env python3
"""Time the burst search from DM 0 to 1000, with cleaning and cut-outs.

    whole   one recording, start-up included, and the S/N recovered of each of its 12 bursts
    batch   many recordings in one process, as a multiple of real time; also with the whole band only
    crowded the same with the dirt of a real site and a bright pulsar
    memory  within --memory, which must give the same candidates
    length  the peak memory of the host, on a tenth of the recording and on all of it

The recording is 134 s of 1024 channels at 64 us (2.1 GB). It is simulated unless --recording names one with the same
bursts.
"""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

import numpy as np
from injections import TSAMP, Burst, Table, device_of, search, simulate
from runs import skymill, spread

SAMPLES = 1 << 21
RANGE = "--set=dm_max=1000"
BURSTS = [
    Burst((int(SAMPLES * (i + 0.5) / 13) + (2 << i % 6)) * TSAMP, 50 + 80 * i, 4 << i % 6, (10, 14, 30)[i % 3])
    for i in range(12)
]


def print_bursts(table: Table) -> None:
    print("     DM  width  injected  found  rows")
    for burst in BURSTS:
        found = f"{burst.recovered(table):5.1f}  {burst.rows(table).size:4}"
        print(f"  {burst.dm:5.0f}  {burst.samples:5.0f}  {burst.snr:8.0f}  {found}")
    share = statistics.mean(burst.recovered(table) / burst.snr for burst in BURSTS)
    others = table["snr"].size - sum(burst.rows(table).size for burst in BURSTS)
    print(f"  a mean of {share:.3f} of the injected S/N; {others} other rows; {table['searched_trials']:.0f} trials")


def whole(options: argparse.Namespace, recording: Path, folder: Path) -> None:
    runs = [search(options.skymill, recording, folder, RANGE) for _ in range(options.repeats)]
    print(f"whole process: {spread([run.seconds for run, _ in runs], 2)} s")
    print_bursts(runs[0][1])


def time_batch(options: argparse.Namespace, title: str, recording: Path, folder: Path, *settings: str) -> None:
    """A run of one file is subtracted, which takes out the start-up."""
    links = [folder / f"{recording.stem}{i}.fil" for i in range(options.files)]
    for link in links:
        if not link.exists():
            link.symlink_to(recording)

    def seconds(files: list[Path]) -> float:
        return skymill(options.skymill, "run", "bursts", *files, "-o", folder, "--force", RANGE, *settings).seconds

    each = [(seconds(links) - seconds(links[:1])) / (len(links) - 1) for _ in range(options.repeats)]
    speeds = [SAMPLES * TSAMP / own for own in each]
    print(f"{title}: {spread(each, 3)} s for each further file, {spread(speeds, 0)} times real time")


def batch(options: argparse.Namespace, recording: Path, folder: Path) -> None:
    time_batch(options, "batch", recording, folder)
    time_batch(options, "the whole band only", recording, folder, "--set=narrowest_band=1")


def crowded(options: argparse.Namespace, _: Path, folder: Path) -> None:
    recording = folder / "crowded.fil"
    pulsar = "--pulsar=period=0.71452,dm=26.8,width=6ms,snr=1600,variation=0.7"
    simulate(options.skymill, recording, SAMPLES, BURSTS, "--dirty", pulsar)
    time_batch(options, "dirty, with a bright pulsar", recording, folder)


def memory(options: argparse.Namespace, recording: Path, folder: Path) -> None:
    _, ample = search(options.skymill, recording, folder, RANGE)
    run, tight = search(options.skymill, recording, folder, RANGE, "--memory", options.memory)
    same_places = all(np.array_equal(ample[name], tight[name]) for name in ("dm", "sample", "width"))
    if not same_places or not np.allclose(ample["snr"], tight["snr"], rtol=1e-4):
        raise SystemExit(f"--memory {options.memory} changes the candidates")
    print(f"--memory {options.memory}: {run.seconds:.2f} s, the same {tight['snr'].size} candidates")


def length(options: argparse.Namespace, recording: Path, folder: Path) -> None:
    tenth = folder / "tenth.fil"
    with recording.open("rb") as source, tenth.open("wb") as target:
        for _ in range(recording.stat().st_size // 10 >> 20):
            target.write(source.read(1 << 20))
    for path in (tenth, recording):
        run, table = search(options.skymill, path, folder, RANGE, watch=True)
        print(f"{table['searched_time_to']:.0f} s of sky: {run.seconds:.2f} s, {run.peak_bytes >> 20} MiB on the host")


def main() -> None:
    measures = {measure.__name__: measure for measure in (whole, batch, crowded, memory, length)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help="by default, all")
    parser.add_argument("--skymill", default=shutil.which("skymill") or "build/skymill")
    parser.add_argument("--recording", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--files", type=int, default=11, help="in a batch")
    parser.add_argument("--memory", default="1G")
    options = parser.parse_args()
    if unknown := set(options.measures) - set(measures):
        parser.error(f"there is no measure {unknown.pop()}")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        recording = options.recording.resolve() if options.recording else folder / "sky.fil"
        if not options.recording:
            simulate(options.skymill, recording, SAMPLES, BURSTS)
        # This also warms the kernel cache and the page cache.
        search(options.skymill, recording, folder, RANGE)
        print(device_of(folder))
        for measure in options.measures or measures:
            measures[measure](options, recording, folder)


if __name__ == "__main__":
    main()
