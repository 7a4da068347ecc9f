"""Each `model:=`."""

from dqn_driver.policy.approximators import Radial, Tiles, Trees
from dqn_driver.policy.cnn import Cnn, Cookbook
from dqn_driver.policy.model import Model
from dqn_driver.policy.onnx_model import OnnxModel
from dqn_driver.policy.settings import PolicySettings

MODELS: dict[str, type[Model]] = {
    "cnn": Cnn,
    "cookbook": Cookbook,
    "tiles": Tiles,
    "radial": Radial,
    "trees": Trees,
}


def model_of(settings: PolicySettings) -> Model:
    """A user's own class is never imported here: it is run from its ONNX graph."""
    return MODELS.get(settings.model, OnnxModel)(settings)
