"""What bursts.py and recovery.py share: simulated bursts, a search, and the rows that match."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray
from runs import Run, skymill

Table = dict[str, NDArray[np.float64]]

CHANNELS, TSAMP, TOP, STEP = 1024, 64e-6, 1581.8046875, -0.390625
BOTTOM = TOP + STEP * (CHANNELS - 1)


def delay(frequency: float) -> float:
    """After the highest channel, in seconds for one unit of DM."""
    return (frequency**-2 - TOP**-2) / 2.41e-4


@dataclass(frozen=True)
class Burst:
    time: float  # Of its centre, in seconds.
    dm: float
    samples: float  # Its width.
    snr: float
    shape: str = "boxcar"
    low: float = BOTTOM
    high: float = TOP
    index: float = 0  # Of its spectrum.

    def option(self) -> str:
        pulse = f"time={self.time},dm={self.dm},width={self.samples * TSAMP},snr={self.snr},shape={self.shape}"
        band = "" if (self.low, self.high) == (BOTTOM, TOP) else f",low={self.low},high={self.high}"
        return f"--burst={pulse},index={self.index}{band}"

    def rows(self, table: Table) -> NDArray[np.intp]:
        """The rows whose sweep follows its own through its band, strongest first."""
        slack = 2 * (table["width"] + self.samples * TSAMP)
        lags = [table["time"] - self.time + (table["dm"] - self.dm) * delay(edge) for edge in (self.low, self.high)]
        follows = (np.abs(lags[0] + lags[1]) <= 2 * slack) & (np.abs(lags[0] - lags[1]) <= 4 * slack)
        # Interference that lasts for seconds lies across many bursts. Smearing adds up to 20 ms at 128 channels.
        return np.flatnonzero(follows & (table["width"] < 4 * self.samples * TSAMP + 0.02))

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
        columns = {name: values for name, values in group.items() if values.dtype.kind in "fiu"}
        return run, {name: np.asarray(values, float) for name, values in {**numbers, **columns}.items()}


def device_of(folder: Path) -> str:
    with h5py.File(next(folder.glob("*.bursts.h5"))) as result:
        return str(result.attrs["device"])
