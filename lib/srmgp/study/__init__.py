"""The experiments: problems, records, execution, statistics, plots and notebooks."""
