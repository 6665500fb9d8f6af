"""From files of weights, or objects in memory, to a Network.

`series` is the way in, and parts the arrays into checkpoints. For each, `conventions` starts from
the flags that the user has `given`, and adds those that `libraries` knows for the file. `layout`
then finds the weights and the biases, `units` their kinds, and `scales` what scales or centres
them. `energy` brings all that to the form of a Network, and `leftovers` names what found no place.
"""
