# Can more mutation keep a blind search from losing its features?
notebook: 08-finding-a-bundle
table: table-ii
preset: quick
parameters:
  bundle_generations: 100
grid:
  bundle_mutation: [0.01, 0.1]
