"""Reading the files that users bring: weights, samples and loadings.

One rule holds throughout. List the readings that the flags, the file's statements and the shapes
allow. If one is left, take it. If several are, stop, show them, and give the flag for each. A name
counts only through the table in `words`.
"""
