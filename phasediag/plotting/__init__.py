"""Pictures of diagrams, scans and states, and the style and layout that all pictures share."""
