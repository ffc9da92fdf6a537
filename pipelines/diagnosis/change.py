"""How far a reading has risen over what is normal. Only a rise counts."""

from typing import NamedTuple

import numpy as np

from pipelines.arrays import Floats
from pipelines.diagnosis.baseline import RISE_DB, TONAL, Normal
from pipelines.measuring.levels import KURTOSIS, NOISE, OVERALL, VELOCITY

QUIET_SHARE = 0.6  # of a limit: a rise below this is no evidence of change
# Load doubles a sound gearbox's velocity through one line. At a known speed, a fault's lines alarm sooner.
UNTOLD_LOAD_DB = 8.0


class Change(NamedTuple):
    """Rises are over the ceiling."""

    feature: int  # the one that has risen most: an index into Reading.features_db
    rise_db: float
    overall_db: float  # the rise of the RMS
    share: float  # of the nearest limit: from 1 up, the machine is not as it was
    beyond_load: bool  # whether no load explains it

    @property
    def settled(self) -> bool:
        """Whether every level is well within what is usual."""
        return self.rise_db < QUIET_SHARE * float(RISE_DB[self.feature])

    @property
    def evidence(self) -> float:
        """From 0 to 1, and one half at the limit."""
        return min(max((self.share - QUIET_SHARE) / (1 - QUIET_SHARE) / 2, 0.0), 1.0)


def compare(features_db: Floats, normal: Normal) -> Change:
    """Hold a reading against what is expected."""
    rises_db = features_db - normal.ceiling_db
    if not normal.knows_tones:
        rises_db[TONAL] = -np.inf
    worst = int((rises_db / RISE_DB).argmax())
    if rises_db.item(worst) < QUIET_SHARE * RISE_DB.item(worst):
        return Change(worst, rises_db.item(worst), rises_db.item(OVERALL), 0.0, False)
    if normal.knows_tones:
        rises_db[:KURTOSIS] = _band_rises_db(features_db[:KURTOSIS], normal.ceiling_db[:KURTOSIS])
    shares = rises_db / (normal.limit_db - normal.ceiling_db)
    beyond_load = bool(shares.max() >= 1)
    if normal.lasting_limit_db is not None:
        room_db = np.maximum(normal.lasting_limit_db - normal.ceiling_db, RISE_DB)
        if normal.state.point.rpm and normal.state.point.load is None:
            room_db[VELOCITY] = max(room_db[VELOCITY], UNTOLD_LOAD_DB)
        shares = np.maximum(shares, rises_db / room_db)
        # A load makes the machine noisier too. Velocity that rises alone, at a known speed, is the rotor's.
        alone = np.median((features_db - normal.ceiling_db)[NOISE:]) < QUIET_SHARE * RISE_DB[OVERALL] / 2
        beyond_load = beyond_load or bool(alone and normal.state.point.rpm and shares[VELOCITY] >= 1)
    over = shares >= 1
    worst = int(np.where(over, rises_db, -np.inf).argmax() if over.any() else (rises_db / RISE_DB).argmax())
    if over[OVERALL] and rises_db[worst] - rises_db[OVERALL] < RISE_DB[OVERALL] / 2:
        worst = OVERALL
    return Change(worst, rises_db.item(worst), rises_db.item(OVERALL), float(shares.max()), beyond_load)


def _band_rises_db(bands_db: Floats, usual_db: Floats) -> Floats:
    """Leave out what the bands on both sides have lost: a tone crosses an edge when the speed moves."""
    power, usual = 10 ** (bands_db / 10), 10 ** (usual_db / 10)
    # A band that is only as much quieter as the whole signal has lost nothing to its neighbour.
    lost = np.maximum(usual * min(float(power.sum() / usual.sum()), 1.0) / 2 - power, 0) * 2
    return np.asarray(10 * np.log10(power / (usual + np.convolve(lost, (1, 0, 1), "same"))))
