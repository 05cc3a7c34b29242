# Needs the variable REGISTRY, and the secrets REGISTRY_USERNAME and REGISTRY_PASSWORD. See docs/development/releasing.md.
# No job restores a cache, so nothing that another run wrote gets into a release.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}

env:
  CARGO_INCREMENTAL: "0"
  CARGO_TERM_COLOR: always
  RUSTUP_TOOLCHAIN: 1.95.0
  REGISTRY: ${{ vars.REGISTRY }}

jobs:
  audit:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - run: ': "${REGISTRY:?Set the repository variable REGISTRY, as HOST/PATH}"'
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo fetch --locked
      - name: Check the dependencies' advisories and licences
        run: |
          programs=$(cargo xtask programs cargo-deny)
          "$programs/cargo-deny" --locked check --config .ci/deny.toml advisories licenses

  build:
    strategy:
      matrix:
        include:
          - {architecture: amd64, runner: ubuntu-24.04}
          - {architecture: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      # xtask pins no arm64 build of these, and would take the runner's own, of any version.
      - name: Build the Helm and kustomize that the images hold
        env:
          CGO_ENABLED: "0"
          GOBIN: ${{ runner.temp }}/bundled
          HELM: v4.2.0
          KUSTOMIZE: v5.8.1
        run: |
          go install -trimpath -ldflags "-s -w -X helm.sh/helm/v4/internal/version.version=$HELM" "helm.sh/helm/v4/cmd/helm@$HELM"
          go install -trimpath -ldflags "-s -w" "sigs.k8s.io/kustomize/kustomize/v5@$KUSTOMIZE"
          echo "$GOBIN" >> "$GITHUB_PATH"
      - run: cargo xtask release --git-tag "$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.architecture }}
          path: target/dist
          compression-level: 0
          retention-days: 7
          overwrite: true

  publish:
    needs: [audit, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      # For the GitHub release.
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      # Before the login, so that no dependency's build script can read it.
      - run: cargo build --locked --bin xtask
      - uses: actions/download-artifact@v5
        with:
          path: target/parts
      - name: Join the architectures, and publish the images and charts
        env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          docker login --username "$USERNAME" --password-stdin "${REGISTRY%%/*}" <<< "$PASSWORD"
          target/debug/xtask release --git-tag "$GITHUB_REF_NAME" --from target/parts/amd64,target/parts/arm64 --push "$REGISTRY"
      - name: Attach the files to the GitHub release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if gh release view "$GITHUB_REF_NAME" > /dev/null 2>&1; then
            gh release upload "$GITHUB_REF_NAME" --clobber target/dist/*
          else
            gh release create "$GITHUB_REF_NAME" --verify-tag target/dist/* \
              --notes "The chart is oci://$REGISTRY/charts/fitout. CHANGELOG.md lists the changes and the upgrade steps."
          fi
