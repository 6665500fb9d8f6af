"""The theory against simulations of finite machines."""
