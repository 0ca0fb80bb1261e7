#!/usr/bin/env python3
"""Time the pulsar search from DM 0 to 1000, and measure the memory of stacking.

    whole     `pulsars` and `search` on one recording, start-up included
    batch     `search` on many recordings in one process, as a multiple of real time
    memory    `pulsars` within --memory, which must give the same candidates
    ffa       fast folding of a series of 2^23 samples at 64 us, for periods of 1 to 30 s
    folds     500 folds of a Parkes pointing (537 s, 2 bits), with its second reading and cleaning
    stacking  the peak memory of `skymill stack` on 10 days and on 1000

The recording is 134 s of 1024 channels at 64 us (2.1 GB), with a pulsar of 89.3713 ms at DM 68, which every run must
put first. It is simulated unless --recording names one like it.
"""

import argparse
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray
from runs import skymill, spread

PERIOD, DM, SKY_SECONDS = 0.0893713, 68.0, (1 << 21) * 64e-6
RANGE = "--set=dm_max=1000"
FAST_FOLDING = """stages:
  - {use: normalize}
  - {use: dedisperse, dms: [0]}
  - {use: ffa, period_min: 1, period_max: 30}
outputs: [ffa]
"""
# The search only has to give the candidates, so it has few trials, and a threshold that noise passes.
SOURCES = """stages:
  - {use: normalize}
  - {id: clean, use: flag}
  - {use: dedisperse, tolerance: 6, edge: pad}
  - {use: fft, length: all, resize: pad}
  - {use: whiten}
  - {use: harmonics, threshold: -9}
  - {use: ffa, from: dedisperse, threshold: -6}
  - {use: sift, from: [harmonics, ffa]}
  - {use: fold, from: [sift, clean], top: 500}
"""


def recording(options: argparse.Namespace, folder: Path) -> Path:
    path = folder / "sky.fil"
    if options.recording and not path.exists():
        path.symlink_to(Path(options.recording).resolve())
    if not path.exists():
        shape = f"--samples={1 << 21} --tsamp=64us --channels=1024 --fch1=1581.8046875 --foff=-0.390625 --bits=8"
        signals = [f"--pulsar=period={PERIOD},dm={DM},snr=30,width=2.048ms,shape=boxcar"]
        signals += [f"--burst=time={10 * i + 5},dm={50 + 80 * i},snr={(10, 14, 30)[i % 3]}" for i in range(12)]
        skymill(options.skymill, "simulate", path, *shape.split(), *signals)
    return path


def candidates(result: Path) -> dict[str, list[float]]:
    with h5py.File(result) as file:
        table = {name: file["pulsars"][name][:].tolist() for name in ("period", "dm", "sigma", "fold_snr")}
    if not table["period"] or abs(table["period"][0] - PERIOD) > 1e-6 or abs(table["dm"][0] - DM) > 1:
        raise SystemExit(f"{result.name}: the pulsar is not first: {table}")
    return table


def describe(table: dict[str, list[float]]) -> str:
    first = {name: column[0] for name, column in table.items()}
    return (
        f"{len(table['period'])} candidates, the first at {first['period'] * 1e3:.5f} ms and DM {first['dm']:.2f}, "
        f"{first['sigma']:.1f} sigma, folded S/N {first['fold_snr']:.1f}"
    )


def whole(options: argparse.Namespace, folder: Path) -> None:
    for pipeline in ("pulsars", "search"):
        words = ("run", pipeline, recording(options, folder), "-o", folder, "--force", RANGE)
        first, *warm = (skymill(options.skymill, *words).seconds for _ in range(1 + options.repeats))
        print(f"{pipeline}: {spread(warm)} s for the whole process; the first run took {first:.2f} s")
        print(f"{pipeline}: {describe(candidates(folder / f'sky.fil.{pipeline}.h5'))}")


def batch(options: argparse.Namespace, folder: Path) -> None:
    links = [folder / f"{i}.fil" for i in range(options.files)]
    for link in links:
        link.symlink_to(recording(options, folder))
    ones, alls = (
        [
            skymill(options.skymill, "run", "search", *files, "-o", folder, "--force", RANGE).seconds
            for _ in range(options.repeats)
        ]
        for files in (links[:1], links)
    )
    for link in links:
        candidates(folder / f"{link.name}.search.h5")
    further = [(len(links) - 1) * SKY_SECONDS / (seconds - min(ones)) for seconds in alls]
    print(f"batch: {spread([len(links) * SKY_SECONDS / s for s in alls], 0)} times real time over {len(links)} files")
    print(f"batch: {spread(further, 0)} times real time for each file after the first")


def memory(options: argparse.Namespace, folder: Path) -> None:
    words = ("run", "pulsars", recording(options, folder), "-o", folder, "--force")
    skymill(options.skymill, *words)
    ample = candidates(folder / "sky.fil.pulsars.h5")
    run = skymill(options.skymill, *words, "--memory", options.memory)
    tight = candidates(folder / "sky.fil.pulsars.h5")
    if any(len(tight[n]) != len(ample[n]) or not np.allclose(tight[n], ample[n], 1e-4, 0, True) for n in ample):
        raise SystemExit(f"the candidates differ:\n{ample}\n{tight}")
    print(f"memory: {run.seconds:.2f} s within {options.memory}; the same {describe(tight)}")


def timed(options: argparse.Namespace, folder: Path, pipeline: str, path: Path) -> list[float]:
    (folder / "own.yaml").write_text(pipeline)
    words = ("run", folder / "own.yaml", path, "-o", folder, "--force")
    return [skymill(options.skymill, *words).seconds for _ in range(1 + options.repeats)][1:]


def ffa(options: argparse.Namespace, folder: Path) -> None:
    """The series are the beams of one file. The time to read and normalise them is measured apart, and subtracted."""
    series, path = 128, folder / "series.h5"
    shape = f"--samples={1 << 23} --tsamp=64us --channels=1 --beams={series} --bits=8"
    skymill(options.skymill, "simulate", path, *shape.split(), "--pulsar=period=7.7,snr=20,width=40ms")
    reading = "stages: [{use: normalize}, {use: dedisperse, dms: [0]}, {use: aggregate, over: [time]}]"
    without = min(timed(options, folder, reading, path))
    each = [(seconds - without) / series * 1e3 for seconds in timed(options, folder, FAST_FOLDING, path)]
    print(f"ffa: {spread(each)} ms for each series")


def folds(options: argparse.Namespace, folder: Path) -> None:
    path = folder / "htru.fil"
    shape = f"--samples={1 << 23} --tsamp=64us --channels=1024 --fch1=1581.8046875 --foff=-0.390625 --bits=2"
    skymill(options.skymill, "simulate", path, *shape.split(), "--smearing", f"--pulsar=period={PERIOD},dm={DM},snr=30")
    without = min(timed(options, folder, SOURCES + "outputs: [sift]", path))
    seconds = [each - without for each in timed(options, folder, SOURCES + "outputs: [fold, fold.folds]", path)]
    with h5py.File(folder / "htru.fil.own.h5") as file:
        print(f"folds: {spread(seconds)} s for {file['fold'].attrs['folded']} folds")


def stacking(options: argparse.Namespace, folder: Path) -> None:
    """Each day is one real result of `daily`, with its spectra drawn afresh and its date moved on."""
    shape = "--samples=16384 --tsamp=12.4928ms --channels=32 --fch1=109.0390625 --foff=0.078125"
    skymill(options.skymill, "simulate", folder / "day.h5", "--beams", options.beams, *shape.split())
    skymill(options.skymill, "run", "daily", folder / "day.h5", "-o", folder)
    days = [folder / f"{day}.daily.h5" for day in range(options.days)]
    with h5py.File(folder / "day.daily.h5") as file:
        size = file["spectrum/data"].shape

    def draw(number: int) -> NDArray[np.float32]:
        return np.asarray(np.random.default_rng(number).standard_gamma(32, size, np.float32) / 32, np.float32)

    with ThreadPoolExecutor() as pool:
        for first in range(0, len(days), 50):
            numbers = range(first, min(first + 50, len(days)))
            for number, spectra in zip(numbers, pool.map(draw, numbers), strict=True):
                shutil.copyfile(folder / "day.daily.h5", days[number])
                with h5py.File(days[number], "r+") as file:
                    file["spectrum/data"][...] = spectra
                    file["spectrum"].attrs["start_mjd"] += number
    for count in (10, len(days)):
        run = skymill(options.skymill, "stack", *days[:count], "-o", folder / "stack.h5", "--force", watch=True)
        with h5py.File(folder / "stack.h5") as file:
            used, found = file.attrs["days_used"], len(file["pulsars/period"])
        print(f"stacking: {used} days in {run.seconds:.2f} s and {run.peak_bytes / 1e6:.1f} MB; {found} candidates")


def main() -> None:
    cases = {case.__name__: case for case in (whole, batch, memory, ffa, folds, stacking)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="+", choices=list(cases))
    parser.add_argument("--skymill", default="skymill", help="the program")
    parser.add_argument("--recording", help="a .fil to search")
    parser.add_argument("--folder", help="where the recordings and results go for the while")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--files", type=int, default=8, help="in the batch")
    parser.add_argument("--memory", default="1G", help="the small budget on the device")
    parser.add_argument("--days", type=int, default=1000, help="in the large stack, at 66 kB for each beam")
    parser.add_argument("--beams", type=int, default=48, help="in each day")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        for case in options.cases:
            cases[case](options, Path(folder))


if __name__ == "__main__":
    main()
