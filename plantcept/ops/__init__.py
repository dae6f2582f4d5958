"""Fast building blocks that plugins share. Import the module that you need: only some of them load torch."""

import os
import sys

from numba.core import event

from plantcept.ops.runtime.compiling import Notice
from plantcept.ops.runtime.forking import go_on_with_one_thread

event.register("numba:compile", NOTICE := Notice())
if sys.platform == "linux":
    os.register_at_fork(after_in_child=go_on_with_one_thread)
