"""Each module here is the subcommand of its name, and defines `command`.

`--help` imports them all, so they import numba, matplotlib and xarray only when they run.
"""
