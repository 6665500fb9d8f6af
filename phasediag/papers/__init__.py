"""The figures of the two sources, recomputed, and their claims, put to the test."""
