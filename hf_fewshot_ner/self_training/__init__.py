"""Let a tagger label raw text, and learn from those labels. RDANER and `fit` both do."""
