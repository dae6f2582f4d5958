"""Fast building blocks that plugins share. Import the module that you need: only some of them load torch."""

from numba.core import event

from plantcept.ops.compiling import Notice

event.register("numba:compile", NOTICE := Notice())
