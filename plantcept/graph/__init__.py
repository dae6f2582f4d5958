"""A plant as a tree of axes, with organs at their nodes."""
