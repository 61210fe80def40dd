import pytest

from docsort.common.errors import InputError
from docsort.data.options import ReadOptions
from docsort.data.read.labelled import read_corpus

ENGLISH = ["My parcel has still not arrived and nobody answers the telephone"] * 300
RUSSIAN = ["Где моя посылка", "С карты списали деньги дважды", "Курьер не приехал вовремя"]
CHINESE = ["我的包裹在哪里", "信用卡被扣了两次钱", "快递员没有按时到达"]


def table(texts):
    return "text,label\n" + "".join(f"{text},a\n" for text in texts)


def texts_in(path, **options):
    return read_corpus(path, ReadOptions(**options)).texts


@pytest.mark.parametrize(
    ("texts", "encoding"),
    [
        (RUSSIAN, "cp1251"),
        (RUSSIAN, "koi8-r"),
        (CHINESE, "gbk"),
        (["荷物がまだ届きません", "料金が二重に請求されています"], "cp932"),
        (["£20 refund", "très vite"], "cp1252"),
        (["naïve résumé"], "cp1252"),
        (["it’s late"], "cp1252"),
        (["25°C and ½ price", "où est ma commande"], "cp1252"),
        ([*ENGLISH * 30, "£20"], "cp1252"),
        (["<meta charset=iso-8859-1> it’s"], "cp1252"),
        (["語" * 30_000], "utf-8"),
        (["1 +AGEAYg- 2", "~{<:Ky2;S{~}"], "ascii"),
        (["\x01\x02\x1b[0m"], "ascii"),
        (ENGLISH + RUSSIAN, "cp1251"),
        (ENGLISH + CHINESE, "gbk"),
    ],
)
def test_a_file_is_read_as_it_was_written(write, texts, encoding):
    assert texts_in(write("a.csv", table(texts), encoding)) == texts


@pytest.mark.parametrize("above", [[], ENGLISH])
@pytest.mark.parametrize("texts", [["it’s late"], ["crème brûlée"], RUSSIAN, CHINESE])
def test_a_stray_byte_in_utf8_is_refused_with_its_place(write, above, texts):
    path = write("a.csv", table(above + texts).encode() + b"caf\xe9,a\n")
    with pytest.raises(InputError, match=r"not valid utf-8 near .*caf.*--encoding"):
        texts_in(path)


@pytest.mark.parametrize(
    ("texts", "encoding"),
    [
        ([*ENGLISH, "Gdzie jest moja przesyłka"], "cp1250"),
        (["Zażółć gęślą jaźń"], "cp1250"),
    ],
)
def test_an_encoding_that_is_not_evident_must_be_named(write, texts, encoding):
    path = write("a.csv", table(texts), encoding)
    with pytest.raises(InputError, match="--encoding"):
        texts_in(path)
    assert texts_in(path, encoding=encoding) == texts


def test_one_row_of_utf8_among_windows_rows_is_refused(write):
    path = write("a.csv", table([*ENGLISH, "£1 £2 £3"]).encode("cp1252") + "café,a\n".encode())
    with pytest.raises(InputError, match=r"in several.*--encoding"):
        texts_in(path)


def test_an_unknown_encoding_is_refused(write):
    with pytest.raises(InputError, match="klingon is unknown"):
        texts_in(write("a.csv", table(["x"])), encoding="klingon")


@pytest.mark.parametrize(
    ("texts", "encoding"),
    [(RUSSIAN, "cp1251"), (["£20", "très vite", *ENGLISH[:3]], "cp1252")],
)
def test_each_file_of_a_folder_has_its_own_encoding(write, tmp_path, texts, encoding):
    for number, text in enumerate(texts):
        write(f"a/{number}.txt", text, encoding)
    write("b/unicode.txt", "très")
    assert texts_in(tmp_path) == [*texts, "très"]


def test_a_file_too_short_to_show_its_encoding_is_left_out(write, tmp_path, notes):
    write("a/1.txt", "Да", "cp1251")
    write("a/2.txt", "Yes")
    assert texts_in(tmp_path) == ["Yes"]
    assert "1.txt" in notes.text and "--encoding" in notes.text
    assert texts_in(tmp_path, encoding="cp1251") == ["Да", "Yes"]
