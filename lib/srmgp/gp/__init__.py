"""Tree GP: primitives, flat trees, evaluation, variation and one evolution loop."""
