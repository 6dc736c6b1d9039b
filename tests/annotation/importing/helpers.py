"""What the tests of import and export share. The files in `files/` are model-written."""

import io
import json
from pathlib import Path

import openpyxl

from annotation.exporting import Export
from tests.support import rows

FILES = Path(__file__).parent / "files"
CLEAN = [json.loads(line) for line in (FILES / "clean.jsonl").read_text().splitlines()]
HEADER = ["情境", "题型", "题干", "选项A", "选项B", "选项C", "选项D", "答案"]
TABLE = [
    [
        row["story"],
        row["type"],
        row["question"],
        *[*row["options"], *[""] * 4][:4],
        "".join(row["answer"]) or row["reference"],
    ]
    for row in CLEAN
]


def export(project, file_format):
    return b"".join(Export(project=project, viewer=None).pieces(file_format))


def exported(project):
    return [json.loads(line) for line in export(project, "jsonl").splitlines()]


def counts(cast, records, **options):
    return tuple(cast.import_bytes(rows.jsonl(records), **options).counts.values())


def content(project):
    return [{name: record[name] for name in CLEAN[0]} for record in exported(project)]


def book_of(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append([None if cell == "" else cell for cell in line])
    return book


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
