"""Theories: what turns parameters into solutions. `protocol` says what every theory provides."""
