#!/usr/bin/env python3
"""Measure the sensitivity of the burst search, with its defaults, on simulated recordings.

    snr       the share of bursts found, against their S/N
    shape     the share of the S/N recovered, against width and DM
    subbands  the S/N of narrow bursts through sub-bands, as a share of that of direct summation
    noise     the candidates in Gaussian noise, against the prediction

Bursts are Gaussian, at random times and DMs, and widened by the dispersion within a channel. Their injected S/N is that
of an ideal filter. Each recording is 2 GB at most, and is deleted afterwards.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
from injections import CHANNELS, SWEEP_PER_DM, TSAMP, Burst, device_of, search, simulate

WIDTHS = (1, 4, 16, 64, 256, 1024)
DMS = (20, 100, 300, 900)


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.program: str = options.skymill
        self.each: int = options.each
        self.spacing: float = options.spacing
        self.channels: int = options.channels
        self.folder = folder
        self.recording = folder / "sky.fil"
        self.random = np.random.default_rng(1)

    def inject(self, kinds: list[tuple[float, float, float]], *variants: list[str]) -> np.ndarray:
        """The S/N found, [variant, kind, repeat], of bursts of each DM, width and S/N; 0 where one is missed."""
        waiting = [kind for kind in kinds for _ in range(self.each)]
        order = list(self.random.permutation(len(waiting)))
        found = np.zeros((len(variants), len(waiting)))
        while order:
            placed: dict[int, Burst] = {}
            time = 1.0
            while order and time < 125:
                dm, width, snr = waiting[order[-1]]
                gap = self.spacing / 2 + 8 * width * TSAMP
                time += gap * self.random.uniform(1, 1.1)
                placed[order.pop()] = Burst(time, dm * self.random.uniform(0.9, 1.1), width, snr, "gaussian")
                time += gap
            samples = int((time + 1 + 1000 * SWEEP_PER_DM) / TSAMP)
            simulate(
                self.program,
                self.recording,
                samples,
                [*placed.values()],
                "--smearing",
                f"--seed={len(order)}",
                channels=self.channels,
            )
            for index, options in enumerate(variants):
                _, table = search(
                    self.program, self.recording, self.folder, "--set=bursts.max_events=2000000", *options
                )
                for place, burst in placed.items():
                    found[index, place] = burst.recovered(table)
        return found.reshape(len(variants), len(kinds), self.each)

    def snr(self) -> None:
        snrs = (6, 7, 8, 9, 10, 12, 20)
        kinds = [(dm, width, snr) for snr in snrs for dm in (100, 600) for width in (8, 64)]
        found = self.inject(list(kinds), [])[0].reshape(len(snrs), -1)
        print(f"found above 7, of {found.shape[1]} at each S/N (DM 100 and 600, widths of 8 and 64 samples)")
        print("  " + "  ".join(f"{snr}: {np.mean(row > 0):.2f}" for snr, row in zip(snrs, found, strict=True)))

    def grid(self, title: str, shares: np.ndarray) -> None:
        print(f"{title}; each the mean of {self.each}\n  samples" + "".join(f"  DM {dm:<4}" for dm in DMS))
        for width, row in zip(WIDTHS, shares.mean(axis=-1).reshape(-1, len(DMS)), strict=False):
            print(f"  {width:7}" + "".join(f"  {share:7.3f}" for share in row))

    def shape(self) -> None:
        found = self.inject([(dm, width, 25) for width in WIDTHS for dm in DMS], [])
        self.grid("the share of an S/N of 25 recovered", found[0] / 25)

    def subbands(self) -> None:
        found = self.inject([(dm, width, 25) for width in WIDTHS[:3] for dm in DMS], [], ["--set=series.method=direct"])
        self.grid("S/N through sub-bands over S/N by direct summation", found[0] / found[1])

    def noise(self) -> None:
        simulate(self.program, self.recording, 1 << 21, [], channels=self.channels)
        print("Gaussian noise: threshold, candidates, boxcars expected above it")
        for threshold in (5.5, 6, 6.5, 7):
            _, table = search(self.program, self.recording, self.folder, f"--set=threshold={threshold}")
            print(f"  {threshold:3}  {table['snr'].size:5}  {table['expected_from_noise']:.3g}")


def main() -> None:
    measures = {measure.__name__: measure for measure in (Bench.snr, Bench.shape, Bench.subbands, Bench.noise)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help="by default, all")
    parser.add_argument("--skymill", default=shutil.which("skymill") or "build/skymill")
    parser.add_argument("--each", type=int, default=10, help="bursts of each kind")
    parser.add_argument("--channels", type=int, default=CHANNELS, help="across the same band; 128 suit a CPU")
    parser.add_argument("--spacing", type=float, default=4, help="seconds; closer bursts raise each other's noise")
    options = parser.parse_args()
    if unknown := set(options.measures) - set(measures):
        parser.error(f"there is no measure {unknown.pop()}")
    with tempfile.TemporaryDirectory() as name:
        bench = Bench(options, Path(name))
        for measure in options.measures or measures:
            measures[measure](bench)
        print(device_of(bench.folder))


if __name__ == "__main__":
    main()
