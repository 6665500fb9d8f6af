"""The physics of a trained machine: its spectra, its TAP states and the phase of its ensemble."""
