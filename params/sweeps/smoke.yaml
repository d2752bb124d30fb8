# The smallest real sweep.
notebook: 04-generalisation
table: test-rmse
preset: smoke
grid:
  gamma: [0.1, 0.5]
