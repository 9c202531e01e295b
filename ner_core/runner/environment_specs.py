"""Environment specifications: the Python version and the pinned version of every package."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from platformdirs import user_cache_path

from ner_core.errors import InputError, quote


@dataclass(frozen=True)
class EnvironmentSpec:
    """The field names are stored keys. `offered` pins the packages that students may import."""

    name: str
    offered: tuple[str, ...]
    dependencies: tuple[str, ...] = ()
    # A version to fetch from conda-forge; if empty, the Python that runs nerboard is used.
    python: str = ""

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        offered, dependencies = tuple(fields["offered"]), tuple(fields["dependencies"])
        return cls(fields["name"], offered, dependencies, fields["python"])

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def pins(self) -> tuple[str, ...]:
        return (*self.offered, *self.dependencies)

    @property
    def summary(self) -> str:
        python = [f"Python {self.python}"] if self.python else []
        return ", ".join(python + [pin.replace("==", " ") for pin in self.offered])


CURRENT_SPEC = EnvironmentSpec(
    "current",
    offered=(
        "nltk==3.10.4",
        "numpy==2.6.0",
        "pandas==3.1.2",
        "scikit-learn==1.10.0",
        "scipy==1.18.1",
    ),
    dependencies=(
        *("click==8.5.1", "cloudpickle==3.1.3", "defusedxml==0.7.1", "joblib==1.6.0"),
        *("narwhals==2.31.0", "python-dateutil==4.0.0", "regex==2027.1.8"),
        *("threadpoolctl==3.8.0", "tqdm==4.70.2", "tzdata==2026.6"),
    ),
)
SPEC_2016 = EnvironmentSpec(
    "2016",
    offered=(
        "nltk==3.2.1",
        "numpy==1.11.1",
        "pandas==0.18.1",
        "scikit-learn==0.17.1",
        "scipy==0.18.0",
    ),
    dependencies=("python-dateutil==2.5.3", "pytz==2016.6.1", "six==1.10.0"),
    python="3.5",
)
BUILT_IN_SPECS = {spec.name: spec for spec in (CURRENT_SPEC, SPEC_2016)}


def get_cache_directory() -> Path:
    """Return the cache that every site and `nerboard check` share, as environments are large."""
    default = user_cache_path("nerboard", appauthor=False)
    return Path(os.environ.get("NERBOARD_CACHE") or default).resolve()


def load_specs() -> dict[str, EnvironmentSpec]:
    """Return the built-in specifications and those that staff defined on this machine, by name."""
    paths = sorted((get_cache_directory() / "recipes").glob("*.json"))
    return BUILT_IN_SPECS | {
        path.stem: EnvironmentSpec.from_dict(json.loads(path.read_text())) for path in paths
    }


def find_spec(name: str) -> EnvironmentSpec:
    specs = load_specs()
    if name not in specs:
        raise InputError(f"there is no environment {quote(name)}; choose from {', '.join(specs)}")
    return specs[name]


def save_spec(spec: EnvironmentSpec) -> None:
    (directory := get_cache_directory() / "recipes").mkdir(parents=True, exist_ok=True)
    temp_path = directory / f"{spec.name}.draft"
    temp_path.write_text(json.dumps(spec.as_dict(), indent=1))
    temp_path.replace(temp_path.with_suffix(".json"))
