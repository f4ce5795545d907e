name: Self-tests in 3D Slicer

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  SLICER_VERSION: 5.12.3

defaults:
  run:
    shell: bash

jobs:
  self-tests:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, system: linux }
          - { runner: windows-2022, system: win }
          - { runner: macos-15-intel, system: macosx }
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4

      - name: Download Slicer
        working-directory: ${{ runner.temp }}
        env:
          SYSTEM: ${{ matrix.system }}
        run: |
          curl --fail --location --retry 3 --output installer \
            "https://download.slicer.org/download?os=$SYSTEM&stability=release&version=$SLICER_VERSION"

      - name: Install on Linux
        if: matrix.system == 'linux'
        working-directory: ${{ runner.temp }}
        run: |
          sudo apt-get update
          sudo apt-get install -y libglu1-mesa libpulse-mainloop-glib0 libnss3 libasound2t64 qt5dxcb-plugin xvfb
          mkdir slicer
          tar -xzf installer -C slicer --strip-components 1
          Xvfb :99 -screen 0 1600x1000x24 > /dev/null 2>&1 &
          {
            echo "DISPLAY=:99"
            echo "SLICER=$PWD/slicer/Slicer"
            echo "PYTHON_SLICER=$PWD/slicer/bin/PythonSlicer"
          } >> "$GITHUB_ENV"

      - name: Install on Windows
        if: matrix.system == 'win'
        working-directory: ${{ runner.temp }}
        shell: pwsh
        run: |
          Rename-Item installer installer.exe
          Start-Process .\installer.exe -ArgumentList "/S", "/D=C:\Slicer" -Wait
          "SLICER=C:/Slicer/Slicer.exe" >> $env:GITHUB_ENV
          "PYTHON_SLICER=C:/Slicer/bin/PythonSlicer.exe" >> $env:GITHUB_ENV

      - name: Install on macOS
        if: matrix.system == 'macosx'
        working-directory: ${{ runner.temp }}
        run: |
          mv installer installer.dmg
          # The image asks for its licence to be accepted.
          PAGER='cat' hdiutil attach installer.dmg -nobrowse -mountpoint image <<< Y > /dev/null
          cp -R image/Slicer.app .
          hdiutil detach image
          {
            echo "SLICER=$PWD/Slicer.app/Contents/MacOS/Slicer"
            echo "PYTHON_SLICER=$PWD/Slicer.app/Contents/bin/PythonSlicer"
          } >> "$GITHUB_ENV"

      - name: Check motion, with nothing installed
        run: Testing/in_slicer.sh "$SLICER" DHoGMSlicer

      - name: Install what Correct needs
        run: |
          "$PYTHON_SLICER" -m pip install torch --index-url https://download.pytorch.org/whl/cpu
          "$PYTHON_SLICER" -m pip install safetensors einops

      - name: Correct
        run: Testing/in_slicer.sh "$SLICER" MAMOCSlicer
