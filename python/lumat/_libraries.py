"""Where pip puts NVIDIA's libraries."""

from __future__ import annotations

import os
from importlib.util import find_spec

# CUDA 13's wheels share one folder; earlier ones have one each.
_FOLDERS = ("cu13", "cuda_nvrtc", "npp", "cufft", "cublas", "nvjpeg", "nvtx")


def folders_of_wheels() -> list[str]:
    spec = find_spec("nvidia")
    roots = spec.submodule_search_locations if spec else None
    return [os.path.join(root, name, "lib") for root in roots or () for name in _FOLDERS]
