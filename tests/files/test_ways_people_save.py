"""The ways people really save files. docs/files.md has the same table."""

import codecs
import gzip
import json

import pytest

from tests.support import ROOT
from tokviz.base.errors import TokvizError
from tokviz.files.tables import Ambiguous, Reading, read_documents, read_table

ROWS = [("Très bon, merci  ", "1"), ('A 5" screen; too small', "0"), ("It’s fine", "1")]
CSV = 'text,label\n"Très bon, merci  ",1\n"A 5"" screen; too small",0\nIt’s fine,1\n'
BODY = CSV.split("\n", 1)[1]
TSV = "text\tlabel\n" + "".join(f"{text}\t{label}\n" for text, label in ROWS)
OBJECTS = [{"text": text, "label": int(label)} for text, label in ROWS]
JSONL = "".join(json.dumps(row) + "\n" for row in OBJECTS)
PANDAS = {key: dict(enumerate(row[key] for row in OBJECTS)) for key in ("text", "label")}
SEMICOLONS = 'text;label\nTrès bon, merci  ;1\n"A 5"" screen; too small";0\nIt’s fine;1\n'

# The way, the file's name, its content, and something that the reader says it detected.
WAYS = [
    ("UTF-8", "a.csv", CSV, "UTF-8"),
    ("Stray quotation marks", "a.tsv", TSV, "quotation marks kept as text"),
    ("UTF-8 with a byte-order mark", "a.csv", CSV.encode("utf-8-sig"), "byte-order mark"),
    ("UTF-16", "a.txt", TSV.encode("utf-16"), "UTF-16"),
    ("UTF-16", "a.csv", codecs.BOM_UTF16_BE + CSV.encode("utf-16-be"), "UTF-16"),
    ("UTF-16", "a.csv", CSV.encode("utf-16-le"), "UTF-16"),
    ("UTF-16", "a.csv", CSV.encode("utf-16-be"), "UTF-16"),
    ("UTF-32", "a.csv", CSV.encode("utf-32"), "UTF-32"),
    ("Windows-1252", "a.csv", CSV.encode("cp1252"), "Windows-1252"),
    ("gzip", "a.csv.gz", gzip.compress(CSV.encode()), "gzip"),
    ("gzip", "a.csv", gzip.compress(b"text,label\n") + gzip.compress(BODY.encode()), "gzip"),
    ("CR LF", "a.csv", CSV.replace("\n", "\r\n"), "CR LF line endings"),
    ("CR LF", "a.csv", CSV.replace("\n", "\r\n", 2), "CR LF line endings"),
    ("CR alone", "a.csv", CSV.replace("\n", "\r"), "CR line endings"),
    ("No final line ending", "a.csv", CSV.rstrip("\n"), "comma"),
    ("Semicolons", "a.csv", SEMICOLONS, "semicolon"),
    ("Tabs", "a.tsv", TSV, "tab"),
    ("Tabs", "A.CSV", TSV, "tab"),
    ("Pipes", "a.txt", TSV.replace("\t", "|"), "pipe"),
    ("`sep=;` on the first line", "a.csv", "sep=;\n" + SEMICOLONS, "semicolon"),
    (
        "A space after every delimiter",
        "a.csv",
        'text, label\n"Très bon, merci  ", 1\n"A 5"" screen; too small", 0\nIt’s fine, 1\n',
        "comma and space",
    ),
    (
        "A space after every delimiter",
        "a.csv",
        'label, text\n1,"Très bon, merci  "\n0,"A 5"" screen; too small"\n1, It’s fine\n',
        "comma and space",
    ),
    ("Blank rows", "a.csv", "\n" + CSV.replace("\nIt", "\n\n  \n,\nIt") + "\n", "4 blank rows"),
    ("A title above the header", "a.csv", "Reviews\n" + CSV, "header on line 2"),
    ("A title above the header", "a.csv", "Reviews,\n,\n" + CSV, "header on line 3"),
    ("A title above the header", "a.csv", "Reviews, 2024\n\n" + CSV, "header on line 3"),
    ("A title above the header", "a.csv", "Reviews, all shops\n" + SEMICOLONS, "line 2"),
    ("A title above the header", "a.csv", "Owner:,Sales\nDate:,2024-05-01\n\n" + CSV, "line 4"),
    ("A title above the header", "a.csv", "# saved 1 May, at noon\n# by Sales\n" + CSV, "line 3"),
    ("A title above the header", "a.csv", "Reviews, all shops\n\n" + CSV, "header on line 3"),
    ("No header", "a.csv", BODY, "no header"),
    ("No header", "a.txt", TSV.split("\n", 1)[1], "no header"),
    ("No header", "a.csv", "Reviews\n\n" + BODY, "2 lines above the table"),
    ("A header in another case", "a.csv", " Text ,LABEL\n" + BODY, "header on line 1"),
    ("A header in another language", "a.csv", "Satz,Note\n" + BODY, "header on line 1"),
    ("Survey questions for a header", "a.csv", "How was it for you?,Note\n" + BODY, "line 1"),
    ("A repeated header", "a.csv", CSV.replace("It’", "text,label\nIt’"), "1 repeated header"),
    ("Empty columns at the edge", "a.csv", CSV.replace("\n", ",,\n"), "2 columns"),
    ("Empty columns at the edge", "a.csv", "," + CSV.replace("\n", "\n,"), "header on line 1"),
    ("JSON Lines", "a.jsonl", JSONL, "JSON Lines"),
    ("JSON Lines", "upload", "\ufeff" + JSONL.replace("\n", "\r\n\r\n"), "JSON Lines"),
    ("A JSON array", "a.json", json.dumps(OBJECTS), "JSON"),
    ("A JSON array", "a.jsonl", json.dumps(OBJECTS, indent=2), "JSON"),
    ("Rows inside one JSON object", "a.json", json.dumps({"v": 1, "data": OBJECTS}), "JSON"),
    ("Rows inside one JSON object", "a.json", json.dumps({"data": OBJECTS}, indent=1), "JSON"),
    ("Rows inside one JSON object", "a.json", json.dumps(PANDAS), "JSON"),
    ("JSON Lines", "a.json", JSONL, "JSON Lines"),
]


def saved(content):
    return content if isinstance(content, bytes) else content.encode()


def cells(content, name="a.csv", **reading):
    table = read_table(saved(content), Reading(**reading), name)
    return [tuple(row[column] for column in table.columns) for row in table.rows]


def texts(content, name, **reading):
    return [document.text for document in read_documents(saved(content), Reading(**reading), name)]


@pytest.mark.parametrize(("way", "name", "content", "said"), WAYS, ids=[way[0] for way in WAYS])
def test_an_ordinary_table_is_read_exactly(way, name, content, said, tmp_path):
    (tmp_path / name).write_bytes(saved(content))
    assert [row[::-1] if row[0].isdecimal() else row for row in cells(content, name)] == ROWS
    assert said in "; ".join(read_table(tmp_path / name).detected)
    if not name.endswith(".txt"):
        assert texts(content, name) == [text for text, _ in ROWS]


def test_the_manual_lists_every_way():
    manual = (ROOT / "docs" / "files.md").read_text(encoding="utf-8")
    assert [way for way, *_ in WAYS if f"| {way} |" not in manual] == []


@pytest.mark.parametrize("labels", [["0", "1", "0"], ["good", "bad", "good"]])
@pytest.mark.parametrize("delimiter", ["\t", ",", ";"])
@pytest.mark.parametrize(
    "written",
    [
        ['"Opens and never closes', "Plain", "Also plain"],
        ['"Opens here', "Plain", 'closes here"'],
        ['"Hamlet" was long', 'He said "no"', "Plain"],
        ["Plain", "Also plain", '"Last'],
    ],
)
def test_stray_quotes_stay_in_the_text_and_swallow_no_row(written, delimiter, labels):
    rows = list(zip(written, labels, strict=True))
    assert cells("".join(delimiter.join(row) + "\n" for row in rows)) == rows


def test_a_stray_quote_leaves_sound_quoting_alone():
    content = 'text,note\n"Oops,"x, y"\n"a, b",z\n'
    assert cells(content) == [('"Oops', "x, y"), ("a, b", "z")]


@pytest.mark.parametrize("delimiter", ["\t", ","])
@pytest.mark.parametrize("inner", ["one, two\nthree", "one\r\n\r\ntwo", "one\rtwo"])
def test_a_quoted_cell_keeps_its_line_breaks(inner, delimiter):
    content = f'text{delimiter}label\r\n"{inner}"{delimiter}1\r\nnext{delimiter}0\r\n'
    assert cells(content) == [(inner, "1"), ("next", "0")]
    assert read_table(content.encode()).lines == (2, 3 + inner.count("\n"))


def test_text_is_never_normalized():
    odd = [" e\u0301 ", "ﬁ\u00a0\u200b", "a\x85b\u2028c\x0cd", "NA", "007", "=1+1", "a\0b", "a\rb"]
    assert texts("\n".join(odd), "a.txt") == odd
    assert texts("text,id\n" + "".join(f"{text},1\n" for text in odd), "a.csv") == odd


@pytest.mark.parametrize("name", ["a.txt", "notes", "a.md", "a.txt.gz"])
@pytest.mark.parametrize(
    "lines",
    [["Well, yes", "No, thanks"], ["a\t1", "b\t0"], ['"Quoted"', "text"], ["a,1", "b,2"]],
)
def test_plain_text_is_a_document_a_line(lines, name):
    assert texts("\r\n".join(lines) + "\r\n", name) == lines


@pytest.mark.parametrize(
    "lines",
    [
        ["Well, yes.", "No, thanks.", "Oh, dear."],
        ["Well, yes", "No, thanks", "Oh, dear"],
        ["It cost 1,200 euros", "About 3,000 came"],
        ["First; second", "Plain", "Third, fourth, fifth"],
    ],
)
def test_commas_in_prose_never_make_a_table(lines):
    content = "\n".join(lines)
    assert cells(content, "a.txt") == [(line,) for line in lines]
    assert cells("text\n" + content, "a.csv") == [(line,) for line in lines]


def test_the_upper_row_of_a_two_row_header_is_left_out():
    table = read_table(b"Details,,Values\nid,review,stars\n1,Good,4\n2,Bad,1\n")
    assert (table.columns, table.lines) == (("id", "review", "stars"), (3, 4))


@pytest.mark.parametrize("missing", ["NaN", "n/a", "#DIV/0!", ""])
def test_a_missing_number_does_not_make_a_row_a_header(missing):
    assert len(cells(f"Good value for money.\t{missing}\nShut\t0\nFine\t1\n", "a.tsv")) == 3


def test_an_empty_text_column_is_not_swapped_for_another():
    with pytest.raises(TokvizError, match=r"Column 'review' of a\.csv is empty"):
        texts("id,review,language\n1,,French\n2,,German\n", "a.csv")


def test_a_comma_inside_a_cell_of_several_lines_is_no_delimiter():
    content = '"ab","Well, yes,\nand no."\n"cd","Fine by me."\n'
    assert cells(content, header=False) == [("ab", "Well, yes,\nand no."), ("cd", "Fine by me.")]


def test_decimal_commas_do_not_hide_the_semicolons():
    assert cells("Tee;1,5\nKaffee;2,5\n") == [("Tee", "1,5"), ("Kaffee", "2,5")]


def test_an_index_column_without_a_name_is_not_the_text():
    assert texts(",tweet\n0,hello\n1,there\n", "a.csv") == ["hello", "there"]


def test_labels_that_repeat_show_that_there_is_no_header():
    assert len(cells("good,yes\nbad,no\nfine,yes\n")) == 3


def test_names_that_the_caller_expects_show_that_there_is_a_header():
    table = read_table(b"city,river\nParis,Seine\n", expected=["city"])
    assert table.rows == ({"city": "Paris", "river": "Seine"},)


def test_json_keeps_numbers_as_written_and_opens_nested_keys():
    table = read_table(b'{"a": {"en": "Hi"}, "n": 1.50, "ok": true, "l": [1, "x"], "z": null}')
    assert table.rows == ({"a.en": "Hi", "n": "1.50", "ok": "true", "l": '[1, "x"]'},)


@pytest.mark.parametrize(
    ("content", "flag", "answer", "right"),
    [
        ("city,river\nParis,Seine\n", "--header", True, [("Paris", "Seine")]),
        ("a,b;1\nc,d;1\n".replace("1", "x"), "--delimiter", ";", [("a,b", "x"), ("c,d", "x")]),
        ("Lost label\nGood,1\nBad,0\n", "--skip-lines 1", 1, [("Good", "1"), ("Bad", "0")]),
    ],
)
def test_an_ambiguous_file_is_a_question_that_its_answer_settles(content, flag, answer, right):
    with pytest.raises(Ambiguous, match=flag) as asked:
        cells(content)
    assert answer in asked.value.choices.values()
    assert cells(content, **{asked.value.setting: answer}) == right


def test_two_columns_of_prose_are_a_question():
    content = "source,target\nHow are you today,Wie geht es dir\n"
    with pytest.raises(Ambiguous, match="--column, one of 'source', 'target'"):
        texts(content, "a.csv")
    for column in ("target", "Target", "2"):
        assert texts(content, "a.csv", column=column) == ["Wie geht es dir"]


@pytest.mark.parametrize("name", ["imdb.txt", "yelp.txt", "amazon_cells.txt"])
def test_the_sentiment_files_have_all_their_rows(name, data):
    path = data / "sentiment" / name
    written = path.read_bytes().decode().split("\n")[:-1]
    assert ["\t".join(row.values()) for row in read_table(path).rows] == written
    assert len(written) == 1000
