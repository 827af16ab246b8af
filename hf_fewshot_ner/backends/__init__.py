"""Other runtimes behind the same pipeline."""
