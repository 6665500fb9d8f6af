"""The compiled equations. Parameters arrive as arrays, so no machine recompiles anything.

No kernel allocates memory. Each works in the arrays that `layout` describes.
"""
