"""From files of weights, or objects in memory, to a Network.

`series` is the way in. A reader from `formats` lists a file's arrays. `layout` decides which of
them are the weights and the biases, with what `libraries` knows about the program that wrote them.
`conventions` then builds the Network, and records each choice that was made.
"""
