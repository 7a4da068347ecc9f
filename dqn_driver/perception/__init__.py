"""From camera images to the network's input."""
