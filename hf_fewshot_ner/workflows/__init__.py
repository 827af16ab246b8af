"""Whole jobs, built from the stages below."""
