"""The default settings, kept apart so that `--help` can show them without loading the simulator."""

SIZES = (250, 500, 1000)
SAMPLES = 16
SWEEPS = 128
