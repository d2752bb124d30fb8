"""Estimates of the expected risk, and the fitness that each method builds from them."""
