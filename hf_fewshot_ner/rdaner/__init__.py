"""RDANER: domain MLM, a CRF tagger, and bootstrapping on weak labels."""
