name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: bash .ci/run

  sweep:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        sweep: [gamma, mutation]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: make setup
      - run: .venv/bin/srmgp sweep params/sweeps/${{ matrix.sweep }}.yaml
      - uses: actions/upload-artifact@v4
        with:
          name: sweep-${{ matrix.sweep }}
          path: outputs/sweep-${{ matrix.sweep }}/*.csv
