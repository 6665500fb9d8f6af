"""Finite machines: drawing them, sampling them and measuring them. Nothing here uses the solver."""
