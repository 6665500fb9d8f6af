"""The replica-symmetric theory of ±1 spins."""
