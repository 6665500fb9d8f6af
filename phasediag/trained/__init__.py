"""Trained machines: reading their files, their spectra, their TAP states and their phase."""
