"""Rows are counted as trainers count them, and nothing in one goes unaccounted for."""

import contextlib
import copy
import csv
import io
import json
import random
from functools import cache

import pytest
from transformers import AutoTokenizer

from tests.pages import checked, headlines, open_page
from tests.support import DISTILBERT, GPT2, ROBERTA, SMOLLM2
from tokviz import load_tokenizer
from tokviz.base.errors import TokvizError
from tokviz.features.corpus import report
from tokviz.features.corpus.payloads import corpus_json
from tokviz.features.corpus.scan import scan_corpus
from tokviz.files.tables import DataFile, Reading
from tokviz.prompts.counter import DocumentCounter
from tokviz.prompts.documents import Corpus
from tokviz.prompts.request import at
from tokviz.render.report import Note, Sentence, walk

PARAGRAPH = "The ferry timetable changes with the tide, so it is wise to ask at the kiosk first."
Q, YES, NO = "When does it leave?", "At nine.", "I could not possibly say."


def user(text):
    return {"role": "user", "content": text}


def said(text):
    return {"role": "assistant", "content": text}


def parts(role, *pairs):
    return {"role": role, "content": [{"type": kind, "value": value} for kind, value in pairs]}


SYSTEM = {"role": "system", "content": "Be brief."}
EARLIER = [user("Is there a ferry?"), said("There is.")]
ONE, TWO = [[user(Q), said(YES)]], [[user(Q), said(YES)], [user(Q), said(NO)]]
TOOL = {"type": "function", "function": {"name": "times", "description": "Lists the crossings."}}
# Each shape of row, with the rule for it and the conversations that a trainer makes of it.
SHAPES = {
    "messages": ({"id": 1, "category": "Boats and ferry times", "messages": ONE[0]}, ONE),
    "instruction": (
        {"instruction": Q, "input": "To Mull.", "output": YES},
        [[user(f"{Q}\nTo Mull."), said(YES)]],
    ),
    "history": (
        {
            "system": "Be brief.",
            "history": [["Is there a ferry?", "There is."]],
            "instruction": Q,
            "output": YES,
        },
        [[SYSTEM, *EARLIER, *ONE[0]]],
    ),
    "response": ({"Instruction": Q, "Context": "", "Response": YES}, ONE),
    "values": (
        {
            "messages": [
                parts("user", ("text", "When does "), ("text", "it leave?")),
                parts("assistant", ("text", YES)) | {"loss_weight": 1.0},
            ]
        },
        ONE,
    ),
    "unpaired": ({"prompt": [user(Q)], "completion": [said(YES)], "label": False}, ONE),
    "explicit": ({"prompt": [user(Q)], "chosen": [said(YES)], "rejected": [said(NO)]}, TWO),
    "implicit": ({"chosen": TWO[0], "rejected": TWO[1]}, TWO),
    "repeated": ({"prompt": Q, "chosen": TWO[0], "rejected": TWO[1], "messages": TWO[0]}, TWO),
    "ranked instruction": ({"instruction": Q, "input": "", "chosen": YES, "rejected": NO}, TWO),
    "ranked sharegpt": (
        {
            "conversations": [{"from": "human", "value": Q}],
            "chosen": {"from": "gpt", "value": YES},
            "rejected": {"from": "gpt", "value": NO},
        },
        TWO,
    ),
    "question": (
        {"system": "Be brief.", "question": Q, "chosen": YES, "rejected": NO},
        [[SYSTEM, *chat] for chat in TWO],
    ),
    "openai": (
        {
            "input": {"messages": [user(Q)], "tools": [], "parallel_tool_calls": True},
            "preferred_output": [said(YES)],
            "non_preferred_output": [said(NO)],
        },
        TWO,
    ),
    "gemini": (
        {
            "systemInstruction": {"parts": [{"text": "Be brief."}]},
            "contents": [
                {"role": "user", "parts": [{"text": Q}]},
                {"role": "model", "parts": [{"text": YES}]},
            ],
        },
        [[SYSTEM, *ONE[0]]],
    ),
}
OTHERS = [
    {"text": Q, "stars": 4, "source": "The harbour office's own log"},
    {"prompt": Q, "completion": YES},
    {"prompt": Q, "chosen": YES, "rejected": NO},
    {"id": "a", "difficulty": "easy", "prompt": [user(Q)]},
    {"messages": ONE[0], "tools": [TOOL], "chat_template_kwargs": {"enable_thinking": False}},
    {"custom_id": "a", "url": "/v1/responses", "body": {"model": "m", "input": Q}},
    {"custom_id": "a", "params": {"model": "m", "system": "Be brief.", "messages": [user(Q)]}},
    {"key": "a", "request": {"contents": [{"parts": [{"text": Q}]}]}},
]

library = cache(AutoTokenizer.from_pretrained)


def saved(rows, **reading):
    return DataFile("\n".join(map(json.dumps, rows)).encode(), "a.jsonl", Reading(**reading))


def scanned(*rows, tokenizer=SMOLLM2, **options):
    return scan_corpus([saved(rows)], [tokenizer], **options)


def figures(counts, maximum=None):
    return corpus_json(counts, None, maximum, 32)


def lengths(counts):
    return [length for length, n in counts.results[0].whole.lengths.counts for _ in range(n)]


def faults(counts, maximum=None):
    [result] = figures(counts, maximum)["results"]
    rows = result["rows"] + result.get("chat", {}).get("rows", [])
    return [(row["kind"], row["line"]) for row in rows]


def words(counts):
    whole = report.corpus_report(counts, None, None, 32)
    return " ".join(block.text for block in walk(whole) if isinstance(block, Note | Sentence))


@pytest.mark.parametrize("name", SHAPES)
def test_each_shape_has_the_lengths_of_apply_chat_template(name):
    row, chats = SHAPES[name]
    counts = scanned(row)
    right = library(SMOLLM2).apply_chat_template(chats)["input_ids"]
    assert lengths(counts) == sorted(map(len, right))
    assert (counts.unread, faults(counts)) == ([], [])
    assert "at least" not in report.headline(counts)
    assert figures(counts)["rules"][0]["says"] in words(counts)


@pytest.mark.parametrize("name", ["history", "explicit", "ranked sharegpt", "question"])
def test_a_table_of_the_same_rows_counts_alike(name):
    row, table = SHAPES[name][0], io.StringIO()
    cells = [cell if isinstance(cell, str) else json.dumps(cell) for cell in row.values()]
    csv.writer(table).writerows([map(str.title, row), cells])
    counts = scan_corpus([DataFile(table.getvalue().encode(), "a.csv")], [SMOLLM2])
    assert (lengths(counts), counts.unread) == (lengths(scanned(row)), [])


@pytest.mark.parametrize("name", [SMOLLM2, GPT2, ROBERTA])
def test_plain_rows_get_one_end_token_and_no_chat_template(name):
    theirs = library(name)
    yes, no = (len(theirs(f"{Q} {text}{theirs.eos_token}").input_ids) for text in (YES, NO))
    for answer in (f" {YES}", f" {YES}{theirs.eos_token}"):
        counts = scanned({"prompt": Q, "completion": answer}, tokenizer=name)
        assert (lengths(counts), report.cautions(counts), faults(counts)) == ([yes], [], [])
    for row in (
        {"prompt": Q, "chosen": f" {YES}", "rejected": f" {NO}"},
        {"chosen": f"{Q} {YES}", "rejected": f"{Q} {NO}"},
    ):
        assert lengths(scanned(row, tokenizer=name)) == [yes, no]


def test_only_the_last_answers_of_a_preference_row_are_trained_on():
    tok = load_tokenizer(SMOLLM2)
    right = sum(len(tok.encode(f"{text}<|im_end|>")) for text in (YES, NO))
    for row in (
        {"prompt": [*EARLIER, user(Q)], "chosen": [said(YES)], "rejected": [said(NO)]},
        {"system": "Be brief.", "chosen": EARLIER + TWO[0], "rejected": EARLIER + TWO[1]},
    ):
        assert scanned(row).results[0].chat.trained.tokens == right
    plain = scanned({"prompt": "The sky is", "completion": " blue."})
    assert plain.results[0].chat.trained.tokens == len(tok.encode(" blue.<|im_end|>"))


def test_a_rejected_answer_over_the_maximum_is_named():
    counts = scanned({"prompt": [user(Q)], "chosen": [said(YES)], "rejected": [said(NO * 30)]})
    [row] = figures(counts, 64)["results"][0]["chat"]["rows"]
    assert (row["kind"], row["answer"]) == ("cut", "rejected")


def places(value, path=()):
    if isinstance(value, dict):
        yield path
    inner = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in inner:
        if isinstance(item, dict | list):
            yield from places(item, (*path, key))


@pytest.mark.parametrize("row", [*(row for row, _ in SHAPES.values()), *OTHERS])
def test_a_paragraph_planted_anywhere_is_counted_or_named(row):
    def read(one):
        corpus = Corpus([saved([one])], conversations=True)
        counter = DocumentCounter(load_tokenizer(SMOLLM2))
        return sum(counter.encode(chunk).lengths.sum() for chunk in corpus), corpus.unread

    before, unread = read(row)
    assert not unread
    for path in places(row):
        planted = copy.deepcopy(row)
        at(planted, path)["planted"] = PARAGRAPH
        after, unread = read(planted)
        assert after > before + 15 or [one for one in unread if "planted" in one.path], path


def test_what_is_unread_is_in_the_headline_the_json_and_the_export(cli, tmp_path):
    rows = [{"messages": ONE[0]}, *[{"messages": ONE[0], "images": ["a.png"], "why": NO}] * 2]
    (tmp_path / "a.jsonl").write_bytes(saved(rows).source)
    command = "corpus", tmp_path / "a.jsonl", "-t", SMOLLM2
    unread = cli(*command, "--json").json["unread"]
    assert [(u["path"], u["rows"], u["line"]) for u in unread] == [("images", 2, 2), ("why", 2, 2)]
    out = cli(*command, "--export", tmp_path / "a.html").out
    headline = out.split("\n")[0]
    assert "needs at least" in headline and headline.endswith("leaves out 'images' and 'why'.")
    assert "No answer is empty" not in out and "at least" in (tmp_path / "a.html").read_text()
    app = open_page("corpus", t=SMOLLM2)
    checked(app.file_uploader[0].set_value([("a.jsonl", saved(rows).source, "text/plain")]).run())
    assert headlines(app) == [headline]


def test_a_column_that_the_user_names_leaves_the_others_out_on_purpose():
    rows = [{"text": Q, "reply": NO}]
    assert [one.path for one in scanned(*rows).unread] == ["reply"]
    assert not scan_corpus([saved(rows, column="text")], [GPT2]).unread
    assert not scanned(*rows, group="reply").unread


def test_a_field_that_the_template_prints_is_counted_and_tools_need_a_template():
    row = {"messages": [user(Q) | {"aside": PARAGRAPH}, said(YES)]}
    prints = "{% for m in messages %}{{ m.content }}{{ m.aside }}{% endfor %}"
    assert [one.path for one in scanned(row).unread] == ["messages[0].aside"]
    assert not scanned(row, chat_template=prints).unread
    bare = scanned({"messages": ONE[0], "tools": [TOOL]}, tokenizer=GPT2)
    assert [one.path for one in bare.unread] == ["tools"]


def test_a_rows_own_chat_template_is_used_and_a_broken_one_fails_that_row_alone():
    own = "{% for m in messages %}{{ m.content }}{% endfor %}"
    rows = [{"messages": ONE[0], "chat_template": source} for source in (own, "{% for %}", None)]
    counts, tok = scanned(*rows), load_tokenizer(SMOLLM2)
    assert len(tok.encode(Q + YES)) in lengths(counts)
    assert lengths(counts)[-1] == lengths(scanned({"messages": ONE[0]}))[0]
    assert ("rejected", 2) in faults(counts) and not counts.unread


@pytest.mark.parametrize("template", ["qwen3", "qwen2_5", "llama3_1"])
def test_a_template_that_only_trims_moves_or_escapes_loses_nothing(template, wheels):
    call = {"type": "function", "function": {"name": "times", "arguments": {}}}
    chat = [
        SYSTEM,
        user(f"  {Q}\n"),
        said("") | {"tool_calls": [call]},
        {"role": "tool", "content": '{"first": "nine"}\nThat\'s all.'},
        said(f"<think>Nine it is.</think>{YES}"),
    ]
    source = (wheels / f"chat_templates/{template}.jinja").read_text()
    counts = scanned({"messages": chat, "tools": [TOOL]}, chat_template=source)
    assert counts.results[0].chat.templated and not counts.results[0].chat.thinned


def test_rows_that_all_lose_their_text_get_no_all_clear():
    row = {"messages": [user(Q), said(YES) | {"reasoning_content": PARAGRAPH}]}
    counts = scanned(row, row)
    assert faults(counts) == [("content_lost", 1), ("content_lost", 2)]
    assert report.headline(counts).endswith("drops text from all of them.")
    assert "No answer is empty" not in words(counts) and "No token is unknown" not in words(counts)


def test_a_role_may_run_on_only_in_calls_and_their_results():
    call = said("") | {"tool_calls": [{"function": {"name": "times", "arguments": {}}}]}
    result = {"role": "tool", "content": "Nine."}
    rows = [[user(Q), call, call, result, result, said(YES)], [user(Q), said(YES), said(NO)]]
    found = faults(scanned(*({"messages": chat} for chat in rows)))
    assert [fault for fault in found if fault[0] == "role_order"] == [("role_order", 2)]


def test_a_start_token_is_doubled_only_where_another_is_added():
    rows = [{"text": Q}, {"text": f"<s>{Q}"}, {"text": f"A <s> is a tag. {Q}"}]
    assert faults(scanned(*rows, tokenizer=ROBERTA)) == [("double_start", 2)]
    assert faults(scanned({"text": f"<|endoftext|>{Q}"}, tokenizer=GPT2)) == []
    chat = {"messages": [user(f"<s>{Q}"), said(YES)]}
    for opening, doubled in (("{{ bos_token }}", True), ("", False)):
        source = opening + "{% for m in messages %}{{ m.content }}</s>{% endfor %}"
        found = faults(scanned(chat, tokenizer=ROBERTA, chat_template=source))
        assert (("double_start", 1) in found) == doubled


def test_each_model_is_cut_at_its_own_limit_with_its_start_and_end_tokens(tiktoken_files):
    rows = [{"text": "word" + " word" * (n - 1)} for n in (510, 511)]
    counts = scan_corpus([saved(rows)], [DISTILBERT, GPT2, "builtin:bpe", "gpt-4o"])
    found = figures(counts)
    cuts = [(result["max_length"], result["truncated_rate"]) for result in found["results"]]
    assert cuts == [(512, 0.5), (1024, 0), (128, 1), (128_000, 0)]
    assert found["max_length"] == 512
    assert [result["truncated_rate"] for result in figures(counts, 511)["results"]][:2] == [1, 0]


def test_a_change_to_the_text_reaches_each_turn_and_no_role():
    counter = DocumentCounter(load_tokenizer(SMOLLM2))
    [chunk] = Corpus([saved([{"messages": ONE[0]}])], conversations=True)
    loud = scanned({"messages": [user(Q.upper()), said(YES.upper())]})
    changed, clean = (counter.encode(c).lengths.tolist() for c in (chunk.changed(str.upper), chunk))
    assert changed == lengths(loud) != clean


def test_a_json_file_of_one_row_keeps_what_stands_beside_its_messages():
    for name in ("ranked sharegpt", "gemini"):
        row = SHAPES[name][0]
        alone = scan_corpus([DataFile(json.dumps(row, indent=1).encode(), "a.json")], [SMOLLM2])
        assert lengths(alone) == lengths(scanned(row))


def test_each_text_of_a_batch_of_embeddings_is_a_document():
    lines = [
        {"custom_id": "a", "url": "/v1/embeddings", "body": {"model": "embed", "input": texts}}
        for texts in ("Sky", ["Sky", "Blue sky"])
    ]
    counts = scanned(*lines, tokenizer=GPT2)
    assert (lengths(counts), counts.unread) == ([1, 1, 2], [])


def test_rows_that_cannot_be_counted_as_conversations_are_not_passed_in_silence():
    assert "1 row with malformed messages" in words(scanned({"messages": [user(Q), 5]}))
    refuses = scanned({"messages": ONE[0]}, chat_template="{{ raise_exception('No') }}")
    assert report.headline(refuses).endswith("1 conversation, but its chat template rejects it.")
    assert "at least" in report.headline(refuses)


def test_a_row_with_any_value_replaced_gives_a_result_or_a_message():
    odd = [None, 5, True, "", "[{}]", [], [[]], [None], {}, {"role": "user"}, [user(5)], [user(Q)]]
    draw = random.Random(0)
    for row in [*(row for row, _ in SHAPES.values()), *OTHERS] * 12:
        broken = copy.deepcopy(row)
        holder = at(broken, draw.choice(list(places(broken))))
        holder[draw.choice([*holder, "system", "chat_template"])] = draw.choice(odd)
        for rows in ([broken], [row, broken]):
            with contextlib.suppress(TokvizError):
                chunks = Corpus([saved(rows)], conversations=True)
                assert all(isinstance(text, str) for chunk in chunks for text in chunk.texts)
