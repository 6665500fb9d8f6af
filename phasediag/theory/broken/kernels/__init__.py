"""The compiled equations. They compile only when broken replica symmetry is asked for."""
