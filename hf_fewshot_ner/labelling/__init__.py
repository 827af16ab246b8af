"""Labelling with a tagger in the loop: the answers on disk, the passages to show, and learning in the background."""
