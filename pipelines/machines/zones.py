"""Vibration zones of ISO 20816-3."""

# Boundaries A/B, B/C and C/D of velocity RMS. Medium is 15 to 300 kW, large is above.
ZONE_BOUNDS_MM_S = {
    "medium_rigid": (1.4, 2.8, 4.5),
    "medium_flexible": (2.3, 4.5, 7.1),
    "large_rigid": (2.3, 4.5, 7.1),
    "large_flexible": (3.5, 7.1, 11.0),
}

# With no class given, a zone is reported only if a machine of any class would be in it or in a worse one.
MOST_LENIENT = "large_flexible"
STRICTEST = "medium_rigid"
