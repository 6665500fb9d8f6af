"""The files of scans and diagrams."""
