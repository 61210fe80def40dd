"""What every kind of part provides. Shapes count n documents and c classes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from docsort.common.errors import InputError
from docsort.features.documents import Documents
from docsort.features.kernels.ragged import Ragged

if TYPE_CHECKING:
    from docsort.features.onnx.graph import Value
    from docsort.features.onnx.tokens import OnnxText
    from docsort.models.training.job import Job

Config = dict[str, Any]  # JSON values.
Arrays = dict[str, np.ndarray]
Shape = tuple[int | None, ...]
Weights = dict[str, list[np.ndarray]]  # Each Keras layer's arrays, by the layer's name.


class Activations(NamedTuple):
    logits: np.ndarray  # (n, c)
    hidden: Any  # Whatever the part's own `attribute` needs.
    nearness: np.ndarray | None = None  # (n,): how like a class's rows each is, if it can tell.


class OnnxPart(NamedTuple):
    """A part in an exported graph, which reads one text."""

    known: Value  # As `Featurizer.known`.
    # Adds the nodes for the logits (c,) and any nearness. A cascade puts them in a branch.
    forward: Callable[[], Sequence[Value]]


class Attribution(NamedTuple):
    """A row of `values` for each document, with one value for each of its tokens."""

    values: Ragged
    spans: np.ndarray  # (tokens, 2): where each starts and ends in its text, in order.


class Featurizer(ABC):
    """Texts to the arrays that a part's weights read. It is stored beside the weights."""

    # The dtype and shape of each of `keras_inputs`, with None for a size that varies.
    inputs: ClassVar[dict[str, tuple[str, Shape]]]

    @abstractmethod
    def keras_inputs(self, documents: Documents) -> Arrays: ...

    @abstractmethod
    def known(self, documents: Documents, rows: np.ndarray) -> np.ndarray:
        """Whether each of `rows` holds anything that was met in training."""

    @abstractmethod
    def state(self) -> tuple[Config, Arrays]:
        """The arrays must be flat."""

    @classmethod
    @abstractmethod
    def from_state(cls, config: Config, arrays: Arrays) -> Self:
        """Raises LookupError, TypeError or ValueError if the state is damaged."""


class Part(ABC):
    """A fitted scorer. Only `keras_logits` may import Keras."""

    kind: ClassVar[str]  # Its key in the registry, and in files.
    featurizer_type: ClassVar[type[Featurizer]]
    approximation: ClassVar[str] = ""  # How `attribute` works, where it is not `exact`.
    quantized: ClassVar[bool] = False  # Whether it may have integer weights, which it checks.
    # Whether it is worth skipping for some texts. Its `attribute` then gets no `hidden`.
    costly: ClassVar[bool] = False
    name: str  # Unique in a model. The names of its Keras layers start with it.
    featurizer: Featurizer

    @property
    def exact(self) -> bool:
        """Whether the logits are exactly `attribute`'s values plus a constant."""
        return True

    @property
    def precise(self) -> Part | None:
        """If it is `costly`, and rounds more than its Keras layers do, a twin that does not."""
        return None

    @abstractmethod
    def forward(self, documents: Documents) -> Activations:
        """A document's logits must not depend on the others."""

    @abstractmethod
    def attribute(
        self, documents: Documents, activations: Activations, directions: np.ndarray
    ) -> Attribution:
        """What each token adds to its document's `logits · direction`. `directions` is (n, c)."""

    @abstractmethod
    def candidate_phrases(self, per_class: int) -> list[str]:
        """Phrases among which each class's strongest are likely to be."""

    @abstractmethod
    def keras_logits(self, inputs: dict[str, Any]) -> Any:
        """Apply new Keras layers to symbolic `keras_inputs`. The caller sets their `weights`."""

    def shrunk(self, share: float) -> Part:
        """With about this share of its weights, if it can do with fewer."""
        return self

    def onnx(self, text: OnnxText) -> OnnxPart:
        """The same logits in standard ONNX operators."""
        raise InputError(f"A model with a {self.kind} part cannot be exported.")

    @abstractmethod
    def state(self) -> tuple[Config, Weights]:
        """The weights are named as the layers of `keras_logits` are, less the part's name."""

    @classmethod
    @abstractmethod
    def from_state(
        cls, name: str, featurizer: Any, config: Config, weights: Weights, classes: int
    ) -> Self:
        """Must check every shape, with `check_shapes`: kernels check no bounds."""


@dataclass(frozen=True)
class OutOfFold:
    """A part's logits for `Validation.rows`, each from a fit that did not see the row."""

    logits: np.ndarray
    prior_gain: float  # What such logits usually need to be multiplied by.
    prior_share: float = 1.0  # Its say in a blend, beside the others', before any evidence.
    nearness: np.ndarray | None = None  # As in `Activations`.


@dataclass(frozen=True)
class PartReport:
    """What training chose for a part, whether or not the blend kept it."""

    name: str
    choices: dict[str, float]
    history: list[dict[str, float]] = field(default_factory=list)  # An entry for each epoch.
    weight: float = 0.0  # Its gain in the blend.

    def summary(self) -> dict[str, Any]:
        return {"name": self.name, "weight": self.weight, **self.choices}


class PartTrainer(ABC):
    """One part of one job. The methods are called in this order; `fit_all` only if it is kept."""

    @abstractmethod
    def cross_validate(self) -> OutOfFold: ...

    @abstractmethod
    def fit_all(self) -> Part: ...

    @abstractmethod
    def report(self) -> PartReport: ...


@dataclass(frozen=True)
class PartSpec(ABC):
    """How to train a part. A field at any depth that has an option's name takes its value."""

    @abstractmethod
    def trainer(self, job: Job) -> PartTrainer | None:
        """None if the texts give it no features."""

    def obstacle(self, job: Job) -> str | None:
        """Why this job is better off without the part, if it is."""
        return None

    def reads(self) -> set[str]:
        """The options, and other arguments of `fit`, that affect it."""
        return _field_names(self)

    def sized_as(self, part: Part) -> Self | None:
        """The spec for a part no larger than `part`. None if it does not make such parts."""
        return None

    def with_options(self, given: dict[str, Any]) -> Self:
        return _override(self, given)


def check_shapes(weights: Weights, expected: dict[str, list[tuple[int, ...]]]) -> None:
    if {name: [array.shape for array in arrays] for name, arrays in weights.items()} != expected:
        raise ValueError("its weights do not match its vocabulary and labels")


def check_floats(weights: Weights) -> None:
    if any(array.dtype.kind != "f" for arrays in weights.values() for array in arrays):
        raise ValueError("its weights are not plain arrays of floats")


def _values(spec: Any) -> dict[str, Any]:
    return {field.name: getattr(spec, field.name) for field in fields(spec)}


def _field_names(spec: Any) -> set[str]:
    values = _values(spec)
    return set(values).union(*(_field_names(v) for v in values.values() if is_dataclass(v)))


def _override(spec: Any, given: dict[str, Any]) -> Any:
    changed = {
        name: given.get(name, _override(value, given) if is_dataclass(value) else value)
        for name, value in _values(spec).items()
    }
    return replace(spec, **changed)
