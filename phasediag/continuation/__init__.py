"""Exact phase boundaries: the conditions that define them, their tracing, and the diagram."""
