"""From photos of a plant to a cloud on its surface."""
