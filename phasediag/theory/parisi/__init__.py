"""Parisi's solution: k steps of broken replica symmetry, or the full one.

Each layer has overlaps q₀ ≤ q₁ ≤ … ≤ q_K, which are its *levels*. Step j rises by e_j from level
j − 1 to level j, at the breaking point x_j = T y_j that all layers share. The bonds turn the
neighbours' rises into the step's variance d_j, just as they turn q into Δ.

`grid`, `step`, `foot` and `recursion` solve one layer. `equations` and `spacing` hold the equations
of the levels. `steps` and `elimination` solve them at given overlaps, from the guesses of `ladder`.
What is left are equations for the overlaps alone, which `descent` hands to the common descent.
"""
