"""The names of a state's responses."""

RESPONSES: dict[str, tuple[str, ...]] = {
    "magnetisation": ("layer",),
    "susceptibility": (),
    "mode_susceptibility": ("bond", "mode"),
    "specific_heat": (),
}
"""Each response, with its own dimensions."""
