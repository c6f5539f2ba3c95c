import io

import docx
import pptx
import xlsxwriter


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def word(*paragraphs):
    document = docx.Document()
    for text in paragraphs:
        document.add_paragraph(text)
    return saved(document)


def slides(*titles_and_texts):
    deck = pptx.Presentation()
    for title, text in titles_and_texts:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, text
    return saved(deck)


def workbook(**sheets):
    """Each sheet's rows. A name that ends with `_` is a hidden sheet's."""
    options = {"strings_to_urls": False, "default_date_format": "dd/mm/yy hh:mm"}
    with xlsxwriter.Workbook(file := io.BytesIO(), options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            if name.endswith("_"):
                sheet.hide()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()
