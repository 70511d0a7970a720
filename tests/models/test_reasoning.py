"""What a model thinks aloud is kept out of its reply, however it is marked."""

import csv
import json

import pytest

import tokviz
from tests.faulty_server import faulty_server
from tests.little import save_little
from tokviz.models.writing import servers
from tokviz.models.writing.any_model import asking, write
from tokviz.models.writing.generation import Generation, Step
from tokviz.models.writing.reasoning import apart
from tokviz.tokens.loading import load_tokenizer

HARMONY = (
    "¦<|channel|>¦analysis¦<|message|>¦Rome?¦<|end|>¦<|start|>¦assistant"
    "¦<|channel|>¦final¦<|message|>¦Oslo¦<|return|>"
)


def written(pieces, special):
    """Tokens between ¦. With `special`, those that are markers add no text."""
    steps = [
        Step(1, piece, None, (), 1, b"" if special and piece[0] in "<[◁" else piece.encode())
        for piece in filter(None, pieces.split("¦"))
    ]
    return Generation(None, (), (), tuple(steps), "finished")


@pytest.mark.parametrize("special", [False, True])
@pytest.mark.parametrize(
    ("pieces", "prompt_end", "reply"),
    [
        (HARMONY, "<|start|>assistant", "Oslo"),
        (HARMONY.partition("¦<|end|>")[0], "", ""),
        (HARMONY.partition("al¦<|message|>")[0], "", ""),
        ("<|channel|>¦commentary to=functions.map¦<|message|>¦Rome?¦<|call|>", "", ""),
        (" to=self¦<|message|>¦Rome?¦<|eom|>¦assistant to=user¦<|message|>¦Oslo", "", "Oslo"),
        ("\n¦<think>¦\nRome?¦</think>¦\n\nOslo", "assistant\n", "Oslo"),
        ("<think>¦Rome?", "", ""),
        ("Rome?¦</think>¦Oslo", "assistant\n<think>\n", "Oslo"),
        ("Rome?", "assistant\n<think>\n", ""),
        ("Rome?¦</think>¦Oslo", None, "Oslo"),
        ("[THINK]¦Rome?¦[/THINK]¦Oslo", "", "Oslo"),
        ("<|channel>¦thought¦\nRome?¦<channel|>¦Oslo", "", "Oslo"),
    ],
)
def test_thinking_is_no_part_of_the_reply(pieces, prompt_end, reply, special):
    whole = written(pieces, special)
    found = apart(whole, prompt_end)
    assert (found.reasoning, found.text, found.ids) == ("Rome?", reply, whole.ids)


@pytest.mark.parametrize(
    ("text", "prompt_end"),
    [
        ("Oslo", "<think>\n\n</think>\n\n"),
        ("Write <think> first, then </think>.", None),
        ("It ends with </think>.", "assistant\n"),
    ],
)
def test_a_reply_that_only_speaks_of_a_tag_stays_whole(text, prompt_end):
    assert apart(written(text, False), prompt_end).text == text


@pytest.fixture(scope="module")
def thinker(tmp_path_factory):
    """A real network with gpt-oss's chat format, which answers “Capital?” with HARMONY."""
    import tokenizers
    import torch
    import transformers

    folder = save_little(tmp_path_factory.mktemp("models") / "thinker")
    vocabulary = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    vocabulary.add_special_tokens([one for one in HARMONY.split("¦") if one.startswith("<")])
    vocabulary.save(str(folder / "tokenizer.json"))
    prompt = "<|start|>user<|message|>{{ messages[0].content }}<|end|><|start|>assistant"
    (folder / "chat_template.jinja").write_text(prompt)
    asked = vocabulary.encode(prompt.replace("{{ messages[0].content }}", "Capital?")).ids
    script = vocabulary.encode(HARMONY.replace("¦", "")).ids
    sizes = {"vocab_size": vocabulary.get_vocab_size(), "n_embd": 64, "n_positions": 64}
    config = transformers.GPT2Config(
        **sizes, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0, tie_word_embeddings=False
    )
    network = transformers.GPT2LMHeadModel(config).requires_grad_(False)
    for weights in network.parameters():
        weights.zero_()
    # It sees only its place in the text, and each place has its token.
    network.transformer.ln_f.weight.fill_(1)
    network.transformer.wpe.weight[:] = torch.eye(64)
    for place, token_id in enumerate(script, len(asked) - 1):
        network.lm_head.weight[token_id, place] = 1
    network.save_pretrained(folder)
    assert load_tokenizer(str(folder)).special_ids >= {script[0], script[-1]}
    return str(folder)


def test_gpt_oss_writes_on_after_its_thinking_and_only_its_reply_is_marked(thinker):
    [answer] = tokviz.ask("Capital?", thinker, 40, chat=True).to_dict()["answers"]
    assert (answer["text"], answer["reasoning"], answer["ending"]) == ("Oslo", "Rome?", "finished")
    rows = [("Capital?", "Oslo"), ("Capital?", "Rome"), ("Capital?", "final")]
    [score] = tokviz.quiz(rows, thinker).scores
    assert [pair.after.mark for pair in score.pairs] == ["right", "wrong", "wrong"]
    early = tokviz.quiz(rows[1:2], thinker, max_new_tokens=12)
    assert early.scores[0].count("unfinished") == 1
    assert any("thinks aloud" in getattr(block, "text", "") for block in early.report().blocks)


@pytest.mark.parametrize(
    "deltas",
    [
        [{"reasoning": "Rome?"}, {"content": "Oslo"}],
        [{"reasoning_content": "Rome?", "content": None}, {"content": "Oslo"}],
        [{"content": "<thi"}, {"content": "nk>Rome?</think>\n"}, {"content": "Oslo"}],
        [{"content": "Rome?</think>Os"}, {"content": "lo"}],
        [
            {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Rome?"}]}]},
            {"content": [{"type": "text", "text": "Oslo"}]},
        ],
    ],
)
def test_a_server_may_send_it_in_a_field_or_in_the_text(deltas):
    choices = [*({"delta": delta} for delta in deltas), {"finish_reason": "stop"}]
    body = b"".join(b"data: %s\n\n" % json.dumps({"choices": [one]}).encode() for one in choices)
    with faulty_server(lambda call: call.reply(body)) as server:
        found = write(servers.named(server.address), asking("Capital?"), 20)
        quiz = tokviz.quiz([("Capital?", "Rome")], server.address)
    assert (found.reasoning, found.text) == ("Rome?", "Oslo")
    [row] = csv.DictReader(quiz.csv().splitlines())
    assert (row["reasoning"], row["reply"], row["mark"]) == ("Rome?", "Oslo", "wrong")
