"""The second denoiser: split into modes, drop the noisy ones, threshold the mixed ones, add up the rest.

With its centres cached, VMD is a bank of fixed filters: mode k is the spectrum times (1 / B_k) / (1 + sum of
all 1 / B), where B = alpha (f - centre)^2. Thresholds are not cached: they follow the median of each level
of the signal at hand. A band that held only noise at tuning is dropped until the next tuning.
"""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Literal

import numpy as np
import pywt
from scipy import fft

from pipelines.arrays import Floats
from pipelines.denoise.thresholds import RULES, adaptive, wavelet_denoise
from pipelines.denoise.vmd import dct_frequency, vmd_gains
from pipelines.errors import InputError

Role = Literal["useful", "mixed", "noisy"]  # kept as it is, thresholded, dropped
ROLES: tuple[Role, ...] = ("useful", "mixed", "noisy")

BAND_BINS = 1024


@dataclass(frozen=True, slots=True)
class Vmd:
    """Cached parameters. With the centres known, VMD is a bank of fixed filters and nothing iterates.

    The default keeps the middle of the spectrum, until a sensor is tuned. Thresholds are not cached: they
    follow the noise in the signal at hand, so its scale does not matter.
    """

    method: ClassVar[str] = "vmd"

    alpha: float = 50.0
    centres: tuple[float, ...] = (0.0, 0.125, 0.25, 0.375)
    roles: tuple[Role, ...] = ("noisy", "useful", "useful", "useful")
    softness: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)  # Eq. 9's b; read only for mixed modes
    weights: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)  # in the sum; all 1 in the paper
    wavelet: str = "sym8"
    level: int = 4
    rule: str = "minimaxi"

    def __post_init__(self) -> None:
        for name in ("centres", "roles", "softness", "weights"):  # JSON gives lists back
            object.__setattr__(self, name, tuple(getattr(self, name)))
        if not 0 < len(self.centres) == len(self.roles) == len(self.softness) == len(self.weights):
            raise InputError("VMD needs a centre, a role, a softness and a weight for each mode")
        for names, known in (
            (self.roles, ROLES),
            ([self.rule], RULES),
            ([self.wavelet], pywt.wavelist(kind="discrete")),
        ):
            if unknown := [name for name in names if name not in known]:
                raise InputError(f"unknown VMD setting {unknown[0]!r}: expected one of {', '.join(known)}")

    def __call__(self, signal: Floats) -> Floats:
        """Denoise along the last axis. The mean is removed."""
        spectrum, gains = self._split(signal)
        gains *= np.array(self.weights, gains.dtype)[:, None]
        useful = gains[[role == "useful" for role in self.roles]].sum(axis=0)
        clean = np.asarray(fft.idct(spectrum * useful, overwrite_x=True))
        for k, role in enumerate(self.roles):
            if role == "mixed":
                clean += self.shrink(np.asarray(fft.idct(spectrum * gains[k], overwrite_x=True)), k)
        return clean

    def modes(self, signal: Floats) -> Floats:
        """Return every mode unweighted, shape (modes, ..., samples)."""
        spectrum, gains = self._split(signal)
        return np.stack([np.asarray(fft.idct(spectrum * gain, overwrite_x=True)) for gain in gains])

    def shrink(self, mode: Floats, index: int) -> Floats:
        """Threshold the mode of that index as a mixed one."""
        function = partial(adaptive, softness=self.softness[index])
        return wavelet_denoise(mode, function, wavelet=self.wavelet, level=self.level, rule=self.rule)

    @property
    def band(self) -> tuple[float, float]:
        """From the lowest to the highest half-power point of the modes that are kept."""
        frequency = np.linspace(0, 0.5, BAND_BINS + 1)
        gains = vmd_gains(frequency, alpha=self.alpha, centres=self.centres)
        kept = np.where([role == "noisy" for role in self.roles], 0, self.weights) @ gains
        inside = frequency[kept >= kept.max() / np.sqrt(2)]
        return float(inside[0]), float(inside[-1])

    def _split(self, signal: Floats) -> tuple[Floats, Floats]:
        spectrum = np.asarray(fft.dct(signal))
        spectrum[..., 0] = 0
        return spectrum, vmd_gains(dct_frequency(spectrum), alpha=self.alpha, centres=self.centres)
