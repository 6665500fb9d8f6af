"""What every theory of a layered machine shares: its parameters, starts and symmetries."""
