"""Two-class LIBLINEAR fits that share one copy of the data.

LIBLINEAR's Python wrapper copies and sorts the matrix for each problem. Building its C structures
here lets every class and fold reuse them, and lets fits run side by side without the GIL.
"""

import ctypes
from typing import TYPE_CHECKING

import numpy as np
from liblinear import liblinear

from docsort.features.kernels.native import kernel
from docsort.features.kernels.sparse import SparseRows

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

# Both are primal solvers, which use no random numbers and can start from an earlier solution.
SOLVERS = {"logistic": 0, "svm": 2}
# LIBLINEAR calls a function with each line of its log. The wrapper's quiet one is in Python,
# where Ctrl-C is raised and then lost. This one is C that reads a flag and ignores any argument.
_PRINT_NOTHING = ctypes.cast(ctypes.pythonapi.Py_IsInitialized, liblinear.PRINT_STRING_FUN)


class Problem:
    """A matrix in LIBLINEAR's form, with a bias column. For one thread at a time."""

    def __init__(self, matrix: csr_matrix) -> None:
        self._matrix = matrix
        rows = np.arange(matrix.shape[0] + 1)
        self._nodes = np.empty(matrix.nnz + 2 * matrix.shape[0], np.dtype(liblinear.feature_node))
        self._starts = matrix.indptr + 2 * rows

    def solve(
        self,
        rows: np.ndarray,
        positive: np.ndarray,
        scales: np.ndarray | None,
        loss: str,
        costs: tuple[float, float],
        tolerance: float,
        start: np.ndarray | None = None,
    ) -> np.ndarray:
        """Weights, bias last, that tell the `positive` among `rows` from the rest.

        There must be both. With `scales`, the columns are scaled and the rows then have length 1.
        `costs` is C for a positive and for a negative row.
        """
        width, nodes = self._matrix.shape[1] + 1, self._nodes
        _fill(*SparseRows.of(self._matrix), rows, width, scales, nodes["index"], nodes["value"])
        # With the labels 1 and -1, LIBLINEAR points the weights at 1 whichever comes first.
        labels = np.where(positive, 1.0, -1.0)
        addresses = nodes.ctypes.data + self._starts[rows] * nodes.itemsize
        problem = liblinear.problem.__new__(liblinear.problem)
        problem.l, problem.n, problem.bias = len(rows), width, 1.0
        problem.y = labels.ctypes.data_as(type(problem.y))
        problem.x = addresses.ctypes.data_as(type(problem.x))
        # The constructor would set the print function, for the fits on other threads too.
        parameter = liblinear.parameter.__new__(liblinear.parameter)
        parameter.set_to_default_values()
        parameter.solver_type, parameter.eps, parameter.nr_weight = SOLVERS[loss], tolerance, 2
        parameter.weight_label = (ctypes.c_int * 2)(1, -1)
        parameter.weight = (ctypes.c_double * 2)(*costs)
        if start is not None:
            parameter.init_sol = start.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
        liblinear.liblinear.set_print_string_function(_PRINT_NOTHING)
        model = liblinear.liblinear.train(problem, parameter)
        try:  # The wrapper's class for a model has a finaliser, which would also lose Ctrl-C.
            field = ctypes.cast(model, ctypes.c_void_p).value + liblinear.model.w.offset
            weights = ctypes.POINTER(ctypes.c_double).from_address(field)
            return np.ctypeslib.as_array(weights, (width,)).copy()
        finally:
            liblinear.liblinear.free_and_destroy_model(model)


@kernel
def _fill(
    values: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    bias_column: int,
    scales: np.ndarray | None,
    node_columns: np.ndarray,
    node_values: np.ndarray,
) -> None:
    """Each of `rows`: its entries with columns counted from 1, the bias, and an end mark.

    The nodes have room for every row of the matrix, with two more than its entries for each.
    """
    for row in rows:
        shift, squares = 2 * row, 1e-30
        start, stop = offsets[row], offsets[row + 1]
        for at in range(start, stop):
            value = values[at] if scales is None else values[at] * scales[columns[at]]
            node_columns[at + shift], node_values[at + shift] = columns[at] + 1, value
            squares += value * value
        if scales is not None:
            node_values[start + shift : stop + shift] *= 1 / np.sqrt(squares)
        node_columns[stop + shift], node_values[stop + shift] = bias_column, 1.0
        node_columns[stop + shift + 1] = -1
