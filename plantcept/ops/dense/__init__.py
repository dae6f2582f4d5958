"""Matrix products and normalisation for layers that treat each row alone."""
