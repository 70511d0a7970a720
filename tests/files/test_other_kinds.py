"""Workbooks, Parquet, folders and other code pages give what a clean CSV does."""

import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook

from scripts.drive import TOKVIZ
from tokviz.base.errors import TokvizError
from tokviz.files.reader import read_whole
from tokviz.files.reading import Ambiguous
from tokviz.files.tables import Reading, read_table

pytestmark = pytest.mark.quick

ROWS = ({"text": 'Good, "cheap"\ntea', "stars": "5"}, {"text": "Çok iyi", "stars": "4"})


def workbook(path, *titles):
    book = Workbook()
    for title in titles:
        sheet = book.create_sheet(title)
        for row in (["Reviews"], [], ["text", "stars"]):
            sheet.append(row)
        for row in ROWS:
            sheet.append([row["text"], int(row["stars"])])
    book.save(path)
    return path


def test_a_workbook_with_a_title_and_an_empty_sheet(tmp_path):
    table = read_table(workbook(tmp_path / "r.xlsx", "May"))
    assert (table.rows, table.lines) == (ROWS, (4, 5))


def test_of_two_sheets_one_must_be_named(tmp_path):
    path = workbook(tmp_path / "r.xlsx", "May", "June")
    with pytest.raises(Ambiguous):
        read_table(path)
    assert read_table(path, Reading(sheet="june")).rows == ROWS


def test_parquet_in_several_batches(tmp_path):
    rows = [row | {"stars": int(row["stars"])} for row in ROWS]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "r.parquet", row_group_size=1)
    assert read_table(tmp_path / "r.parquet").rows == ROWS


@pytest.mark.parametrize("start", [b"PK\x03\x04", b"PAR1\x15"])
def test_a_damaged_file_gets_a_message(tmp_path, start):
    path = tmp_path / ("r.xlsx" if start.startswith(b"PK") else "r.parquet")
    path.write_bytes(start + bytes(60))
    with pytest.raises(TokvizError, match=path.name):
        read_table(path)


def test_a_folder_is_read_in_order_and_says_what_it_left_out(tmp_path):
    for name, content in {
        "b.csv": "text,n\ntwo,2",
        "a.csv": "text,n\none,1",
        "README.md": "#",
    }.items():
        (tmp_path / name).write_text(content)
    table = read_table(tmp_path)
    assert [row["text"] for row in table.rows] == ["one", "two"]
    assert "README.md" in " ".join(table.detected)


def test_a_git_lfs_pointer_is_named():
    pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"
    with pytest.raises(TokvizError, match="Git LFS pointer"):
        read_whole(pointer)


@pytest.mark.parametrize(
    ("text", "codec"),
    [("Çok teşekkür ederim, görüşürüz", "cp1254"), ("Příliš žluťoučký kůň úpěl", "cp1250")],
)
def test_turkish_and_czech_are_not_read_as_western(text, codec):
    assert read_whole(text.encode(codec)).text == text


def test_a_csv_on_standard_input_gets_a_hint():
    rows = "text,stars\n" + "Good tea,5\nBad tea,1\n" * 3
    command = [*TOKVIZ, "corpus", "-", "-t", "builtin:bpe"]
    done = subprocess.run(command, input=rows, capture_output=True, text=True, check=True)
    assert "--column" in done.stdout + done.stderr
