"""Vector instructions for numba's kernels, beside the public `plantcept.ops.lanes`."""
