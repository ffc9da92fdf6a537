"""What any induction motor may have, where its machine's description does not say."""

MAINS_HZ = (50.0, 60.0)
POLES = (2, 4, 6, 8)  # its iron is pulled once for each pole in each turn of the field
MAX_SLIP = 0.06  # by which the field leads the shaft
