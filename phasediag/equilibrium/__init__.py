"""The stable states of any theory: at one point, and over a grid."""
