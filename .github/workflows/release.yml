# A tag such as v0.1.0 publishes binaries and wheels, with their checksums. Run by hand, it only builds.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  version:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # The action finds its binary by the version in Cargo.toml.
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml

  # The library for an NVIDIA card, which Linux's binaries and wheels hold.
  cuda:
    needs: version
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Build in a container
        run: |
          docker run --rm --user "$(id -u):$(id -g)" --volume "$PWD:/work" --workdir /work \
            --volume "$(rustc --print sysroot):/rust:ro" --env CARGO_HOME=/tmp/cargo \
            "quay.io/pypa/manylinux_2_28_$(uname -m)" \
            bash -c 'PATH=/rust/bin:/opt/python/cp311-cp311/bin:$PATH make cuda'
      - uses: actions/upload-artifact@v6
        with:
          name: cuda-${{ matrix.target }}
          path: target/release/libfalsum_cuda.so
          if-no-files-found: error

  binary:
    needs: cuda
    strategy:
      matrix: &platforms
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      # A binary needs the glibc that it was linked with, so it is built on the wheels' old one.
      - name: Build in a container
        if: runner.os == 'Linux'
        run: |
          docker run --rm --user "$(id -u):$(id -g)" --volume "$PWD:/work" --workdir /work \
            --volume "$(rustc --print sysroot):/rust:ro" --env CARGO_HOME=/tmp/cargo --env RUSTC=/rust/bin/rustc \
            "quay.io/pypa/manylinux_2_28_$(uname -m)" \
            /rust/bin/cargo build --profile dist --locked --package falsum --target "$TARGET"
      - name: Build
        if: runner.os != 'Linux'
        run: cargo build --profile dist --locked --package falsum --target "$TARGET"
      - uses: actions/download-artifact@v7
        if: runner.os == 'Linux'
        with:
          name: cuda-${{ matrix.target }}
          path: packed
      - name: Pack
        run: |
          mkdir -p dist packed
          cp LICENSE "target/$TARGET/dist/falsum" packed
          (cd packed && tar -czf "../dist/falsum-$TARGET.tar.gz" -- *)
          echo "$PWD/packed" >> "$GITHUB_PATH"
      - name: Try the binary
        run: |
          falsum doctor
          falsum demo
          falsum retrieve --corpus datasets/demo/corpus.jsonl --queries datasets/demo/questions.csv --with dense -o dense.jsonl
      - name: Try the action
        uses: ./
        with:
          qrels: datasets/demo/questions.csv
          run: dense.jsonl
          measure: nDCG@5
      - uses: actions/upload-artifact@v6
        with:
          name: binary-${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  wheel:
    needs: cuda
    strategy:
      matrix: *platforms
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v7
        if: runner.os == 'Linux'
        with:
          name: cuda-${{ matrix.target }}
          path: crates/python/python/falsum
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          args: --profile dist --locked --out dist
      - name: Try the wheel
        run: |
          python -m pip install dist/*-abi3-*.whl
          cd "$RUNNER_TEMP"
          python -c 'import falsum'
          falsum doctor
      # No runner has a card, so this shows that the CPU takes over, and that a driver is all that is missing.
      - name: Try the cuda extra
        if: runner.os == 'Linux'
        run: |
          python -m pip install "$(echo dist/*-abi3-*.whl)[cuda]"
          falsum doctor | grep 'no NVIDIA driver is installed'
          falsum embed datasets/demo/corpus.jsonl --text text -o "$RUNNER_TEMP/corpus.npy" | grep 'on cpu'
          cc -shared -fPIC -DONLY_DRIVER crates/falsum/tests/cli/cuda/driver.c -o "$RUNNER_TEMP/libcuda.so.1"
          LD_LIBRARY_PATH=$RUNNER_TEMP falsum doctor | grep 'CUBLAS_STATUS_NOT_INITIALIZED'
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.target }}
          path: dist/*.whl
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag' && github.event_name == 'push'
    needs: [binary, wheel]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: "{binary,wheel}-*"
          merge-multiple: true
      - name: Publish, with checksums
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tar.gz *.whl > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes -- *.tar.gz *.whl SHA256SUMS
