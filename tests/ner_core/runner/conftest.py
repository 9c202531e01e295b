import pytest

from ner_core.runner.environment import ensure_environment
from ner_core.runner.environment_specs import CURRENT_SPEC


@pytest.fixture(scope="session")
def environment():
    return ensure_environment(CURRENT_SPEC)
