"""Detect the built-in classifiers' source code in a submission, whichever classifier it trains."""

from functools import cache
from importlib.resources import files

import numpy as np

from ner_core.runner.inspection import CodeSketch, compute_code_sketch

# Every built-in classifier needs at least three of these modules.
_MODULE_FILES = ("attributes.py", "features.py", "linear.py", "maxent.py", "reference.py", "svm.py")


def compute_built_in_code_share(sketch: CodeSketch) -> float:
    """Return the largest share of any one built-in module that the code in `sketch` contains."""
    return max(float(np.isin(module, sketch).mean()) for module in _compute_module_sketches())


@cache
def _compute_module_sketches() -> list[CodeSketch]:
    package = files("ner_core.classifiers")
    return [compute_code_sketch({name: (package / name).read_bytes()}) for name in _MODULE_FILES]
