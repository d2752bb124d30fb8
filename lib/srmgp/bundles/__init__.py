"""Feature bundles: the theory, the search simulator, and detection from data."""
