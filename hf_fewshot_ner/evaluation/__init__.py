"""The metric, episode scoring, cross-validation and reports."""
