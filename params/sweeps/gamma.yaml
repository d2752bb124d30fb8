# Does it matter how much of the population is measured, and by which trainer?
notebook: 04-generalisation
table: test-rmse
preset: quick
parameters:
  problems: [f4, f5, f8]
  runs: 10
grid:
  gamma: [0.1, 0.2]
  trainer: [gradient, converged]
