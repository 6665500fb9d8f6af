"""What the equations need for units other than spins.

Each layer then has a second unknown, χ, since its neighbours' reaction Γ = Σ r σ² χ weakens its
potential to a = a₀ − Γ. These kernels take a `layout.General` first. For a machine of spins that is
None, and each `seam` then stands for a constant, so none of this folder is compiled.
"""
