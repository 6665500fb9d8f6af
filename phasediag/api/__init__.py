"""The public functions. Each checks its input, chooses a theory, and hands it to the engine."""
