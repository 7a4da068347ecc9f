"""One learner a file, over a few shared parts. `config/algorithms.py` names them."""
