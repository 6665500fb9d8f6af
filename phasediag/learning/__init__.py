"""Small trainers that exist to test theory: one loop, and a short file per machine."""
