"""The words for what a sensor can be said to show."""

PLACED = ("outer_race", "inner_race", "ball", "cage", "combined")  # faults with a place
# Faults that are not a damaged bearing. Their condition is `abnormal`.
FAMILIES = ("imbalance", "misalignment", "looseness", "lubrication", "gear", "belt", "flow", "electrical")
DAMAGED = (*PLACED, "abnormal")
CONDITIONS = ("healthy", *DAMAGED, "unknown", "stopped", "sensor_fault", "silent")
