"""One small model-written file, as people and their programs save it."""

import gzip
import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.features.inputs.tagged import read_tagged
from tokviz.files.reading import Ambiguous, BadRow, Reading

SENTENCES = [
    [("Zoë", "B-PER"), ("Lee", "I-PER"), ("said", "O"), (",", "O"), ('"', "O"), ("hi", "O")],
    [("#", "O"), ("#Rome", "B-LOC"), ("I", "O"), ("O", "O"), ("1,000", "O"), (";", "O")],
    [("1", "O"), ("NA", "O"), ("B-52", "B-creative-work"), ("_", "O")],
]


def written(row="{word}\t{tag}", gap="\n", head="", above="", word=str, tag=str):
    """`row` can use word, tag, n (from 1 in a sentence), s (the sentence) and first."""
    blocks = [
        above.format(s=s, text=" ".join(w for w, _ in sentence))
        + "".join(
            row.format(word=word(w), tag=tag(t), n=n, z=n - 1, s=s, first=f"S: {s}" * (n == 1))
            + "\n"
            for n, (w, t) in enumerate(sentence, 1)
        )
        for s, sentence in enumerate(SENTENCES, 1)
    ]
    return head + gap.join(blocks)


def quoted(cell):
    return '"' + cell.replace('"', '""') + '"'


def quoted_if(marks):
    return lambda cell: quoted(cell) if set(cell) & {'"', *marks} else cell


PLAIN = written()
CONLLU = "{n}\t{word}\t_\tX\t_\t_\t0\tdep\t_\tSpaceAfter=No|NER={tag}"
COMMENTS = "# sent_id = {s}\n# text = {text}\n"
WAYS = {
    "tabs": PLAIN,
    "one space": written("{word} {tag}"),
    "lined up with spaces": written("  {word:12} {tag}"),
    "lined up with tabs": written("{word}\t{tag}", word=lambda w: w + "\t" * (len(w) < 3)),
    "one line typed with a space": PLAIN.replace("Lee\t", "Lee "),
    "trailing spaces": written("{word} {tag}  "),
    "trailing tabs": written("{word}\t{tag}\t\t", gap="\t\t\t\n"),
    "a tab between sentences": written(gap="\t\n"),
    "spaces between sentences": written(gap="  \n"),
    "many empty lines": written(gap="\n\n\n", head="\n\n") + "\n\n",
    "no final newline": PLAIN.rstrip(),
    "CR LF": PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "CR CR LF": PLAIN.replace("\n", "\r\r\n"),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "Notepad's Unicode": PLAIN.replace("\n", "\r\n").encode("utf-16"),
    "Windows-1252": PLAIN.encode("cp1252"),
    "gzip": gzip.compress(PLAIN.encode()),
    "CoNLL-2003": written("{word} NN B-NP {tag}", head="-DOCSTART- -X- -X- O\n\n"),
    "a document start as the only gap": written(gap="-DOCSTART-\tO\n"),
    "Label Studio": written("{word} -X- _ {tag}", head="-DOCSTART- -X- O\n"),
    "MultiCoNER": written("{word} _ _ {tag}", above="# id 9f{s}\tdomain=en\n"),
    "Universal NER": written("{n}\t{word}\t{tag}\t-\tsomeone", above=COMMENTS),
    "comments over two columns": written(above=COMMENTS),
    "comments over spaces": written("{word} {tag}", above=COMMENTS + "#checked twice over\n"),
    "comments as the only gap": written(gap="", above=COMMENTS),
    "GermEval": written("{n}\t{word}\t{tag}\tO", above="#\tsome source\t[2014]\n"),
    "CoNLL-U": written(CONLLU, above=COMMENTS).replace(
        "\n3\tsaid", "\n3-4\tsaid," + "\t_" * 8 + "\n2.1\twas" + "\t_" * 8 + "\n3\tsaid"
    ),
    "declared columns": written("{word}\t{tag}\tB-x", head="# global.columns = FORM NER OTHER\n"),
    "numbered from 0": written("{z} {word} {tag}"),
    "numbered, with no gaps": written("{n}\t{word}\t{tag}", gap=""),
    "document and word numbers": written("news/01 0 {z} {word} NN {tag}"),
    "tag first": written("{tag}\t{word}"),
    "a link on some rows": PLAIN.replace("B-LOC", "B-LOC\tQ220"),
    "header": written(head="token\tlabel\n"),
    "header on each sentence": written(above="Word\tTag\n"),
    "title and header": written(head="My entities\n\nWord\tNER tag\n"),
    "Excel's tabs": written(gap="\t\n", word=quoted_if(",")),
    "Excel's commas": written("{word},{tag}", ",\n", "word,tag\n", word=quoted_if(",")),
    "Excel's semicolons": written("{word};{tag}", ";\n", word=quoted_if(";")),
    "commas with no quotes": written("{word},{tag}"),
    "Excel's own first line": written("{word};{tag}", ";\n", "sep=;\n", word=quoted_if(";")),
    "commas and spaces": written("{word}, {tag}", word=quoted_if(",")),
    "spaces, with pipes in a column": written("{word} a|b {tag}", word=lambda w: w).replace(
        "said a|b", "said a"
    ),
    "pipes": written("{word}|{tag}"),
    "R's quotes": written("{word} {tag}", word=quoted, tag=quoted),
    "a sentence number on every row": written(
        "{s},{word},{tag}", "", "sentence_id,words,labels\n", word=quoted_if(",")
    ),
    "the same with no header": written("{s}\t{word}\t{tag}", ""),
    "a sentence name on its first row": written(
        "{first},{word},NN,{tag}", "", "Sentence #,Word,POS,Tag\n", word=quoted_if(",")
    ),
    "underscores in tags": written(tag=lambda t: t.replace("-", "_", 1)),
    "lower-case prefixes": written(tag=lambda t: t[0].lower() + t[1:]),
    "prefix last": written(tag=lambda t: re.sub(r"(.)-(.*)", r"\2-\1", t)),
    "a zero typed for O": PLAIN.replace("said\tO", "said\t0"),
    "an underscore for O": written(tag=lambda t: "_" if t == "O" else t),
}


def read(content, **reading):
    data = content if isinstance(content, bytes) else content.encode()
    return read_tagged(data, "f.conll", Reading(**reading))


def pairs(file):
    return [list(zip(s.words, s.tags, strict=True)) for s in file.sentences]


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_the_same_sentences(way):
    assert pairs(read(WAYS[way])) == SENTENCES


@pytest.mark.parametrize("word", ["\u00a0", "\u0085", "\u2028", "a\u200bb", "\u3000", '"a"', "# a"])
def test_a_word_stays_exactly_as_saved(word):
    assert read(f"x\tO\n{word}\tB-X\nNew York\tB-LOC\n").sentences[0].words == (
        "x",
        word,
        "New York",
    )


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("Ada B-PER", ["B-PER"]),
        ("a O\nb O", ["O", "O"]),
        ("Ada NNP B-NP O\nran VBD B-VP O", ["O", "O"]),
        ("Ada NNP B-NP\nran VBD B-VP", ["B-NP", "B-VP"]),
        ("Ada PER\nran O\nfar O", ["PER", "O", "O"]),
        ("flu B\nvirus I\nspread O", ["B", "I", "O"]),
        ("Ada\t1\nran\t0\nfar\t0", ["1", "0", "0"]),
        ("Ada PROPN\nran VERB", ["PROPN", "VERB"]),
        (
            "1\tAda\t_\tPROPN\t_\t_\t2\tnsubj\t_\t_\n2\tran\t_\tVERB\t_\t_\t0\troot\t_\t_",
            ["PROPN", "VERB"],
        ),
        ("北 B-LOC\n京 M-LOC\n市 E-LOC\n我 S-PER", ["B-LOC", "I-LOC", "E-LOC", "S-PER"]),
    ],
)
def test_the_tag_column_is_found(text, tags):
    [sentence] = read(text).sentences
    assert list(sentence.tags) == tags


def test_two_columns_of_entities_are_the_users_choice():
    text = "Bank\tB-ORG\tO\nof\tI-ORG\tO\nItaly\tI-ORG\tB-LOC\n"
    with pytest.raises(Ambiguous, match="--tag-column") as asked:
        read(text)
    assert list(asked.value.choices.values()) == ["2", "3"]
    assert read(text, tag_column="3").sentences[0].tags == ("O", "O", "B-LOC")
    named = read("w\touter\tinner\n" + text, header=True, tag_column="Outer")
    assert named.sentences[0].tags == ("B-ORG", "I-ORG", "I-ORG")


@pytest.mark.parametrize("way", ["tabs", "one space", "CoNLL-2003", "Universal NER"])
@pytest.mark.parametrize("damage", ["no tag", "odd tag", "two rows in one", "word alone"])
@pytest.mark.parametrize("word", ["Lee", "#Rome"])
def test_a_malformed_row_is_reported_with_its_line(way, damage, word):
    lines = WAYS[way].split("\n")
    at = next(i for i, line in enumerate(lines) if word in line and "# text" not in line)
    tag = re.search(r"[BI]-(PER|LOC)", lines[at])[0]
    lines[at] = {
        "no tag": lines[at].replace(tag, ""),
        "odd tag": lines[at].replace(tag, "PERSON"),
        "two rows in one": lines[at] + ("\t" if "\t" in lines[at] else " ") + lines[at],
        "word alone": word,
    }[damage]
    with pytest.raises(BadRow, match=f"f.conll, line {at + 1}:"):
        read("\n".join(lines))
    file = read("\n".join(lines), skip_bad_rows=True)
    assert [row.line for row in file.skipped] == [at + 1]
    assert pairs(file) == [s for s in SENTENCES if word not in dict(s)]


def test_lines_above_the_rows_can_be_skipped():
    with pytest.raises(BadRow, match=r"line 1: .*--skip-lines 1"):
        read("My entities\n" + PLAIN)
    assert pairs(read("My entities\n" + PLAIN, skip_lines=1)) == SENTENCES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no words"),
        ("-DOCSTART- O\n\n", "holds no words"),
        ("word,tag\n", "holds no words"),
        ("one\ntwo\n", "only one column"),
        ("Prose has no tags in it.\nNone here.\nNor on this line.\n", "does not look like CoNLL"),
        ('{"text": "a b", "tags": ["O", "O"]}\n' * 3, "no list of words"),
        (bytes(range(256)) * 9, "binary"),
        ("a" * (4 * 2**20 + 1), "over the limit"),
    ],
    ids=range(8),
)
def test_what_is_not_conll_is_refused(content, message):
    with pytest.raises(TokvizError, match=message):
        read(content)


CELLS = ["a", "O", "B-X", "1", "2", "1-2", "²", "#", "# x", '"', "", "word", "tag", "sentence", "_"]
ROWS = st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=6)


@settings(max_examples=1000)
@given(ROWS, st.sampled_from("\t, "), st.booleans(), st.sampled_from([None, "1", "2"]))
def test_any_jumble_is_read_or_refused_with_a_message(rows, delimiter, skip, column):
    with suppress(TokvizError):
        file = read("\n".join(map(delimiter.join, rows)), skip_bad_rows=skip, tag_column=column)
        assert all(len(s.words) == len(s.tags) > 0 and all(s.tags) for s in file.sentences)


def test_each_limit_holds_just_past_its_edge(monkeypatch):
    longest = limits.CONLL_SENTENCE.value
    assert len(read("a O\n" * longest).sentences[0].words) == longest
    with pytest.raises(TokvizError, match=f"line {longest + 1}: .* over the limit"):
        read("a O\n" * (longest + 1))
    with pytest.raises(TokvizError, match="tags is over the limit"):
        read("".join(f"w{i} B-{i}\n" for i in range(limits.CONLL_TAGS.value + 1)))
    monkeypatch.setenv("TOKVIZ_SHARED", "1")
    with pytest.raises(TokvizError, match="words is over the limit"):
        read("a O\n\n" * (limits.CONLL_WORDS.value + 1))
