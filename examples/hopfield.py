"""Hopfield's model, from its definition to the diagram of Amit, Gutfreund and Sompolinsky.

See Phys. Rev. Lett. 55 (1985) 1530. This writes hopfield.pdf, one column of a journal wide.
"""

from phasediag import Machine, diagram

# Summing out Gaussian hidden units leaves Hebb's couplings, with a pattern in each column of the
# weights. The load is then kappa, the number of hidden units for each visible one.
hopfield = Machine(units=("spin", "gaussian"), law="binary", gain=1, w=0, retrieved=1)

d = diagram(hopfield, x=("kappa", 0.001, 0.16), y=("T", 0, 1.5), spinodals=True)

# Retrieval is the equilibrium up to the first-order line, and metastable up to its spinodal.
spinodal = [line for line in d.lines if line.kind == "spinodal"]
_, capacity = min((line.y[end], line.x[end]) for line in spinodal for end in (0, -1))
print(f"The capacity at T = 0 is {capacity:.4f}. The paper has 0.138.")

d.save("hopfield.pdf", size=3.375, caption=False, labels={"F": "retrieval"})
