"""The replica-symmetric saddle point: its equations, its stable states, and scans of them."""
