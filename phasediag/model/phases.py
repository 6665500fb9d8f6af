"""The phases, from the least ordered to the most."""

PHASE_NAMES = {"P": "paramagnet", "SG": "spin glass", "F": "ferromagnet", "CM": "compositional"}

PHASES = tuple(PHASE_NAMES)

UNBOUNDED = "unbounded"
"""What stands for the phase of a machine that has no equilibrium, and for that region's edge."""

ABSENT = "absent"
"""What stands for the phase where a branch that is followed does not exist."""
