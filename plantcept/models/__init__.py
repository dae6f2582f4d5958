"""The built-in backbone, head, losses and post-processor, and the network that joins any of them."""
