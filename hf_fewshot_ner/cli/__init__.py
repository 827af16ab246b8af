"""The hf-fewshot-ner command, and what the recipes share with it."""
