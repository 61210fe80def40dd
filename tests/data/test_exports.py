"""Files in the layouts that other tools write."""

import json

import polars as pl
import pytest

from docsort.common.errors import InputError
from docsort.data.options import ReadOptions
from docsort.data.read.documents import read_documents
from docsort.data.read.labelled import read_corpus
from docsort.data.read.table import read_table

TEXTS = ["my card was charged twice", "the parcel, sadly, is late", "the fee and the parcel"] * 2
SINGLE = ["pay", "post", "pay"] * 2
LISTS = [["pay"], ["post"], ["pay", "post"]] * 2
CLASSES = ["pay", "post"]


def listed(label):
    return label if isinstance(label, list) else [label]


def marks(label):
    return {name: int(name in listed(label)) for name in CLASSES}


def annotation(label, question="topic", **notes):
    result = {"from_name": question, "type": "choices", "value": {"choices": listed(label)}}
    return {"completed_by": 1, "result": [result], "was_cancelled": False} | notes


def task(text, *annotations):
    guess = [annotation("guess")]
    return {"id": 1, "data": {"text": text}, "annotations": annotations, "predictions": guess}


def flat_task(text, label):
    cell = {"choices": label} if len(listed(label)) > 1 else listed(label)[0]
    return {"annotation_id": 1, "annotator": 1, "choice": cell, "lead_time": 2.5, "text": text}


# Each gives a row from a text and its label or labels.
LAYOUTS = {
    "label studio": lambda text, label: task(text, annotation(label)),
    "label studio, flat": flat_task,
    "doccano": lambda text, label: {"id": 1, "text": text, "label": listed(label), "Comments": []},
    "doccano 1.5": lambda text, label: {"id": 1, "data": text, "label": listed(label)},
    "doccano 1.7": lambda text, label: {"id": 1, "text": text, "label": listed(label)},
    "doccano, intents": lambda text, label: {"text": text, "cats": listed(label), "Comments": []},
    "doccano 1.0": lambda text, label: {
        "text": text,
        "annotations": [{"label": name, "user": 1} for name in listed(label)],
    },
    "prodigy": lambda text, label: {
        "text": text,
        "options": [{"id": name, "text": name} for name in CLASSES],
        "_view_id": "choice",
        "accept": listed(label),
        "answer": "accept",
    },
    "spacy": lambda text, label: {"text": text, "cats": marks(label), "lang": "en"},
    "spacy, pairs": lambda text, label: [text, {"cats": marks(label)}],
    "argilla": lambda text, label: {
        "fields": {"review": text},
        "metadata": {"category": "web"},
        "suggestions": {"topic": {"value": "guess", "score": 0.9}},
        "responses": {"topic": [{"value": label, "user_id": "u"}]},
        "status": "completed",
    },
    "argilla, flat": lambda text, label: {
        "status": "completed",
        "text": text,
        "label.responses": [label, label],
        "label.responses.status": ["submitted", "submitted"],
        "label.suggestion": "guess",
    },
    "argilla 1": lambda text, label: {
        "text": text,
        "prediction": [{"label": "guess", "score": 0.9}],
        "annotation": label,
        "annotation_agent": "ann",
        "status": "Validated",
    },
    "argilla 1, feedback": lambda text, label: {
        "text": text,
        "topic": [{"user_id": "u", "value": label, "status": "submitted"}],
        "topic-suggestion": "guess",
    },
    "kaggle": lambda text, label: {"id": 1, "comment_text": text} | marks(label),
    "nested fields": lambda text, label: {"ticket": {"body": text, "category": label}},
    "named objects": lambda text, label: {
        "body": text,
        "labels": [{"id": 1, "name": name} for name in listed(label)],
    },
}
FLAT = ["label studio, flat", "spacy", "argilla, flat", "kaggle"]


@pytest.fixture
def read(write):
    def read(rows, kind="jsonl", **options):
        if kind == "csv":
            cells = [
                {k: v if type(v) is str else json.dumps(v) for k, v in r.items()} for r in rows
            ]
            content = pl.DataFrame(cells).write_csv()
        else:
            content = "\n".join(map(json.dumps, rows)) if kind == "jsonl" else json.dumps(rows)
        return read_corpus(write(f"a.{kind}", content), ReadOptions(**options))

    return read


@pytest.mark.parametrize("labels", [SINGLE, LISTS], ids=["single", "lists"])
@pytest.mark.parametrize(
    ("name", "kind"),
    [*((n, kind) for n in LAYOUTS for kind in ("json", "jsonl")), *((n, "csv") for n in FLAT)],
)
def test_an_export_needs_no_flags(read, tmp_path, name, kind, labels):
    corpus = read(list(map(LAYOUTS[name], TEXTS, labels, strict=False)), kind)
    assert (corpus.texts, corpus.labels) == (TEXTS, labels)
    path = tmp_path / f"a.{kind}"
    assert read_corpus(path, ReadOptions(), prefer=corpus.options).digest() == corpus.digest()
    assert read_corpus(path, corpus.options).digest() == corpus.digest()
    assert read_table(path, ReadOptions(), needs_labels=True).labels == labels
    assert next(read_documents(path, ReadOptions())).texts == TEXTS


@pytest.mark.parametrize("name", ["spacy", "argilla", "argilla 1, feedback", "nested fields"])
def test_parquet_keeps_the_nesting(tmp_path, name):
    pl.DataFrame(list(map(LAYOUTS[name], TEXTS, LISTS, strict=False))).write_parquet(
        tmp_path / "a.parquet"
    )
    corpus = read_corpus(tmp_path / "a.parquet", ReadOptions())
    assert (corpus.texts, corpus.labels) == (TEXTS, LISTS)


def test_rasa_s_examples_are_the_rows(read):
    rows = [{"text": t, "intent": i, "entities": []} for t, i in zip(TEXTS, SINGLE, strict=True)]
    patterns = [{"name": "zip", "pattern": "[0-9]{5}"}]
    whole = {"rasa_nlu_data": {"regex_features": patterns, "common_examples": rows}}
    assert read(whole, "json").labels == SINGLE


def test_spacy_s_paragraphs_are_the_rows(read):
    cats = [[{"label": k, "value": v} for k, v in marks(label).items()] for label in LISTS]
    rows = [{"raw": text, "cats": own} for text, own in zip(TEXTS, cats, strict=True)]
    corpus = read([{"id": 0, "paragraphs": rows}], "json")
    assert (corpus.texts, corpus.labels) == (TEXTS, LISTS)


def test_the_annotators_vote(read, notes):
    pay, post, skip = annotation("pay"), annotation("post"), annotation("post", was_cancelled=True)
    corpus = read(
        [
            task("most", pay, post, pay),
            task("tie", pay, post),
            task("skipped", skip),
            task("new"),
            task("sure", pay, pay, annotation("post", ground_truth=True)),
        ]
    )
    assert (corpus.labels, corpus.unlabelled) == (["pay", "post"], ["tie", "skipped", "new"])
    assert "1 row on which the annotators disagree (row 2)" in notes.text


def test_of_several_questions_one_must_be_named(read):
    both = annotation("pay")
    both["result"] += annotation("sad", "mood")["result"]
    with pytest.raises(InputError, match=r"could be 'annotations\.topic', 'annotations\.mood'"):
        read([task("x", both)])
    assert read([task("x", both)], label_columns=("annotations.mood",)).labels == ["sad"]
    path = "annotations.0.result.0.value.choices.0"
    assert read([task("x", both)], label_columns=(path,)).labels == ["pay"]


def test_a_taxonomy_s_path_is_one_label(read):
    chosen = {"result": [{"from_name": "t", "value": {"taxonomy": [["Pay", "Refund"]]}}]}
    assert read([task("x", chosen)]).labels == ["Pay > Refund"]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("doccano", {"label": []}),
        ("doccano 1.7", {"label": []}),
        ("prodigy", {"answer": "reject"}),
        ("prodigy", {"answer": "ignore"}),
        ("prodigy", {"accept": []}),
        ("spacy", {"cats": {}}),
        ("argilla", {"responses": {}}),
        ("argilla 1", {"status": "Discarded"}),
        ("argilla, flat", {"label.responses.status": ["discarded", "draft"]}),
        ("kaggle", {"pay": None, "post": None}),
    ],
)
def test_a_label_that_nobody_vouches_for_is_not_learnt(read, name, change):
    corpus = read(
        [LAYOUTS[name]("x", "pay") | change, *map(LAYOUTS[name], TEXTS, SINGLE, strict=False)]
    )
    assert (corpus.labels, corpus.unlabelled) == (SINGLE, ["x"])


def test_rejections_are_counted_or_are_the_other_class(write, notes):
    def verdicts(label):
        rows = [{"text": a + label, "label": label, "answer": a} for a in ("accept", "reject")]
        return write(f"{label}.jsonl", "\n".join(map(json.dumps, rows)))

    assert read_corpus(verdicts("pay"), ReadOptions()).labels == ["pay", "not pay"]
    assert read_corpus([verdicts("pay"), verdicts("post")], ReadOptions()).labels == CLASSES
    assert "post.jsonl: left out the labels of 1 row that the annotator rejected" in notes.text


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"text": "x", "cats": {"pay": 0.93, "post": 0.07}}, "a score or a span"),
        ({"text": "x", "label": [{"start": 0, "end": 1, "label": "NAME"}]}, "a score or a span"),
        ({"text": "x", "label": [[0, 1, "NAME"]], "Comments": []}, "nested"),
        (task("x", {"result": [{"value": {"start": 0, "labels": ["NAME"]}}]}), "not evident"),
        (task("x"), "not evident"),
        ({"text": "x", "label.suggestion": "guess"}, "not evident"),
    ],
)
def test_scores_spans_and_guesses_are_not_labels(read, row, cause):
    with pytest.raises(InputError, match=cause):
        read([row] * 3)


def test_paths_name_any_column(read, tmp_path):
    rows = [{"m": {"head": "Hi", "rest": "there", "thread": 7}, "by": [{"team": "pay"}]}]
    corpus = read(
        rows, text_columns=("m.head", "m.rest"), label_columns=("by.team",), group_column="m.thread"
    )
    assert (corpus.texts, corpus.labels, corpus.groups) == (["Hi\nthere"], ["pay"], ["7"])
    batch = next(read_documents(tmp_path / "a.jsonl", ReadOptions(), prefer=corpus.options))
    assert (batch.texts, batch.table.to_dicts()) == (corpus.texts, rows)
    with pytest.raises(InputError, match=r"no column 'm\.typo'.*'m\.head'"):
        read(rows, text_columns=("m.typo",))


def test_a_table_gives_nested_texts_and_labels_plain_columns(write):
    path = write("a.json", json.dumps([task("x", annotation("pay")), task("y")]))
    table = read_table(path, ReadOptions())
    assert (table.frame["text"].to_list(), table.label_columns) == (["x", "y"], ["label"])
    assert table.frame["label"].to_list() == ["pay", None]


@pytest.mark.parametrize(
    ("yes", "no"), [("1.0", "0.0"), ("TRUE", "False"), ("Yes", "no"), ("x", "")]
)
def test_columns_that_say_yes_or_no(write, yes, no):
    path = write("a.csv", f"text,pay,post,via\nw,{yes},{no},a\nx,{yes},{yes},a\ny,{no},{yes},a\n")
    for names in ("pay", "post"), ("Pay..post",):
        labels = read_corpus(path, ReadOptions(label_columns=names)).labels
        assert labels == [["pay"], ["pay", "post"], ["post"]]
    with pytest.raises(InputError, match=r"could be 'pay', 'post', 'via'.*repeat"):
        read_corpus(path, ReadOptions())


def test_a_row_of_zeros_has_none_of_the_labels_and_a_slip_is_named(write):
    rows = "text,pay,post\n" + "x,1,0\ny,0,1\nz,0,0\n" * 10
    assert read_corpus(write("a.csv", rows), ReadOptions()).labels[:3] == [["pay"], ["post"], []]
    for slip in "11", "0.4":
        with pytest.raises(InputError, match=f"column 'post' holds '{slip}' where 0 or 1"):
            read_corpus(write("a.csv", f"{rows}w,0,{slip}\n"), ReadOptions())


@pytest.mark.parametrize("names", [(), ("labels",)])
@pytest.mark.parametrize("again", ["Labels", "Labels.1"])
def test_a_repeated_column_of_labels_is_one_list(write, names, again):
    path = write("a.csv", f"Key,Text,Labels,{again}\nK-1,x,pay,\nK-2,y,post,pay\n")
    assert read_corpus(path, ReadOptions(label_columns=names)).labels == [["pay"], ["post", "pay"]]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("a.txt", "__label__{1},{0}"),
        ("a.txt", "__label__{1} , {0}"),
        ("a.txt", '__label__{1},"{0}"'),
        ("a.txt", "{0}\t__label__{1}"),
        ("a.csv", "__label__{1} {0}"),
        ("a.csv", '"__label__{1} {0}"'),
        ("a.tsv", "__label__{1} {0}"),
    ],
)
def test_fasttext_lines_as_people_save_them(write, name, line):
    corpus = read_corpus(
        write(name, "\n".join(map(line.format, TEXTS, SINGLE, strict=False))), ReadOptions()
    )
    assert (corpus.texts, corpus.labels) == (TEXTS, SINGLE)


def test_a_comma_in_some_fasttext_labels_is_not_their_end(write):
    path = write("a.txt", "__label__a,b one\n__label__c,__label__d two\n__label__c three\n")
    assert read_corpus(path, ReadOptions()).labels == [["a,b"], ["c", "d"], ["c"]]


def test_a_tsv_file_with_no_header_and_cells_of_three_lines(write):
    texts = [f"Subject: help\n{text}\nThanks" for text in TEXTS]
    frame = pl.DataFrame({"label": SINGLE, "text": texts})
    path = write("a.tsv", frame.write_csv(separator="\t", include_header=False))
    corpus = read_corpus(path, ReadOptions())
    assert (corpus.texts, corpus.labels) == (texts, SINGLE)


def test_nearly_empty_columns_with_no_name_are_passed_over_and_named(write, notes):
    rows = [f'{label},"{text}",,,\n' for text, label in zip(TEXTS, SINGLE, strict=True)]
    rows[1] = rows[1].replace(",,,", ",so please call me back,ok,bye")
    corpus = read_corpus(write("a.csv", "v1,v2,,,\n" + "".join(rows)), ReadOptions())
    assert (corpus.texts, corpus.labels) == (TEXTS, SINGLE)
    assert "not read (1 row: 3)" in notes.text


def test_verdicts_still_count_beside_predictions(read):
    predicted = {"label": "pay", "confidence": 0.1234567, "status": "ok"}
    said = [("pay", "accept"), ("post", "accept"), ("pay", "reject")]
    rows = [{"text": "x", "input_label": k, "answer": answer} | predicted for k, answer in said]
    assert read(rows).labels == CLASSES


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ("id,text,label,Comments\n1,x,a#b,[]\n2,y,C#,[]\n", [["a", "b"], ["C#"]]),
        ("label,text\n__label__a __label__b,x\n", [["__label__a", "__label__b"]]),
        ("text\n__label__a x\n__label__b y\n__label__a z\n", ["a", "b", "a"]),
    ],
)
def test_labels_that_a_tool_joined_in_a_csv_file(write, content, labels):
    assert read_corpus(write("a.csv", content), ReadOptions()).labels == labels


def test_records_with_no_responses_yet_have_no_labels(write):
    path = write("a.json", json.dumps([{"text": "x", "label.responses": None}] * 2))
    assert read_table(path, ReadOptions()).unlabelled == [0, 1]
