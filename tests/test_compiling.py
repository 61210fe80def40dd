"""The first answer, with an empty cache of kernels and with a filled one."""

import pytest

from docsort.data.dataset import SAMPLE_FILE

TEXT = "my parcel is late"


def test_a_cache_that_was_filled_for_a_generic_cpu_is_used_as_it_is(saved, python, run, tmp_path):
    """As in the manual's image. The first commands also show what a compile need not import."""
    cache, model = tmp_path / "kernels", saved("auto")
    variables = {"NUMBA_CACHE_DIR": str(cache), "NUMBA_CPU_NAME": "generic"}

    def docsort(*arguments):
        result = python("-X", "importtime", "-m", "docsort", *arguments, **variables)
        assert result.status == 0, result.err
        return result

    imported = docsort("predict", model, "--data", SAMPLE_FILE).err
    assert "numba.np.npyfuncs" in imported
    assert "numba.np.arraymath" not in imported
    docsort("explain", model, "Fill the cache.")
    filled = {path: path.stat().st_mtime_ns for path in cache.iterdir()}
    (found,), (expected,) = docsort("predict", model, TEXT).lines, run("predict", model, TEXT).lines
    assert found == pytest.approx(expected, abs=1e-3)
    docsort("explain", model, TEXT)
    assert {path: path.stat().st_mtime_ns for path in cache.iterdir()} == filled


def test_a_users_own_numba_code_is_compiled_as_usual(python, write, tmp_path):
    write(
        "own.py",
        "import numba, numpy as np\n"
        "from docsort.features.kernels.native import kernel\n"
        "print(kernel(lambda n: len(np.zeros(min(n, 9))))(3))\n"
        "print(numba.njit(lambda n: {'a': np.median(np.zeros(min(n, 9)) + 2)}['a'])(3))\n"
        "print(kernel(lambda x: x.sum())(np.arange(4)))\n",
    )
    result = python("own.py", NUMBA_CACHE_DIR=str(tmp_path / "kernels"))
    assert result.out.split() == ["3", "2.0", "6"], result.err
