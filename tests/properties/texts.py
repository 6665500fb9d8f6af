"""Texts that are nearly right, since random characters alone would be refused at the first."""

from hypothesis import strategies as st

ODD_NUMBERS = (
    *("0", "-0", "1", "2", "3", "-1", "0.5", "−0.5", ".5", "1.", "+2", "1,5", "1_0", "٣", "²", ""),
    *("nan", "inf", "-inf", "1e400", "1e308", "1e12", "1e-320", "0x10", "1e", "1j", "9" * 400),
)

numbers = st.sampled_from(ODD_NUMBERS) | st.floats().map(repr) | st.integers(-3, 9).map(str)


def jumble(*words, most=6):
    """A string of these words, numbers and any characters."""
    piece = st.sampled_from(words) | numbers | st.text(max_size=2)
    return st.lists(piece, max_size=most).map("".join)


def joined(separator, *parts):
    return st.tuples(*parts).map(separator.join)


def listed(separator, part, most=4):
    return st.lists(part, min_size=1, max_size=most).map(separator.join)
