"""The phase boundaries of any theory: their conditions, their tracing, and the regions between."""
