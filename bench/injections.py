"""What bursts.py and recovery.py share: simulated bursts, a search, and the rows that match."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray
from runs import Run, skymill

Table = dict[str, NDArray[np.float64]]

CHANNELS, TSAMP, TOP, STEP = 1024, 64e-6, 1581.8046875, -0.390625
SWEEP_PER_DM = ((TOP + STEP * (CHANNELS - 1)) ** -2 - TOP**-2) / 2.41e-4


@dataclass(frozen=True)
class Burst:
    time: float  # Of its centre, in seconds.
    dm: float
    samples: float  # Its width.
    snr: float
    shape: str = "boxcar"

    def option(self) -> str:
        width = self.samples * TSAMP
        return f"--burst=time={self.time},dm={self.dm},width={width},snr={self.snr},shape={self.shape}"

    def rows(self, table: Table) -> NDArray[np.intp]:
        """Every row that this burst may have caused, strongest first."""
        smear = (self.dm - table["dm"]) * SWEEP_PER_DM
        slack = 2 * (table["width"] + self.samples * TSAMP)
        lag = table["time"] - self.time
        on_track = (lag >= np.minimum(smear, 0) - slack) & (lag <= np.maximum(smear, 0) + slack)
        return np.flatnonzero(on_track & (np.abs(smear) <= 50 * slack))

    def recovered(self, table: Table) -> float:
        rows = self.rows(table)
        return float(table["snr"][rows[0]]) if rows.size else 0.0


def simulate(
    program: str, path: Path, samples: int, bursts: list[Burst], *options: str, channels: int = CHANNELS
) -> None:
    """8 bits at 64 us, from 1582 MHz down to 1182 MHz."""
    step = STEP * (CHANNELS - 1) / (channels - 1)
    shape = f"--samples={samples} --tsamp={TSAMP} --channels={channels} --fch1={TOP} --foff={step} --bits=8 --force"
    skymill(program, "simulate", path, *shape.split(), *options, *(burst.option() for burst in bursts))


def search(program: str, recording: Path, folder: Path, *options: str, watch: bool = False) -> tuple[Run, Table]:
    """The table also holds the numeric attributes of /bursts, as arrays of no dimension."""
    run = skymill(program, "run", "bursts", recording, "-o", folder, "--force", *options, watch=watch)
    with h5py.File(folder / f"{recording.name}.bursts.h5") as result:
        group = result["bursts"]
        numbers = {name: value for name, value in group.attrs.items() if isinstance(value, np.number)}
        return run, {name: np.asarray(values, float) for name, values in {**numbers, **group}.items()}


def device_of(folder: Path) -> str:
    with h5py.File(next(folder.glob("*.bursts.h5"))) as result:
        return str(result.attrs["device"])
