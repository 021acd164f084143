"""A made-up seismic section, and the attributes by which an interpreter tells signal from noise."""

from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter, map_coordinates, uniform_filter1d

from svmlab.core.arrays import Floats
from svmlab.core.errors import UserError
from svmlab.data.dataset import Data, Rows, Task
from svmlab.registry import register
from svmlab_plugins.datasets.generated import Generated

SAMPLES, TRACES = 140, 120
N_REFLECTORS, N_STEEP_EVENTS, N_BURSTS = 9, 4, 5
# The dips that are tried, in samples per trace, and the window in which each is judged.
DIPS = np.linspace(-3, 3, 41)
WINDOW_SAMPLES, WINDOW_TRACES = 7, 7


@dataclass(frozen=True, eq=False)
class Section:
    """Images with time running down, and a column for each trace."""

    signal: Floats
    noise: Floats

    @property
    def recorded(self) -> Floats:
        return self.signal + self.noise

    @cached_property
    def pixels(self) -> Rows:
        """A row for each pixel. It is signal where that has more energy than the noise has."""
        semblances = np.array([_semblance(self.recorded, dip) for dip in DIPS])
        attributes = {
            "dip": DIPS[semblances.argmax(axis=0)],
            "coherency": semblances.max(axis=0),
            "amplitude": np.sqrt(_energy(self.recorded)),
        }
        labels = np.where(_energy(self.signal) > _energy(self.noise), "signal", "noise")
        table = pd.DataFrame({name: image.ravel() for name, image in attributes.items()})
        return Rows.of(table, labels.ravel())


@register("synthetic_seismic")
@final
@dataclass(frozen=True)
class SyntheticSeismic(Generated):
    """Dip, coherency and amplitude at pixels of a synthetic seismic section: signal or noise?

    Neighbouring pixels are alike, so the test rows come from a second section.
    """

    rows: int = 1500
    noise: float = 0.2

    def check(self) -> None:
        super().check()
        if self.rows > SAMPLES * TRACES:
            raise UserError(f"dataset.rows must be at most {SAMPLES * TRACES:,}, not {self.rows}.")

    def section(self, seed: int, held_out: bool) -> Section:
        random = np.random.default_rng([seed, held_out])
        return Section(_reflections(random), _noise(random, self.noise))

    def load(self, seed: int) -> Data:
        chosen = np.sort(np.random.default_rng(seed).permutation(SAMPLES * TRACES)[: self.rows])
        train, test = (self.section(seed, held).pixels.take(chosen) for held in (False, True))
        note = "the data is synthetic, and the test rows come from a second generated section"
        return Data(train, test, task=Task.CLASSIFICATION, notes=(note,))


def _event(arrivals: Floats, period: float) -> Floats:
    """A Ricker wavelet on each trace, at its arrival time."""
    phase = (np.pi * (np.arange(SAMPLES)[:, None] - arrivals) / period) ** 2
    return (1 - 2 * phase) * np.exp(-phase)


def _reflections(random: np.random.Generator) -> Floats:
    """Gently folded layers, which bend more with depth."""
    fold = np.sin(np.linspace(0, random.uniform(4, 7), TRACES) + random.uniform(0, 2 * np.pi))
    depths = np.linspace(10, SAMPLES - 14, N_REFLECTORS) + random.uniform(-3, 3, N_REFLECTORS)
    strengths = random.uniform(0.7, 1.2, N_REFLECTORS) * random.choice([-1, 1], N_REFLECTORS)
    layers = np.array([_event(depth + (3 + depth / 20) * fold, 8) for depth in depths])
    return np.tensordot(strengths, layers, 1)


def _noise(random: np.random.Generator, level: float) -> Floats:
    """Steep events that dip both ways, strong incoherent bursts, and a hiss everywhere."""
    noise = random.normal(0, level, (SAMPLES, TRACES))
    for index in range(N_STEEP_EVENTS):
        dip = (-1) ** index * random.uniform(1.2, 2.6)
        arrivals = SAMPLES / 2 + dip * (np.arange(TRACES) - random.uniform(0.1, 0.9) * TRACES)
        noise += random.uniform(1.2, 2) * _event(arrivals, 12)
    times, traces = np.ogrid[:SAMPLES, :TRACES]
    for time, trace in random.uniform(0.1, 0.9, (N_BURSTS, 2)) * [SAMPLES, TRACES]:
        patch = np.exp(-(((times - time) / 12) ** 2) - ((traces - trace) / 6) ** 2)
        noise += 2 * patch * random.normal(size=noise.shape)
    return noise


def _energy(image: Floats) -> Floats:
    return gaussian_filter(image**2, (2, 1.5))


def _semblance(image: Floats, dip: float) -> Floats:
    """The share of a window's energy that survives stacking its traces along this dip."""
    times, traces = np.indices(image.shape)
    offsets = (np.arange(WINDOW_TRACES) - WINDOW_TRACES // 2)[:, None, None]
    aligned = map_coordinates(image, [times + dip * offsets, traces + offsets], order=1)
    stacked, total = (
        uniform_filter1d(energy, WINDOW_SAMPLES, axis=0)
        for energy in (aligned.mean(axis=0) ** 2, (aligned**2).mean(axis=0))
    )
    return stacked / np.maximum(total, 1e-12)
