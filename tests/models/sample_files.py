"""Documents of every kind, as bytes, for the tests and the benchmarks."""

import io
import struct
import textwrap
import zipfile
from email.message import EmailMessage
from html import escape


def pdf(*pages, **settings):
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(file := io.BytesIO(), **settings)
    for page in pages:
        lines = [part for line in page.splitlines() for part in textwrap.wrap(line, 90)]
        for start in range(0, len(lines) or 1, 50):
            block = canvas.beginText(40, 800)
            block.textLines(lines[start : start + 50])
            canvas.drawText(block)
            canvas.rect(20, 20, 9, 9)
            canvas.showPage()
    canvas.save()
    return file.getvalue()


def docx(text):
    from docx import Document

    document = Document()
    for line in text.splitlines():
        document.add_paragraph(line)
    return saved(document)


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def html(text):
    body = "".join(f"<p>{escape(line)}</p>" for line in text.splitlines())
    return (
        "<!DOCTYPE html><html><head><meta charset='utf-8'><style>.invoice{margin:0}</style>"
        f"<script>var refund = charged < billed;</script></head><body>{body}</body></html>"
    ).encode()


def eml(text, **settings):
    """The first line is the subject."""
    message = EmailMessage()
    message["Subject"], _, body = text.partition("\n")
    message["From"], message["To"] = "customer@example.com", "billing@example.com"
    message.set_content(body, **{"cte": "base64"} | settings)
    return message.as_bytes()


def mbox(*messages):
    return b"".join(b"From a@example.com Mon Jan  4 10:00:00 2027\n%b\n" % m for m in messages)


def archive(parts):
    with zipfile.ZipFile(
        file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as zipped:
        for name, content in parts.items():
            zipped.writestr(name, content)
    return file.getvalue()


def container(streams):
    """A compound file, as Outlook writes. Each stream is padded, to stay out of the mini stream."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF

    def entry(name, kind, right, child, start, size):
        name = f"{name}\0".encode("utf-16-le")
        return struct.pack(
            "<64sHBB3I36xIQ", name, len(name), kind, 1, free, right, child, start, size
        )

    table, directory, data = [0xFFFFFFFD, 2, end], entry("Root Entry", 5, free, 1, end, 0), b""
    for number, (name, content) in enumerate(streams.items(), 1):
        right = number + 1 if number < len(streams) else free
        directory += entry(name, 2, right, free, len(table), 4096)
        table += [*range(len(table) + 1, len(table) + 8), end]
        data += content.ljust(4096, b"\0")
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x10I", 0x3E, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0
    )
    fat = struct.pack(f"<{len(table)}I", *table)
    return (
        header.ljust(512, b"\xff") + fat.ljust(512, b"\xff") + directory.ljust(1024, b"\0") + data
    )


def msg(subject, body=None, html_body=None):
    texts = {0x0037001F: subject, 0x1000001F: body, 0x1013001F: html_body}
    texts = {tag: text.encode("utf-16-le") for tag, text in texts.items() if text}
    properties = bytes(32) + b"".join(struct.pack("<4I", tag, 6, 4096, 0) for tag in texts)
    streams = {f"__substg1.0_{tag:08X}": text for tag, text in texts.items()}
    return container(streams | {"__properties_version1.0": properties})
