"""Run a model that `docsort export` wrote, on Python 3.14 or later.

pip install onnxruntime    # And tokenizers, if the JSON file has "subwords".

Classifier("model.onnx").predict("I was charged twice")

Each export to this folder replaces this file, so rename it before you edit it.
"""

import html
import json
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

_SOFT_HYPHEN = "\u00ad"


class Classifier:
    def __init__(self, path: str | Path, options: onnxruntime.SessionOptions | None = None) -> None:
        self.about = json.loads(Path(f"{path}.json").read_text(encoding="utf-8"))
        if self.about.get("version") != 1:
            raise ValueError(f"This client cannot run {path}. Export it as onnx-text again.")
        self.session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        if subwords := self.about["subwords"]:
            from tokenizers import Tokenizer

            self.tokenizer = Tokenizer.from_str(subwords["tokenizer"]).compile()

    def predict(self, text: str) -> dict[str, Any]:
        """What `docsort predict` gives, and the probability of each of `about["labels"]`."""
        names = ["classes", "answered", "confidence", "status", "novelty", "probabilities"]
        classes, answered, confidence, status, novelty, probabilities = (
            output.tolist() for output in self.session.run(names, self.inputs(text))
        )
        labels = [self.about["labels"][i] for i in classes]
        return {
            "label": (labels if self.about["multilabel"] else labels[0]) if answered else None,
            "confidence": None if math.isnan(confidence) else confidence,
            "status": status,
            "novelty": None if math.isnan(novelty) else novelty,
            "probabilities": probabilities,
        }

    def inputs(self, text: str) -> dict[str, np.ndarray]:
        text = re.sub("[\ud800-\udfff]", " ", text)
        texts = {name: blanked(text, rules) for name, rules in self.about["python"].items()}
        inputs = {name: np.frombuffer(x.encode("utf-32-le"), "<i4") for name, x in texts.items()}
        if subwords := self.about["subwords"]:
            text = texts[subwords["text"]].replace(_SOFT_HYPHEN, "")
            text = text.lower() if subwords["lower_case"] else text
            inputs["pieces"] = np.array(self.tokenizer.encode(text).ids, np.int32)
        return inputs


def blanked(text: str, rules: dict[str, Any]) -> str:
    """`text` at the same length, with spaces for its markup and its entities decoded."""
    for pattern in rules["hidden"]:
        text = re.sub(pattern, lambda m: _spaces(m) if m["unclosed"] is None else m[0], text)
    for pattern in rules["breaks"]:
        text = re.sub(pattern, lambda m: "\n".rjust(len(m[0])), text)
    for pattern in rules["blank"]:
        text = re.sub(pattern, _spaces, text)
    text = re.sub(
        rules["entity"], lambda m: html.unescape(m[0]).ljust(len(m[0]), _SOFT_HYPHEN), text
    )
    return _without_replies(text, rules["replies"]) if rules["replies"] else text


def _without_replies(text: str, rules: dict[str, str]) -> str:
    own = re.sub(rules["quoted"], _spaces, text) if ">" in text else text
    kept, is_forward = 0, bool(re.match(rules["forward"], own))
    for found in re.finditer(rules["earlier"], own):
        before = own[kept : found.start()].strip()
        if before and not (is_forward or re.search(rules["forwarded"], before[-60:])):
            own = own[: found.start()]
            break
        kept, is_forward = found.end(), False
    own = re.sub(rules["device"], _spaces, own)
    for name in "signature", "closing":
        own = own.rstrip()
        if tail := re.compile(rules[name]).search(own, len(own) - len(own.lstrip()) + 1):
            own = own[: tail.start()]
    return own.ljust(len(text)) if own else text


def _spaces(match: re.Match[str]) -> str:
    return " " * len(match[0])
