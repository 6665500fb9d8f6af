"""Reading the files that users bring: opening them safely, tables in text, and data samples."""
