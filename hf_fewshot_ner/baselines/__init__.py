"""The methods that FEWNER is compared with."""
