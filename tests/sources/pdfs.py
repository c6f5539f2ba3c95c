import io

from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject


def pdf(*lines, title=None, made=None, bookmarks=(), password=None, pages=1):
    """A PDF that shows `lines` on each page."""
    writer = PdfWriter()
    page = writer.add_blank_page(595, 842)
    font = _names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
    page[NameObject("/Resources")] = _names(Font=_names(F1=font))
    shown = "".join(f"({line}) Tj 0 -20 Td " for line in lines)
    content = ContentStream(None, writer)
    content.set_data(f"BT /F1 12 Tf 50 800 Td {shown}ET".encode())
    page.replace_contents(content)
    for _ in range(pages - 1):
        writer.add_page(page)
    if title:
        writer.add_metadata({"/Title": title})
    if made:
        writer.add_metadata({"/CreationDate": made})
    for bookmark in bookmarks:
        writer.add_outline_item(title=bookmark, page_number=0)
    if password is not None:
        writer.encrypt(user_password=password, owner_password="owner", algorithm="AES-128")
    writer.write(file := io.BytesIO())
    return file.getvalue()


def _names(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{name}"): NameObject(value) if isinstance(value, str) else value
            for name, value in entries.items()
        }
    )
