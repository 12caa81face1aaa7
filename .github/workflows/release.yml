# Builds the wheels and the binaries, tries each on the system that built it, and keeps them as artifacts.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-26-intel, target: x86_64-apple-darwin }
          - { runner: macos-26, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: dtolnay/rust-toolchain@stable

      - name: Build and try the binary
        run: |
          cargo build --release --locked
          mkdir binary
          cp target/release/whichalgo${{ matrix.suffix }} README.md LICENSE-* binary/
          binary/whichalgo recommend tests/fixtures/cases/integer-target.csv
          tar -czf whichalgo-${{ matrix.target }}.tar.gz -C binary .

      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --locked --manifest-path python/Cargo.toml --target-dir target/wheel --out dist

      - name: Try the wheel
        run: |
          python -m pip install dist/*.whl
          whichalgo recommend tests/fixtures/cases/integer-target.csv
          python -c "
          import whichalgo
          from sklearn.datasets import load_wine
          X, y = load_wine(return_X_y=True)
          print(whichalgo.recommend(X, y))
          print(whichalgo.benchmark({'wine': (X, y)}, ['lda'], store='trial.whichalgo'))"

      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: |
            dist/*.whl
            whichalgo-*.tar.gz
          if-no-files-found: error
