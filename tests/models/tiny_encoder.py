"""A made-up encoder with random weights, in the sentence-transformers layout."""

import csv
import json
import re
import string
from collections import Counter

import numpy as np
from safetensors.numpy import save_file

from docsort.data.dataset import SAMPLE_FILE

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
UNSEEN_WORDS = ["giraffe", "violin"]  # It has them whole, and no ticket has them.
PIECES, WIDTH, INNER, LAYERS, HEADS, LIMIT = 800, 48, 64, 2, 4, 40


def vocabulary():
    with SAMPLE_FILE.open(encoding="utf-8", newline="") as file:
        text = " ".join(f"{row['text']} {row['label']}" for row in csv.DictReader(file))
    words = [word for word, _ in Counter(re.findall("[a-z]{2,}", text.lower())).most_common(600)]
    letters = string.ascii_lowercase + string.digits
    pieces = [*letters, *string.punctuation, *(f"##{letter}" for letter in letters)]
    return list(dict.fromkeys([*SPECIAL, *pieces, *UNSEEN_WORDS, "query", "want", "app", *words]))


def tokenizer(pieces):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": i, "content": piece, "special": True, **flags} for i, piece in enumerate(SPECIAL)
        ],
        "normalizer": {
            "type": "BertNormalizer",
            "strip_accents": None,
            **dict.fromkeys(["clean_text", "handle_chinese_chars", "lowercase"], True),
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {piece: i for i, piece in enumerate(pieces)},
        },
    }


def tensors():
    rng, found = np.random.default_rng(0), {}

    def add(name, shape, spread, mean=0.0, bias=True):
        found[f"{name}.weight"] = rng.normal(mean, spread, shape)
        if bias:
            found[f"{name}.bias"] = rng.normal(0, 0.05, shape[0])

    add("embeddings.word_embeddings", (PIECES, WIDTH), 1, bias=False)
    add("embeddings.position_embeddings", (LIMIT + 8, WIDTH), 0.2, bias=False)
    add("embeddings.token_type_embeddings", (2, WIDTH), 0.2, bias=False)
    add("embeddings.LayerNorm", (WIDTH,), 0.1, 1)
    for layer in (f"encoder.layer.{i}" for i in range(LAYERS)):
        for name in "self.query", "self.key", "self.value", "output.dense":
            add(f"{layer}.attention.{name}", (WIDTH, WIDTH), 0.1)
        add(f"{layer}.intermediate.dense", (INNER, WIDTH), 0.1)
        add(f"{layer}.output.dense", (WIDTH, INNER), 0.1)
        for name in "attention.output", "output":
            add(f"{layer}.{name}.LayerNorm", (WIDTH,), 0.1, 1)
    return {name: array.astype(np.float32) for name, array in found.items()}


def write_encoder(folder, pooling="mean_tokens", prompt="", **config):
    """`config` replaces entries of config.json."""
    modules = {"": "Transformer", "1_Pooling": "Pooling", "2_Normalize": "Normalize"}
    files = {
        "modules.json": [
            {"idx": i, "name": str(i), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for i, (path, kind) in enumerate(modules.items())
        ],
        "config.json": {
            "model_type": "bert",
            "vocab_size": PIECES,
            "max_position_embeddings": LIMIT + 8,
            "num_hidden_layers": LAYERS,
            "hidden_size": WIDTH,
            "num_attention_heads": HEADS,
            "intermediate_size": INNER,
            **config,
        },
        "sentence_bert_config.json": {"max_seq_length": LIMIT},
        "config_sentence_transformers.json": {"prompts": {"p": prompt}, "default_prompt_name": "p"},
        "1_Pooling/config.json": {
            "word_embedding_dimension": WIDTH,
            f"pooling_mode_{pooling}": True,
        },
        "tokenizer.json": tokenizer(vocabulary()),
    }
    (folder / "1_Pooling").mkdir(parents=True)
    for name, contents in files.items():
        (folder / name).write_text(json.dumps(contents))
    (folder / "README.md").write_text("---\nlicense: cc0-1.0\n---\nMade up for tests.\n")
    (folder / "LICENSE").write_text("Anyone may use these random numbers.\n")
    save_file(tensors(), folder / "model.safetensors")
    return folder
