"""The Accelerate loop, and meta-training on top of it."""
