"""Reading an encoder, and running it in Keras and in ONNX Runtime.

The expected coordinates are what sentence-transformers 6.3 gives for the same folders and texts.
"""

import json
from dataclasses import replace

import keras
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from tiny_encoder import LIMIT, write_encoder

from docsort.common.errors import InputError
from docsort.models.keras_weights import set_weights
from docsort.models.parts.encoder import runtime
from docsort.models.parts.encoder.architecture import quantize
from docsort.models.parts.encoder.graph import sentence_vectors, symbolic_inputs
from docsort.models.parts.encoder.hub import ENGLISH, UnavailableError, load_encoder

TEXTS = ["I want a Violin, zzé!", "app"]
ROBERTA = {"model_type": "roberta", "pad_token_id": 0, "hidden_act": "relu"}
VARIANTS = {
    "mean": ({}, [[0.0878, 0.05929, -0.06264], [-0.00899, -0.09227, -0.23277]]),
    "cls": (
        {"pooling": "cls_token", "prompt": "query: ", "hidden_act": "gelu_new"},
        [[0.01817, -0.13477, -0.11087], [0.01415, -0.12672, -0.07921]],
    ),
    "max": (
        {"pooling": "max_tokens", **ROBERTA},
        [[0.10439, 0.25289, 0.12606], [0.04267, 0.01261, -0.07832]],
    ),
}


def in_keras(checkpoint, texts):
    inputs = symbolic_inputs()
    model = keras.Model(inputs, sentence_vectors(checkpoint.architecture, inputs))
    set_weights(model, checkpoint.weights)
    return keras.ops.convert_to_numpy(model(checkpoint.subwords.cut(texts).padded()))


def in_8_bits(checkpoint, texts, precise=False):
    engine = runtime.Runtime(checkpoint.architecture, quantize(checkpoint.weights), precise)
    return engine.vectors(checkpoint.subwords.cut(texts))


@pytest.fixture(scope="module")
def tiny(tiny_encoder):
    return load_encoder(tiny_encoder)


@pytest.mark.parametrize("variant", VARIANTS)
def test_vectors_are_those_of_the_reference_implementation(variant, tmp_path):
    options, expected = VARIANTS[variant]
    checkpoint = load_encoder(write_encoder(tmp_path, **options))
    texts = [*TEXTS, "", "the app crashes " * 100]
    vectors = in_keras(checkpoint, texts)
    np.testing.assert_allclose(vectors[:2, :3], expected, atol=2e-5)
    np.testing.assert_allclose(in_8_bits(checkpoint, texts), vectors, atol=0.01)


def test_the_real_english_encoder_gives_the_reference_vectors(real_hub):
    texts = ["Where is my parcel? It should have come on Monday.", "Ça coûte 12 € — 今日の天気は?"]
    try:
        checkpoint = load_encoder("auto", texts[:1])
    except UnavailableError as error:
        pytest.skip(str(error))
    assert ENGLISH.revision in checkpoint.notice
    assert "licence mit" in checkpoint.notice
    vectors = in_keras(checkpoint, texts)
    expected = [[-0.08198, 0.0515, 0.05808, 0.03444], [-0.06025, 0.03092, 0.03535, 0.03596]]
    np.testing.assert_allclose(vectors[:, :4], expected, atol=2e-5)
    assert (in_8_bits(checkpoint, texts) * vectors).sum(axis=1).min() > 0.997


def test_the_precise_runtime_is_a_hundred_times_as_near_to_the_saved_layers(tiny):
    inputs = symbolic_inputs()
    model = keras.Model(inputs, sentence_vectors(tiny.architecture, inputs, quantized=True))
    set_weights(model, quantize(tiny.weights))
    expected = keras.ops.convert_to_numpy(model(tiny.subwords.cut(TEXTS).padded()))
    rough, fine = (np.abs(in_8_bits(tiny, TEXTS, p) - expected).mean() for p in (False, True))
    assert fine < rough / 100


def test_processors_whose_signed_products_overflow_get_the_same_vectors(tiny, monkeypatch):
    expected = in_8_bits(tiny, TEXTS)
    monkeypatch.setattr(runtime, "_saturates", lambda: True)
    assert (in_8_bits(tiny, TEXTS) == expected).all()


def test_a_long_text_is_read_from_end_to_end_within_the_length_limit(tiny):
    text = "violin " + "app " * 1000 + "giraffe"
    windows = tiny.subwords.cut([text, "app " * (LIMIT - 2), "app " * (LIMIT - 1)])
    assert np.diff(windows.offsets).tolist() == [4, 1, 2]
    assert windows.ids.lengths.max() == LIMIT
    first, last = tiny.subwords.cut(["violin giraffe"]).ids.values[1:3]
    assert (windows.ids[0][1], windows.ids[3][-2]) == (first, last)


def test_markup_special_tokens_and_broken_unicode_are_read_as_plain_text(tiny):
    ids = tiny.subwords.cut(["<b>app</b> &amp; \ud83d", "app &", "[SEP]", "[ sep ]"]).ids
    assert (ids[0].tolist(), ids[2].tolist()) == (ids[1].tolist(), ids[3].tolist())


def test_the_folder_may_ask_for_lower_case(tiny):
    cased = json.loads(tiny.subwords.definition)
    cased["normalizer"]["lowercase"] = False
    subwords = replace(tiny.subwords, definition=json.dumps(cased))
    assert subwords.cut(["APP"]).ids.values[1] == 1  # The unknown piece.
    lowered = replace(subwords, lower_case=True).cut(["APP", "app"]).ids
    assert lowered[0].tolist() == lowered[1].tolist()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"model_type": "mpnet"}, "of the type mpnet"),
        ({"auto_map": {"AutoModel": "own.Model"}}, "code of its own"),
        ({"position_embedding_type": "relative_key"}, "attention is not BERT's"),
        ({"hidden_act": "silu"}, "activation is silu"),
        ({"pooling": "lasttoken"}, "pooling is lasttoken"),
        ({"num_hidden_layers": 3}, "weights lack encoder.layer.2"),
        ({"intermediate_size": 7}, "do not match its config.json"),
        ({"vocab_size": 100}, "more pieces than its weights"),
        ({"hidden_size": None}, "sizes are not valid"),
        ({"prompt": "app " * LIMIT}, "length limit"),
    ],
)
def test_another_architecture_is_refused_with_the_reason(options, reason, tmp_path):
    with pytest.raises(InputError, match=f"Cannot use the encoder .*{reason}"):
        load_encoder(write_encoder(tmp_path, **options))


@pytest.mark.parametrize(
    ("name", "contents", "reason"),
    [
        ("modules.json", None, "not in the sentence-transformers layout"),
        ("modules.json", '[{"type": "a.Transformer"}, {"type": "a.Dense"}]', "Transformer, Dense"),
        ("modules.json", "[1]", "incomplete or damaged"),
        ("config.json", "{", "config.json is not JSON"),
        ("model.safetensors", None, "no model.safetensors"),
        ("model.safetensors", "version 1", "model.safetensors is damaged"),
        ("tokenizer.json", "{}", "tokenizer is damaged"),
        ("1_Pooling/config.json", None, "pooling module has no config.json"),
    ],
)
def test_a_damaged_folder_is_refused_with_the_reason(name, contents, reason, tmp_path):
    path = write_encoder(tmp_path) / name
    path.unlink() if contents is None else path.write_text(contents)
    with pytest.raises(InputError, match=reason):
        load_encoder(tmp_path)


def test_half_precision_weights_under_a_prefix_are_read(tiny, tmp_path):
    path = write_encoder(tmp_path) / "model.safetensors"
    save_file({f"bert.{name}": a.astype("bfloat16") for name, a in load_file(path).items()}, path)
    found = in_8_bits(load_encoder(tmp_path), TEXTS)
    np.testing.assert_allclose(found, in_8_bits(tiny, TEXTS), atol=0.01)
