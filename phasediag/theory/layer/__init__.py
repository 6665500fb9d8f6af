"""A layer is one function of its field h = bias + √Δ z + Σ c v, namely G(c, Δ, Γ) = E φ.

`unit`, `bends`, `two_valued`, `general`, `hermite` and `series` know the unit, and no law. `laws`
and `atoms` know the law of the loadings, and no unit. `average` joins the two sides, directly or
through the sum of `levels` and `parseval`.

T is the temperature of the layer, at which its units are averaged. It differs from `T_machine`
only at T = 0, in the cold corner, and for the derivatives by T.
"""
