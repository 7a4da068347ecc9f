# For machines with only Python. With ROS 2 installed, use colcon instead.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint requirements/lock.txt
CONDA ?= $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))
FROM_CONDA = $(or $(CONDA),$(error this needs micromamba, mamba or conda)) create --yes --quiet \
  --prefix $(abspath $(@D)) --override-channels --channel conda-forge
GAZEBO ?= gz-sim=10.1.0 gz-math-python
INTERFACES := airsim_interfaces ackermann_msgs simulation_interfaces
# Ubuntu 22.04's Python and OpenCV, and the least of everything else that we claim.
OLDEST := $(VENV)/oldest
# These need no ROS, and skip what needs torch.
CORE_TESTS := airsim_car airsim_wiring gate joining no_torch replay road_files simulator

# The ROS wheels set up each venv's library path once, and would take this for done.
unexport _ROS_WHEELS_BOOTSTRAP_COMPLETE

.PHONY: setup train interfaces gazebo develop bench lint test test-oldest docs lock

setup: $(VENV)/.setup

train: setup
	$(BIN)/dqn-driver train $(ARGS)

interfaces: $(INTERFACES:%=$(VENV)/.built-%)

gazebo: $(VENV)/gazebo/.installed

develop: $(VENV)/.develop interfaces

bench: develop
	$(INSTALL) --requirement requirements/bench.in

lint: $(VENV)/.develop
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

# Each of the tests' many nodes would compile the package again, where Python may not keep bytecode.
test: develop lint
	$(BIN)/python -m compileall -q dqn_driver
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

test-oldest: $(OLDEST)/.installed
	PYTHONPATH=$(CURDIR) $(OLDEST)/bin/python -m pytest $(CORE_TESTS:%=test/test_%.py)

docs: setup
	$(BIN)/python -m dqn_driver.training.reference > docs/parameters.md

lock: bench
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > requirements/lock.txt

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.setup: setup.py requirements/*.txt | $(BIN)/pip
	$(INSTALL) --editable '.[ros,onnx]'
	touch $@

$(VENV)/.develop: requirements/develop.in $(VENV)/.setup
	$(INSTALL) --requirement $<
	touch $@

$(VENV)/gazebo/.installed: | $(BIN)/pip
	$(FROM_CONDA) python=3.11 $(GAZEBO)
	touch $@

$(OLDEST)/.installed: requirements/driving.txt requirements/training.txt | $(BIN)/pip
	$(FROM_CONDA) python=3.10 pip
	sed -e '/^torch/d' -e 's/>=/==/' $^ > $(@D)/pins.txt
	$(@D)/bin/pip install --quiet --only-binary :all: --requirement $(@D)/pins.txt \
	  opencv-python-headless==4.5.4.60 pytest==7.4.4 hypothesis
	touch $@

$(VENV)/.generators: requirements/interfaces.in $(VENV)/.setup
	$(INSTALL) --requirement $<
	touch $@

$(VENV)/.built-%: | $(VENV)/.generators
	$(BIN)/python -c 'import $*.msg' 2>/dev/null || { \
	  mkdir -p $(VENV)/src/$* && \
	  cp -r interfaces/$*/* interfaces/CMakeLists.txt interfaces/package.xml.in $(VENV)/src/$* && \
	  $(BIN)/cmake -S $(VENV)/src/$* -B $(VENV)/build/$* -DPACKAGE=$* -DBUILD_TESTING=OFF -Wno-dev \
	    -DCMAKE_PREFIX_PATH=$(abspath $(VENV)) -DCMAKE_INSTALL_PREFIX=$(abspath $(VENV)) \
	    -DPython3_EXECUTABLE=$(abspath $(BIN))/python && \
	  $(BIN)/cmake --build $(VENV)/build/$* --parallel 2 --target install; } > $(VENV)/$*.log
	touch $@
