"""Names the faults that are not a damaged bearing: from tones that have grown, a high zone, or a change."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pipelines.conditions import DAMAGED
from pipelines.detectors.families import LISTED, OF_NOISE, UNLISTED
from pipelines.detectors.knocks import knocks
from pipelines.detectors.lubrication import SMOOTH_DB
from pipelines.detectors.noise import Cause, Noise
from pipelines.detectors.strikes import HAMMERING
from pipelines.detectors.suspicion import Suspicion, added
from pipelines.diagnosis import sentences
from pipelines.diagnosis.appraisal import Appraisal
from pipelines.diagnosis.axis import Axis
from pipelines.diagnosis.evidence import Evidence
from pipelines.diagnosis.finding import CHANGE, DAMAGE, IMPACTS, ZONE, Symptom
from pipelines.diagnosis.growth import Growth, is_of_gears, ratio_of, rise_db, velocities
from pipelines.diagnosis.limits import DEADBAND, bounds_mm_s, hangs_on_class, zone_breach
from pipelines.diagnosis.setup import Setup
from pipelines.diagnosis.severity import change_by_tones, severity_of
from pipelines.diagnosis.symptoms import Signs, on_axis
from pipelines.diagnosis.verdict import Levels
from pipelines.machines.drive_train import DriveTrain
from pipelines.measuring.levels import (
    FEATURES,
    KURTOSIS,
    NOISE,
    TONAL_BANDS,
    VELOCITY,
    VELOCITY_BAND_HZ,
    band_hz,
    velocity_from_hz,
)
from pipelines.measuring.tones import BELT, BLADES, HUM, MESH, OTHER, POLE_PASS, SHAFT, SIDEBAND
from pipelines.signals.block import Block
from pipelines.signals.units import G_PER_UNIT

# Evidence is gathered about each of these, from these kinds of tone.
SUBJECTS = {
    "rotor": (SHAFT,),
    "hum": (HUM, POLE_PASS),
    "blades": (BLADES,),
    "belt": (BELT,),
    "gears": (MESH, SIDEBAND),
    "other tones": (OTHER,),
}
# Of the velocity's amplitude, what a fault must make up to be named with no growth to go by. A shaft's
# harmonics need more than Berry's 80%, which a sound test rig reaches at a resonance.
MAKES_UP, ROTOR_MAKES_UP = 0.7, 0.85
BESIDE = 0.5  # of the leading fault's gain in velocity: a lesser one may only come with it
MARKED_DB = 3.0  # half the rise that is a change
SHAKES = 0.5  # of the velocity: a fault that makes up this much answers for the zone

UNLISTED_SHAFT = DriveTrain().frequencies()[0].component

_SUBJECT_OF = {kind: subject for subject, kinds in SUBJECTS.items() for kind in kinds}


class Naming:
    """Adds to the signs of one block."""

    def __init__(
        self,
        growth: Growth,
        axes: Sequence[Axis],
        appraisals: Sequence[Appraisal],
        block: Block,
        setup: Setup,
    ) -> None:
        self._growth, self._axes, self._appraisals = growth, axes, appraisals
        self._block, self._setup = block, setup
        self._in_g = G_PER_UNIT[block.unit] if block.unit else 1.0
        self._damaged = any(belief.condition in DAMAGED for each in appraisals for belief in each.beliefs)
        # A damaged bearing's own lines may pass for a hum, for sidebands, or for parts that are not listed.
        self._blamed = self._damaged or any(each.impacts and each.impacts.line for each in appraisals)

    def add_to(self, signs: Signs, followed: Mapping[str, Evidence]) -> None:
        """The signs of damage and of levels are in `signs` already."""
        for suspicion in self._grown():
            signs.shown[_subject(suspicion)] = self._of_growth(suspicion)
        shaken = any(symptom.shakes for symptom in signs.shown.values())
        if (change := signs.shown.get(CHANGE)) is not None:
            signs.shown[CHANGE] = self._of_change(change, by_tones=not shaken)
        if (impacts := signs.shown.get(IMPACTS)) is not None and impacts.frequency_hz is None:
            signs.shown[IMPACTS] = self._of_impacts(impacts)
        for subject, symptom in signs.shown.items():
            if symptom.kind == DAMAGE and subject not in SUBJECTS:
                signs.shown[subject] = symptom._replace(shakes=self._shakes(subject))
        zone = signs.shown.get(ZONE)
        explained = any(each.shakes and not each.delay_s for each in signs.shown.values())
        if zone is not None and not explained and (found := self._composition()) is not None:
            signs.shown.setdefault(_subject(found), self._of_zone(found, zone))
        for subject in (SUBJECTS.keys() & followed.keys()) - signs.shown.keys():
            if (clean := self._is_clean(subject, followed[subject].symptom)) is not None:
                signs.absent[subject] = clean

    def doubt(self, levels: Levels) -> str | None:
        """Return what keeps a machine with no symptom from being called healthy, if anything does."""
        found = self._composition() if hangs_on_class(levels, self._setup) else None
        if found:
            return sentences.class_sentence(levels.velocity_mm_s or 0.0, found)
        # Some machines strike by design, so only growth alarms.
        for view in () if self._damaged else self._growth.as_found.views:
            kurtosis = self._appraisals[view.axis].measured.reading.kurtosis
            if kurtosis > HAMMERING and (cause := self._knocks(view.axis)):
                return sentences.cause_sentence(sentences.blows_clause(kurtosis), cause)
        return None

    def _composition(self) -> Suspicion | None:
        """Return the fault that makes up the velocity of the axis that has most, if one does."""
        scene = self._growth.as_found
        most = max(self._velocity(view.axis) for view in scene.views)
        if most * self._in_g > sentences.IMPLAUSIBLE_MM_S and self._block.unit:
            return None
        found = [
            each
            for detector in (*LISTED, *UNLISTED)
            if (each := detector(scene)) and each.fault != "change" and self._is_credible(each)
            if self._share(each) >= (ROTOR_MAKES_UP if each.tones[0].kind == SHAFT else MAKES_UP)
            if self._velocity(each.view.axis) >= MAKES_UP * most
        ]
        return max(found, key=self._share, default=None)

    def _grown(self) -> list[Suspicion]:
        scene = self._growth.compared
        # On a test rig, a damaged bearing moves the shaft's lines by nearly as much as counts as a rise.
        struck = self._blamed or any(each.impacts and each.impacts.strong for each in self._appraisals)
        more_db = MARKED_DB * struck
        found = [
            each
            for detector in (LISTED if scene.views else ())
            if (each := detector(scene)) and self._growth.has_grown(each, more_db) and self._is_credible(each)
        ]
        most = max((added(each.tones) for each in found), default=0.0)
        return [each for each in found if is_of_gears(each.tones) or added(each.tones) >= BESIDE * most]

    def _is_credible(self, suspicion: Suspicion) -> bool:
        kind = suspicion.tones[0].kind
        doubtful = kind in (HUM, OTHER) or (kind == SHAFT and suspicion.fault in ("flow", "change"))
        if is_of_gears(suspicion.tones):
            doubtful = added(suspicion.view.of(MESH)) < BESIDE * added(suspicion.tones)
        return not (doubtful and self._blamed)

    def _is_clean(self, subject: str, symptom: Symptom) -> bool | None:
        """Return whether there is no trace of it, or None if this block cannot tell."""
        growth, kinds = self._growth, SUBJECTS[subject]
        if (growth.lost or not growth.tones.shafts_hz) and subject != "hum":
            return None
        settled = growth.is_settled(kinds)
        if symptom.as_found:
            most = max(self._velocity(view.axis) for view in growth.as_found.views) * self._in_g
            if not (most and self._block.unit):
                return None
            return settled and most <= bounds_mm_s(self._setup)[1] * (1 - DEADBAND)
        return settled if growth.compared.views else None

    def _of_growth(self, suspicion: Suspicion) -> Symptom:
        suspicion = suspicion._replace(tones=[tone for tone in suspicion.tones if tone.added])
        block, index, tones = self._block, suspicion.view.axis, suspicion.tones
        if is_of_gears(tones):
            usual, now = (
                math.hypot(*(tone.usual for tone in tones)),
                math.hypot(*(tone.rms for tone in tones)),
            )
            unit, share = "g", now / self._appraisals[index].measured.reading.rms
        else:
            (usual, now), unit, share = velocities(tones), "mm/s", self._share(suspicion)
        summary = sentences.growth_sentence(
            suspicion, usual * self._in_g, now * self._in_g, block.unit and unit, share
        )
        return self._symptom(suspicion, summary)

    def _of_zone(self, suspicion: Suspicion, zone: Symptom) -> Symptom:
        breach = zone_breach(zone.level, self._setup)
        assert breach is not None
        summary = sentences.made_up_sentence(sentences.zone_clause(breach), suspicion, self._share(suspicion))
        return self._symptom(suspicion, summary)._replace(firm=zone.firm, as_found=True)

    def _symptom(self, suspicion: Suspicion, summary: str) -> Symptom:
        block, index = self._block, suspicion.view.axis
        axis, appraisal, tones = self._axes[index], self._appraisals[index], suspicion.tones
        assert axis.level_db is not None
        axis.onset = axis.onset or (axis.level_db, block.rpm)
        change, shakes = (
            change_by_tones(appraisal, of_gears=is_of_gears(tones)),
            self._share(suspicion) >= SHAKES,
        )
        most_mm_s = max(self._velocity(view.axis) for view in self._growth.as_found.views) * self._in_g
        of_zone_d = most_mm_s / bounds_mm_s(self._setup)[2] if shakes and block.unit else 0.0
        symptom = Symptom(
            DAMAGE,
            "abnormal",
            severity_of(block, appraisal.measured.reading, axis.level_db, change, axis.onset, of_zone_d),
            summary,
            suspicion.fault,
            level=20 * math.log10(velocities(tones)[1] * self._in_g),
            part=self._part(tones[0].part),
            shakes=shakes,
        )
        return on_axis(symptom, appraisal.measured.name, block)

    def _of_change(self, symptom: Symptom, *, by_tones: bool) -> Symptom:
        """Return a rise in level under the name of its cause, if a detector knows that."""
        index = self._index(symptom)
        if self._appraisals[index].normal is None:
            return symptom
        clause = symptom.summary.partition(";")[0]
        alone = self._rise_db(index, VELOCITY) >= max(self._noise_db(index), 0.0) + MARKED_DB
        if by_tones and alone and (found := self._composition()):
            summary = sentences.made_up_sentence(clause, found, self._share(found))
            return symptom._replace(fault=found.fault, summary=summary, part=self._part(found.tones[0].part))
        struck = self._rise_db(index, KURTOSIS) >= SMOOTH_DB and self._knocks(index)
        return self._caused(symptom, clause, struck or self._cause_of_noise(index))

    def _of_impacts(self, symptom: Symptom) -> Symptom:
        """Return blows that have no line under the name of their cause, if they come once a turn."""
        index = self._index(symptom)
        clause = sentences.blows_clause(self._appraisals[index].measured.reading.kurtosis)
        named = self._caused(symptom, clause, self._knocks(index))
        return symptom if named is symptom else on_axis(named, symptom.axis, self._block)

    def _caused(self, symptom: Symptom, clause: str, cause: Cause | None) -> Symptom:
        if cause is None or self._blamed:
            return symptom
        summary = sentences.cause_sentence(clause, cause)
        return symptom._replace(
            fault=cause.fault, summary=summary, part=cause.part and self._part(cause.part)
        )

    def _index(self, symptom: Symptom) -> int:
        return next(n for n, each in enumerate(self._appraisals) if each.measured.name == symptom.axis)

    def _knocks(self, index: int) -> Cause | None:
        block = self._block
        return knocks(block.samples[index], block.rate_hz, self._growth.tones.shafts_hz, self._setup.train)

    def _cause_of_noise(self, index: int) -> Cause | None:
        appraisal, growth, setup = self._appraisals[index], self._growth, self._setup
        assert appraisal.normal is not None and appraisal.features_db is not None
        shafts_hz, own = dict(growth.tones.shafts_hz), setup.train.shaft(setup.shaft)
        tones = next((view.of(SHAFT) for view in growth.compared.views if view.axis == index), None)
        noise = Noise(
            appraisal.measured,
            self._block.rate_hz,
            (appraisal.features_db - appraisal.normal.ceiling_db)[NOISE:],
            appraisal.change.rise_db if appraisal.change else 0.0,
            self._rise_db(index, KURTOSIS),
            rise_db(tones) if tones else max(self._rise_db(index, VELOCITY), self._rise_db(index, 0)),
            shafts_hz,
            [
                replace(part, order=part.order / own.ratio * shafts_hz.get(own.name, 0.0))
                for part in setup.train.frequencies()
            ],
        )
        return next(filter(None, (detector(noise) for detector in OF_NOISE)), None)

    def _shakes(self, subject: str) -> bool:
        """Whether a rise in velocity belongs to a change or, if the noise has risen as far, to a bearing."""
        index = max((view.axis for view in self._growth.as_found.views), key=self._velocity)
        velocity_db, change = self._rise_db(index, VELOCITY), self._appraisals[index].change
        if (
            subject == CHANGE
            and change
            and change.feature < KURTOSIS
            and band_hz(change.feature, self._block.rate_hz)[1] <= VELOCITY_BAND_HZ[1]
        ):
            return True
        return velocity_db >= MARKED_DB and (
            subject == CHANGE or velocity_db < self._noise_db(index) + MARKED_DB
        )

    def _noise_db(self, index: int) -> float:
        return max(self._rise_db(index, feature) for feature in range(NOISE + TONAL_BANDS, FEATURES))

    def _part(self, part: str) -> str:
        """Return what a part is called. The one shaft of a machine that lists none has no name of its own."""
        unlisted = part == UNLISTED_SHAFT and len(self._setup.train.shafts) == 1
        return "rotor" if unlisted else part or "drive"

    def _rise_db(self, index: int, feature: int) -> float:
        appraisal = self._appraisals[index]
        if appraisal.normal is None or appraisal.features_db is None:
            return 0.0
        return float(appraisal.features_db.item(feature) - appraisal.normal.ceiling_db.item(feature))

    def _velocity(self, index: int) -> float:
        """Return an axis's, in mm/s if the unit were g."""
        reading = self._appraisals[index].measured.reading
        return reading.velocity_per_g or ratio_of(reading.features_db.item(VELOCITY))

    def _share(self, suspicion: Suspicion) -> float:
        """Return its tones' velocity over that of their axis."""
        low_hz = velocity_from_hz(self._block.rpm) - self._growth.as_found.bin_hz
        tones = (tone for tone in suspicion.tones if low_hz <= tone.frequency_hz <= VELOCITY_BAND_HZ[1])
        return min(velocities(tones)[1] / self._velocity(suspicion.view.axis), 1.0)


def _subject(suspicion: Suspicion) -> str:
    return _SUBJECT_OF[suspicion.tones[0].kind]
