"""What to do about a finding, in a few words."""

_BEARING = ("Plan a bearing replacement", "Replace the bearing at the first chance")
_ACTIONS = {  # by fault or else by kind: for a warning, and when it is critical
    **dict.fromkeys(("outer_race", "inner_race", "ball", "cage"), _BEARING),
    "bearing": ("Inspect the bearing", "Inspect the bearing now, with a spare at hand"),
    "lubrication": ("Grease the bearing", "Grease and inspect the bearing now"),
    "imbalance": ("Plan to clean and balance the rotor", "Clean and balance the rotor now"),
    "misalignment": ("Plan to check the alignment", "Check the alignment and the coupling now"),
    "looseness": ("Check bolts, feet and fits", "Check bolts, feet and fits now"),
    "gear": ("Plan to inspect the teeth and the oil", "Inspect the teeth and the oil now"),
    "belt": ("Check the belts and their tension", "Check the belts and their tension now"),
    "flow": ("Check the suction, valves and blades", "Check the suction, valves and blades now"),
    "electrical": ("Check the supply and the motor", "Check the supply and the motor now"),
    "sensor_fault": ("Check the sensor and its signals",) * 2,
    "silent": ("Check the sensor's power and network",) * 2,
}
_INSPECT = ("Inspect the machine", "Inspect the machine now")


def action_for(kind: str, fault: str | None, severity: str) -> str:
    """Return an imperative with no full stop."""
    return _ACTIONS.get(fault or kind, _INSPECT)[severity == "critical"]
