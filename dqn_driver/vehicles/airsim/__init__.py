"""AirSim, Colosseum and Cosys-AirSim: their topics, axes and RPC, with no ROS."""
