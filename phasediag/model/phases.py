"""The phases, from the least ordered to the most."""

PHASE_NAMES = {"P": "paramagnet", "SG": "spin glass", "F": "ferromagnet", "CM": "compositional"}

PHASES = tuple(PHASE_NAMES)
