"""PDF, through PDFium. Its build has no JavaScript."""

from contextlib import closing

from docsort.data.extract.document import Unread


def read_pdf(data: bytes, encoding: str | None) -> str:
    import pypdfium2 as pdfium
    from pypdfium2 import raw

    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise Unread("encrypted" if locked else "damaged") from error
    with document:
        texts, is_form = [], document.get_formtype()
        for number in range(len(document)):
            if is_form:  # What was filled in becomes part of the page, once that is opened again.
                with closing(document[number]) as page:
                    raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
            with closing(document[number]) as page:
                texts.append(page.get_textpage().get_text_bounded())
    return "\n".join(texts).replace("\x02", "")  # It marks a word that is broken over two lines.
