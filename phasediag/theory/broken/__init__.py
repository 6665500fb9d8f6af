"""Parisi's theory: k steps of replica symmetry breaking, and the full solution."""
