#!/usr/bin/env python3
"""Time `skymill report` on many results, and the start of `skymill info`.

Each kind of result is made once, from a simulated recording, and copied with other strengths:

    survey   an hour of 48 beams and 32 channels at 10 Hz: 18 MB
    bursts   12 bursts with their cut-outs, in 256 channels
    pulsars  3 pulsars with their folds, in 256 channels

The copies of a survey are hard links, so the results are read from the page cache, as they are just after a run.
"""

import argparse
import os
import shutil
import statistics
import tempfile
from pathlib import Path

import h5py
import numpy as np
from runs import skymill

BAND = "--channels=256 --foff=-1 --tsamp=1ms --samples=32768"
RECORDINGS = {
    "survey": "--beams=48 --channels=32 --fch1=111.5 --foff=-0.078 --tsamp=0.1 --samples=36000 "
    "--pulsar=period=0.7145,snr=80,beam=17",
    "bursts": BAND + "".join(f" --burst=time={2 + 2 * i},dm={50 + 70 * i},snr={12 + 3 * i}" for i in range(12)),
    "pulsars": BAND + "".join(f" --pulsar=period={p}ms,dm={dm},snr=40" for p, dm in ((37, 40), (89.3, 68), (713, 300))),
}
STRENGTHS = {"bursts": ["bursts/snr"], "pulsars": ["pulsars/sigma", "folds/sigma"]}


def make_results(program: str, kind: str, count: int, folder: Path) -> Path:
    recording = folder / "recording.h5"
    skymill(program, "simulate", recording, "--bits=8", "--force", *RECORDINGS[kind].split())
    skymill(program, "run", kind, recording, "-o", folder)
    original = folder / f"recording.{kind}.h5"
    results = folder / kind
    results.mkdir()
    for index, factor in enumerate(np.random.default_rng(1).uniform(0.6, 1.4, count)):
        copy = results / f"{index}.{kind}.h5"
        if kind not in STRENGTHS:
            os.link(original, copy)
            continue
        with h5py.File(shutil.copy(original, copy), "r+") as result:
            for column in STRENGTHS[kind]:
                result[column][...] *= factor
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", nargs="*", default=list(RECORDINGS), help="survey, bursts or pulsars (default: each)")
    parser.add_argument("--skymill", default="skymill")
    parser.add_argument("--results", type=int, default=1000)
    options = parser.parse_args()

    print(f"{len(os.sched_getaffinity(0))} cores")
    for kind in options.kinds:
        with tempfile.TemporaryDirectory() as name:
            page = Path(name) / "report.html"
            results = make_results(options.skymill, kind, options.results, Path(name))
            run = skymill(options.skymill, "report", results, "-o", page, watch=True)
            html = page.read_bytes()
            print(
                f"{kind}, {options.results} results: {run.seconds:.1f} s, {len(html) / 1e6:.1f} MB, "
                f"{html.count(b'<figure')} figures, {run.peak_bytes / 1e6:.0f} MB of memory"
            )
    sample = Path(__file__).resolve().parents[1] / "data" / "sample.h5"
    starts = [skymill(options.skymill, "info", sample).seconds for _ in range(21)]
    print(f"skymill info: {statistics.median(starts) * 1e3:.0f} ms, the median of {len(starts)}")


if __name__ == "__main__":
    main()
