"""Files and datasets in, Examples and episodes out."""
