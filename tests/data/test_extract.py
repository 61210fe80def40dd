import gzip
import re
import socket
from email.message import EmailMessage
from html import escape

import docx
import pptx
import pytest
import sample_files as make
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfgen.canvas import Canvas

from docsort.common.errors import InputError
from docsort.data.extract import document, pool
from docsort.data.extract.document import Document
from docsort.data.extract.pool import extract, extract_one
from docsort.data.extract.readers import messages

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:mc="mc"'
RUSSIAN = "Моя посылка до сих пор не пришла, и курьер не отвечает на звонки уже неделю."


def read(name, data, encoding=None):
    """Its text, or its failure."""
    found = extract_one(Document(name, data), encoding)
    return found.failure or found.text


def word(body, prologue=""):
    xml = f"{prologue}<w:document {WORD}><w:body>{body}</w:body></w:document>"
    return make.archive({"word/document.xml": xml})


def odt(body, manifest=""):
    xml = f'<o:document-content xmlns:o="o" xmlns="t"><o:body>{body}</o:body></o:document-content>'
    kind = "application/vnd.oasis.opendocument.text"
    return make.archive({"mimetype": kind, "content.xml": xml, "META-INF/manifest.xml": manifest})


KINDS = {
    "pdf": make.pdf,
    "docx": make.docx,
    "odt": lambda text: odt("".join(f"<p>{escape(line)}</p>" for line in text.splitlines())),
    "eml": make.eml,
    "mbox": lambda text: make.mbox(make.eml(text)),
    "msg": lambda text: make.msg(*text.splitlines()),
    "html": make.html,
    "txt": lambda text: text.encode("utf-16"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_read_whatever_its_name(kind):
    data = KINDS[kind]("Très late\nIt cost £5 & more")
    for name, content in (f"a.{kind.upper()}", data), ("a", data), ("a.gz", gzip.compress(data)):
        assert re.split(r"\n+", read(name, content)) == ["Très late", "It cost £5 & more"]


def test_a_pdf_has_every_page_and_whole_words():
    assert read("a.pdf", make.pdf("The cou-\nrier", "", "left")).split() == [
        "The",
        "courier",
        "left",
    ]
    cannot_print = StandardEncryption("", "owner", canPrint=0)
    assert read("a.pdf", make.pdf("Open to all", encrypt=cannot_print)) == "Open to all"


def test_a_form_has_what_was_filled_in(tmp_path):
    form = Canvas(str(tmp_path / "a.pdf"))
    form.drawString(50, 700, "Complaint")
    form.acroForm.textfield(value="late", x=150, y=690)
    form.save()
    assert read("a.pdf", tmp_path / "a.pdf").split() == ["Complaint", "late"]


def test_rich_text_has_no_commands():
    assert read("a.doc", rb"{\rtf1{\fonttbl{\f0 Arial;}}caf\'e9 \u-10179?\u-8704?}") == "café 😀"


def test_word_has_its_tables_and_headers():
    letter = docx.Document()
    letter.sections[0].header.paragraphs[0].text = "Head"
    letter.add_paragraph("par").add_run("cel\tlate").bold = True
    letter.add_paragraph().add_run("unseen").font.hidden = True
    left, right = letter.add_table(1, 2).rows[0].cells
    left.text, right.add_table(1, 1).cell(0, 0).text = "left", "inner"
    assert read("a.docx", make.saved(letter)).split() == ["Head", "parcel", "late", "left", "inner"]


def test_word_reads_as_if_its_changes_were_accepted():
    def run(text, tag="t"):
        return f"<w:r><w:{tag}>{text} </w:{tag}></w:r>"

    box = f"<w:txbxContent><w:p>{run('box')}</w:p></w:txbxContent>"
    body = (
        f"<w:p><w:del>{run('old', 'delText')}</w:del><w:ins>{run('new')}</w:ins>"
        f"<w:moveFrom>{run('moved')}</w:moveFrom>{run('PAGE', 'instrText')}"
        f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></w:p>"
    )
    assert read("a.docx", word(body)).split() == ["new", "box"]


def test_slides_come_in_order_with_their_tables_and_notes():
    deck = pptx.Presentation()
    for number in range(11):
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = str(number)
    slide.shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0).text = "cell"
    slide.notes_slide.notes_text_frame.text = "note"
    assert read("a.pptx", make.saved(deck)).split() == [*map(str, range(11)), "cell", "note"]


def test_opendocument_keeps_spans_and_drops_comments():
    body = (
        "<tracked-changes><p>old</p></tracked-changes><h>Late</h>"
        "<p>par<span>cel</span>s<s/>now<o:annotation><p>aside</p></o:annotation>!</p>"
    )
    assert read("a.odt", odt(body)) == "Late\nparcels now!"


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<title>T</title><p>par<b>cel</b>\n s<td>a<br>b<li>c", "T\nparcel sa\nb\nc"),
        ("<table><tr><td>a<td>b</table>", "a\nb"),
        ("a<!-- b --><script>c</script><style>d</style><template>e</template>", "a"),
        ("a<p hidden>b<i hidden>c</i></p><i style='DISPLAY: none'>d</i><script>open", "a"),
        ("<pre>a\nb</pre>&lt;c&gt; caf&eacute;", "a\nb\n<c> café"),
        ("<font>" * 3000 + "deep", "deep"),
        ("Yes<blockquote type=cite>a<br>b</blockquote>No", "Yes\n> a\n> b\nNo"),
        ("<meta charset=windows-1251>Да".encode("cp1251"), "Да"),
        ("<meta charset=iso-8859-1>café", "café"),
        (f"<meta charset=utf-8>{RUSSIAN}".encode("cp1251"), RUSSIAN),
        ("<meta charset=utf-16>café", "café"),
        ("<p>café".encode("utf-16"), "café"),
    ],
    ids=range(12),
)
def test_a_page_is_its_visible_text(page, text):
    assert read("a.html", page if isinstance(page, bytes) else page.encode()) == text


def test_an_email_is_decoded_and_has_no_attachments():
    message = EmailMessage()
    message["Subject"] = subject = " ".join(["Très en retard"] * 9)
    message.set_content("Да, late", charset="koi8-r", cte="quoted-printable")
    message.add_alternative("<p>Да, <b>late</b></p>", subtype="html")
    message.add_attachment("invoice", filename="invoice.txt")
    message.add_attachment(b"\x89PNG", "image", "png", disposition="inline")
    message.add_attachment("after the picture", disposition="inline")
    assert read("a.eml", message.as_bytes()) == f"{subject}\n\nДа, late\nafter the picture"


def test_an_email_is_read_where_its_words_are():
    stub, forward = EmailMessage(), EmailMessage()
    stub["Subject"], forward["Subject"] = "Late", "Fwd"
    stub.set_content("See HTML")
    stub.add_alternative(make.html("My parcel has still not come").decode(), subtype="html")
    forward.add_attachment(stub)
    assert read("a.eml", forward.as_bytes()) == "Fwd\n\nLate\n\nMy parcel has still not come"
    assert read("a.msg", make.msg("Late", html_body="<p>Parcel</p>")) == "Late\n\nParcel"


@pytest.mark.parametrize(
    ("charset", "codec"), [("us-ascii", "utf-8"), ("x-unknown", "utf-8"), ("iso-8859-1", "cp1252")]
)
def test_an_email_that_misnames_its_encoding(charset, codec):
    raw = f"Subject: Cœur\r\nContent-Type: text/plain; charset={charset}\r\n\r\nIt’s €5\r\n"
    assert read("a.eml", raw.encode(codec)) == "Cœur\n\nIt’s €5"


def test_an_email_with_stray_spaces_is_still_decoded():
    assert read("a.eml", make.eml("Late\nParcel").replace(b"\n", b" \n")).split() == [
        "Late",
        "Parcel",
    ]
    assert len(messages(Document("a.mbox", b"\n" + make.mbox(*[make.eml("a")] * 2)))) == 2


def test_a_mailbox_is_a_document_for_each_message():
    first = make.eml("One\n>From here\nFrom there on\nNote: late", cte="7bit")
    found = extract(messages(Document("box", make.mbox(first, make.eml("Two\nb")))), None)
    assert [(d.name, d.text) for d in found] == [
        ("box#1", "One\n\nFrom here\nFrom there on\nNote: late"),
        ("box#2", "Two\n\nb"),
    ]


def test_text_that_only_looks_like_more_stays_as_it_is():
    assert read("a.txt", make.html("a")) == make.html("a").decode()
    assert read("1", b"From: Ann\nSubject: late\n\nText") == "From: Ann\nSubject: late\n\nText"
    assert read("2", b"Received: a box\nIt broke") == "Received: a box\nIt broke"
    assert read("a.msg", b"Call me") == "Call me"
    assert read("empty.txt", b"") == ""


FAILING = {
    "scan.pdf": ("no_text", lambda: make.pdf("")),
    "scan.png": ("no_text", lambda: b"\x89PNG\r\n\x1a\n\0\0"),
    "blank.docx": ("no_text", lambda: word("<w:p/>")),
    "locked.pdf": ("encrypted", lambda: make.pdf("a", encrypt="secret")),
    "locked.docx": ("encrypted", lambda: make.container({"EncryptedPackage": b"x"})),
    "locked.odt": ("encrypted", lambda: odt("", "<manifest:encryption-data/>")),
    "locked.eml": ("encrypted", lambda: b"Content-Type: application/pkcs7-mime\n\nMIAG"),
    "cut.pdf": ("damaged", lambda: make.pdf("a")[:300]),
    "cut.docx": ("damaged", lambda: word("<w:p/>")[:-30]),
    "cut.msg": ("damaged", lambda: make.msg("a", "b")[:600]),
    "cut.txt.gz": ("damaged", lambda: gzip.compress(b"text")[:-9]),
    "empty.pdf": ("damaged", lambda: b""),
    "words.pptx": ("damaged", lambda: b"only words"),
    "zeros.eml": ("damaged", lambda: bytes(99)),
    "old.doc": ("unsupported", lambda: make.container({"WordDocument": b"x"})),
    "book.xlsx": ("unsupported", lambda: make.archive({"xl/workbook.xml": "<a/>"})),
    "program": ("unsupported", lambda: b"\x7fELF" + bytes(99)),
    "short.txt": ("unknown_encoding", lambda: "Да".encode("cp1251")),
}


def test_each_failure_is_named_and_the_rest_go_on(notes):
    files = [Document(name, content()) for name, (_, content) in FAILING.items()]
    *failed, good = extract([*files, Document("good.txt", b"fine")], None)
    assert {d.name: d.failure for d in failed} == {k: v[0] for k, v in FAILING.items()}
    assert ({d.text for d in failed}, good.text) == ({""}, "fine")
    assert "3 files (no_text): 'scan.pdf', 'scan.png', 'blank.docx'" in notes.text


def test_the_user_can_name_an_encoding():
    assert read("a.txt", "Да".encode("cp1251"), "cp1251") == "Да"
    with pytest.raises(InputError, match="--encoding klingon"):
        read("a.txt", b"a", "klingon")


def test_a_file_past_the_size_limit_is_refused_unopened(tmp_path):
    with (tmp_path / "a.pdf").open("wb") as file:
        file.truncate(document.MAX_FILE_BYTES + 1)
    assert read("a.pdf", tmp_path / "a.pdf") == "too_large"
    spaces = b" " * (document.MAX_FILE_BYTES + 1)
    assert read("a.docx", make.archive({"word/document.xml": spaces})) == "too_large"
    assert read("a.txt.gz", gzip.compress(spaces[: 2**20]) * 257) == "too_large"


def test_a_file_that_takes_too_long_costs_only_its_row(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pool, "MAX_FILE_SECONDS", 0.01)
        assert read("a.html", b"<div>" * 10**6) == "too_large"
    assert read("a.html", b"next") == "next"


def test_nothing_outside_a_document_is_read(write):
    secret = write("secret.txt", "secret")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/"
        for place in secret.as_uri(), url:
            entity = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{place}">]>'
            assert read("a.docx", word("<w:t>&e;</w:t>", entity)) == "damaged"
            assert (
                read("a.html", f'a<iframe src="{place}"></iframe><img src="{place}">'.encode())
                == "a"
            )
        with pytest.raises(BlockingIOError):
            server.accept()
