"""Read an encoder from a folder in the sentence-transformers layout. No code in it runs."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from docsort.models.parts.base import Config, Weights
from docsort.models.parts.encoder.architecture import Architecture
from docsort.models.parts.encoder.subwords import Subwords

WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"
LICENCES = ("LICENSE", "LICENSE.txt", "LICENSE.md", "NOTICE")
# Everything else that is read, but for the pooling module's folder.
DESCRIPTIONS = (
    *("modules.json", "config.json", "sentence_bert_config.json", "tokenizer_config.json"),
    *("config_sentence_transformers.json", "README.md", *LICENCES),
)

_ROBERTAS = ("roberta", "xlm-roberta", "camembert")  # Their positions start after the padding id.
_ACTIVATIONS = {"gelu_new": "gelu_tanh", "gelu_pytorch_tanh": "gelu_tanh"}
_POOLINGS = {"cls_token": "cls", "max_tokens": "max", "mean_tokens": "mean"}
_POOLINGS["mean_sqrt_len_tokens"] = "mean"  # They differ only in the vector's length.
_SOURCES = {
    "qkv": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attended": ("attention.output.dense",),
    "attended_norm": ("attention.output.LayerNorm",),
    "expanded": ("intermediate.dense",),
    "output": ("output.dense",),
    "output_norm": ("output.LayerNorm",),
}


@dataclass(frozen=True)
class Checkpoint:
    architecture: Architecture
    weights: Weights  # float32, as `Architecture.shapes` gives them.
    subwords: Subwords  # Its window is the model's own length limit.
    source: str  # Its address, or its folder's name.
    notice: str  # That, and its licence.


def read_checkpoint(folder: Path, source: str, prefix: str | None = None) -> Checkpoint:
    """Raises ValueError with the reason. `prefix` stands in for the folder's own prompt."""
    architecture, first_position, own_prefix = describe(folder)
    for name in WEIGHTS, TOKENIZER:
        if not (folder / name).is_file():
            raise ValueError(f"it has no {name}")
    subwords = Subwords(
        (folder / TOKENIZER).read_text(encoding="utf-8"),
        own_prefix if prefix is None else prefix,
        bool(_json(folder / "sentence_bert_config.json").get("do_lower_case")),
        architecture.positions,
    )
    subwords.check(architecture.vocabulary, architecture.positions)
    weights = _weights(folder / WEIGHTS, architecture, first_position)
    return Checkpoint(architecture, weights, subwords, source, _notice(folder, source))


def describe(folder: Path) -> tuple[Architecture, int, str]:
    """The architecture, the first position's row, and the prefix. It needs only the small files."""
    for name in "modules.json", "config.json":
        if not (folder / name).is_file():
            raise ValueError(f"it has no {name}, so it is not in the sentence-transformers layout")
    try:
        return _describe(folder)
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"its settings are incomplete or damaged ({error})") from error


def _describe(folder: Path) -> tuple[Architecture, int, str]:
    modules, config = _json(folder / "modules.json"), _json(folder / "config.json")
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    if kinds not in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"]):
        raise ValueError(f"its modules are {', '.join(kinds)}, not a Transformer and its Pooling")
    if (kind := config.get("model_type")) not in ("bert", *_ROBERTAS):
        raise ValueError(f"it is of the type {kind}, not bert, {', '.join(_ROBERTAS)}")
    if config.get("auto_map"):
        raise ValueError("it needs code of its own")
    if config.get("position_embedding_type", "absolute") != "absolute" or config.get("is_decoder"):
        raise ValueError("its attention is not BERT's")
    prompts = _json(folder / "config_sentence_transformers.json")
    named = prompts.get("prompts") or {}
    prefix = named.get(prompts.get("default_prompt_name")) or named.get("classification") or ""
    if not (pooling := _json(folder / modules[1]["path"] / "config.json")):
        raise ValueError("its pooling module has no config.json")
    if prefix and not pooling.get("include_prompt", True):
        raise ValueError("its pooling leaves out the prompt")
    first_position = config.get("pad_token_id", 1) + 1 if kind in _ROBERTAS else 0
    positions = config["max_position_embeddings"] - first_position
    limit = _json(folder / "sentence_bert_config.json").get("max_seq_length")
    limit = limit or _json(folder / "tokenizer_config.json").get("model_max_length") or positions
    activation = config.get("hidden_act", "gelu")
    architecture = Architecture(
        config["vocab_size"],
        int(min(positions, limit)),
        config["num_hidden_layers"],
        config["hidden_size"],
        config["num_attention_heads"],
        config["intermediate_size"],
        float(config.get("layer_norm_eps", 1e-12)),
        _ACTIVATIONS.get(activation, activation),
        _pooling(pooling),
    )
    return architecture, first_position, prefix


def _json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise ValueError(f"its {path.name} is not JSON") from error


def _pooling(config: Config) -> str:
    """Older folders have a switch for each mode."""
    switches = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
    modes = config.get("pooling_mode") or [key.removeprefix("pooling_mode_") for key in switches]
    modes = [modes] if isinstance(modes, str) else modes or ["mean"]
    return " and ".join(_POOLINGS.get(mode, mode) for mode in modes)


def _weights(path: Path, architecture: Architecture, first_position: int) -> Weights:
    import ml_dtypes  # noqa: F401  It teaches NumPy bfloat16.
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        stored = load_file(path)
    except SafetensorError as error:
        raise ValueError(f"its {WEIGHTS} is damaged ({error})") from error
    stored = {re.sub(r"^(bert|roberta)\.", "", name): array for name, array in stored.items()}

    def tensor(name: str) -> np.ndarray:
        if name not in stored:
            raise ValueError(f"its weights lack {name}")
        return stored[name].astype(np.float32, copy=False)

    def joined(*names: str) -> list[np.ndarray]:
        """PyTorch holds a kernel as (units, inputs)."""
        halves = ([tensor(f"{name}.{half}") for name in names] for half in ("weight", "bias"))
        return [np.ascontiguousarray(np.concatenate(arrays).T) for arrays in halves]

    positions = tensor("embeddings.position_embeddings.weight")[first_position:]
    first_segment = tensor("embeddings.token_type_embeddings.weight")[0]
    weights = {
        "pieces": [tensor("embeddings.word_embeddings.weight")],
        "positions": [positions[: architecture.positions] + first_segment],
        "norm": joined("embeddings.LayerNorm"),
    }
    for i in range(architecture.layers):
        for name, sources in _SOURCES.items():
            weights[f"{i}_{name}"] = joined(*(f"encoder.layer.{i}.{own}" for own in sources))
    if {name: [a.shape for a in held] for name, held in weights.items()} != architecture.shapes():
        raise ValueError("its weights do not match its config.json")
    if not all(np.isfinite(array).all() for held in weights.values() for array in held):
        raise ValueError("its weights are not finite")
    return weights


def _notice(folder: Path, source: str) -> str:
    def text(name: str) -> str:
        path = folder / name
        return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""

    stated = re.search(r"^license:\s*(\S+)", text("README.md"), re.MULTILINE)
    lines = [
        f"This model holds the encoder {source}.",
        "Its weights have been rounded to 8 bits, and may have been trained further.",
        f"Its model card gives the licence {stated[1]}." if stated else "",
        *map(text, LICENCES),
    ]
    return "\n".join(filter(None, lines if any(lines[2:]) else [*lines, "It states no licence."]))
