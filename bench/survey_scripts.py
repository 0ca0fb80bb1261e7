"""The survey as one would script it with PyTorch or SciPy. Each function gives the seconds of its repeats."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import h5py
import numpy as np
import scipy.fft

LENGTH = 2048
WINDOW = 800


def timings(job: Callable[[], object], repeats: int) -> list[float]:
    """After one run to warm up."""
    marks = []
    for _ in range(repeats + 1):
        job()
        marks.append(time.perf_counter())
    return [float(gap) for gap in np.diff(marks)]


def order_statistics(windows: Any, sort: Callable[[Any], Any]) -> list[Any]:
    """Median, MAD, quartiles and extremes along the last axis."""

    def percentile(rising: Any, share: float) -> Any:
        position = share * (rising.shape[-1] - 1)
        low = rising[..., int(position)]
        return low + (rising[..., int(position) + 1] - low) * (position % 1)

    rising = sort(windows)
    median = percentile(rising, 0.5)
    mad = percentile(sort(abs(rising - median[..., None])), 0.5)
    return [median, mad, percentile(rising, 0.25), percentile(rising, 0.75), rising[..., 0] + 0, rising[..., -1] + 0]


def time_torch_metrics(count: int, window: int) -> list[float]:
    import torch

    windows = torch.randn(count, window, device="cuda")

    def job() -> None:
        order_statistics(windows, lambda values: values.sort().values)
        torch.cuda.synchronize()

    return timings(job, 5)


def time_torch_survey(dataset: h5py.Dataset) -> tuple[list[float], list[float]]:
    """The computation alone, and a whole file."""
    import torch

    pinned = torch.empty(dataset.shape, pin_memory=True)

    def upload() -> Any:
        dataset.read_direct(pinned.numpy())
        return pinned.to("cuda")

    def survey(samples: Any) -> list[Any]:
        lines = samples.movedim(0, -1).contiguous()
        segments = lines.unfold(-1, LENGTH, LENGTH // 2)
        power = torch.fft.rfft(segments - segments.mean(-1, keepdim=True)).abs().square().sum((1, 2))
        windows = lines.unfold(-1, WINDOW, WINDOW)
        outputs = [power, *power.topk(16), *torch.std_mean(windows, -1, correction=0)]
        outputs += order_statistics(windows, lambda values: values.sort().values)
        torch.cuda.synchronize()
        return outputs

    on_device = upload()
    return timings(lambda: survey(on_device), 5), timings(lambda: [out.cpu() for out in survey(upload())], 3)


def time_scipy_survey(dataset: h5py.Dataset) -> tuple[list[float], list[float]]:
    """The computation alone, and a whole file."""

    def survey_beam(beam: Any) -> list[Any]:
        lines = beam.T.copy()
        segments = np.lib.stride_tricks.sliding_window_view(lines, LENGTH, axis=-1)[:, :: LENGTH // 2]
        spectra = scipy.fft.rfft(segments - segments.mean(-1, keepdims=True))
        power = (spectra.real**2 + spectra.imag**2).sum((0, 1))
        windows = np.lib.stride_tricks.sliding_window_view(lines, WINDOW, axis=-1)[:, ::WINDOW]
        return [power, np.argsort(power)[-16:], windows.mean(-1), windows.std(-1), *order_statistics(windows, np.sort)]

    def survey(samples: Any) -> None:
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            list(threads.map(survey_beam, samples.swapaxes(0, 1)))

    in_memory = dataset[()]
    return timings(lambda: survey(in_memory), 2), timings(lambda: survey(dataset[()]), 2)
