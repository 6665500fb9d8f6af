"""What a machine is: its parameters, its axes and the laws of its loadings."""
