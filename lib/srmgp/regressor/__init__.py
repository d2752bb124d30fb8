"""A scikit-learn regressor that chooses a formula by structural risk minimisation."""
