"""From files of weights, or objects in memory, to a Network.

`series` is the way in. A reader from `formats` lists a file's arrays. `layout` decides which of
them are the weights and the biases, `marks` what the units are, and `scales` which arrays scale or
centre them. What the user has `given` comes first, then what `libraries` knows of the program that
wrote the file. `energy` brings all that to the form of a Network, `leftovers` speaks up for the
arrays that found no place, and `conventions` records each choice that was made.
"""
