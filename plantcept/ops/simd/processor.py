"""What the processor that numba compiles for can do. NUMBA_CPU_NAME and NUMBA_CPU_FEATURES may name another."""

from numba import config
from numba.core import codegen

_FEATURES = (codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")

IS_AMD = "+sse4a" in _FEATURES  # no other maker has these instructions
HAS_AVX512 = "+avx512f" in _FEATURES
HAS_BFLOAT16 = "+avx512bf16" in _FEATURES
