"""A linear part in standard ONNX operators, with its weights as small as the model has them."""

from typing import Any

import numpy as np

from docsort.features.kernels.ragged import Ragged, offsets_of
from docsort.features.ngrams import TfidfNgrams
from docsort.features.onnx.arrays import add_at, ranges
from docsort.features.onnx.graph import Value
from docsort.features.onnx.ngrams import OnnxRow, column_order, tfidf_row
from docsort.features.onnx.tokens import OnnxText
from docsort.features.tokens import Tokenizer
from docsort.models.parts.base import OnnxPart
from docsort.models.parts.linear.minifloats import LEVELS, decode
from docsort.models.parts.linear.model import SMALLEST_SQUARE, LinearModel
from docsort.models.parts.linear.pruned import PrunedModel

Sums = tuple[Value, Value | None]  # x @ kernel, and x² @ squares.


def linear_graph(
    text: OnnxText, tokenizer: Tokenizer, ngrams: TfidfNgrams, model: LinearModel | PrunedModel
) -> OnnxPart:
    row, order = tfidf_row(text, tokenizer, ngrams), column_order(ngrams)
    if isinstance(model, PrunedModel):
        sums, squares = _pruned_sums(row, model, order)
    else:
        sums, squares = _dense_sums(row, model, order)
    if squares is not None:
        sums = sums / text.op("Sqrt", squares.maximum(SMALLEST_SQUARE))
    return OnnxPart(row.known, lambda: [sums * model.gain + model.bias])


def _dense_sums(row: OnnxRow, model: LinearModel, order: np.ndarray) -> Sums:
    def product(values: Value, table: np.ndarray) -> Value:
        rows = values.op.constant(table[order])[row.columns].astype(np.float32)
        return (values.unsqueeze(1) * rows).reduce("Sum", axis=0)

    squares = None if model.squares is None else product(row.values * row.values, model.squares)
    return product(row.values, model.kernel), squares


def _pruned_sums(row: OnnxRow, model: PrunedModel, order: np.ndarray) -> Sums:
    op, columns = row.values.op, len(model.class_squares)
    listed = Ragged(np.arange(len(model.cell_classes)), offsets_of(model.cell_counts)).take(order)
    counts = op.integers(listed.lengths)
    cells, owners = ranges((counts.cumsum() - counts)[row.columns], counts[row.columns])
    classes = op.constant(model.cell_classes[listed.values])[cells].astype(np.int64)

    def decoded(codes: np.ndarray, wanted: Value) -> Value:
        return op.constant(LEVELS)[op.constant(codes.view(np.uint8))[wanted].astype(np.int64)]

    def product(values: Value, by_feature: np.ndarray, by_class: Any, by_cell: np.ndarray) -> Value:
        """The table of rank 1, and then what each cell differs from that by."""
        usual, by_class = decoded(by_feature[order], row.columns), op.constant(by_class)
        changes = decoded(by_cell[listed.values], cells) - usual[owners] * by_class[classes]
        changed = add_at([columns], classes, values[owners] * changes)
        return (values * usual).reduce("Sum") * by_class + changed

    squared = row.values * row.values
    return (
        product(row.values, model.feature_weights, np.ones(columns), model.cell_weights),
        product(squared, model.feature_squares, decode(model.class_squares), model.cell_squares),
    )
