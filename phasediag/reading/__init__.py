"""Reading the files that users bring: opening them safely, tables in text, samples and loadings."""
