name: CI

on: [push, pull_request]

jobs:
  colcon:
    strategy:
      matrix:
        distribution: [humble, jazzy]
    runs-on: ubuntu-24.04
    container: ros:${{ matrix.distribution }}
    defaults:
      run:
        shell: bash
    env:
      PIP_BREAK_SYSTEM_PACKAGES: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/dqn_driver
      - name: Install dependencies
        run: |
          apt-get update && rosdep update
          rosdep install --from-paths src --ignore-src -y
          cd src/dqn_driver/requirements
          pip install --user torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu
          pip install --user -r beside_ros.txt -r driving.txt -r training.txt 'pytest>=7,<8' rosbags
      - name: Build
        run: source /opt/ros/${{ matrix.distribution }}/setup.bash && colcon build
      - name: Test, launch tests included
        run: |
          source install/setup.bash
          colcon test --event-handlers console_direct+ --return-code-on-test-failure

  wheels:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
        env:
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
