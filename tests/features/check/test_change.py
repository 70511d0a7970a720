"""Before and after: the causes add up, and are named only where one was planted."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from scripts.drive import download, settle
from tests.pages import checked, errors, headlines, open_page, press
from tests.support import GPT2
from tokviz import load_tokenizer
from tokviz.prompts.bill import Usage
from tokviz.prompts.calls import bill_for
from tokviz.prompts.change import change_between
from tokviz.prompts.filled import filled
from tokviz.prompts.prices import dollars
from tokviz.prompts.templates.template import Template

pytestmark = pytest.mark.usefixtures("tiktoken_files")

LINE = "Answer politely and keep to the refund policy of the shop. "  # 12 tokens
POLICY = f"# Tone\n{LINE * 60}\n\n# Returns\n{LINE * 60}"
VALUES = "name,q,notes\nAda,Where is my parcel?,\nBo Li,Can I return shoes?,Calls very often.\n"
MARK = {"cache_control": {"type": "ephemeral"}}


def request(system=POLICY, model="gpt-4o", turns=(), **fields):
    messages = [{"role": "system", "content": system}, *turns, {"role": "user", "content": "{q}"}]
    return json.dumps({"model": model, "messages": messages, **fields})


def claude(system=POLICY, mark=MARK, **fields):
    fields = {"model": "claude-sonnet-4-5", "max_tokens": 500} | fields
    system = [{"type": "text", "text": system, **mark}]
    return json.dumps(
        {**fields, "system": system, "messages": [{"role": "user", "content": "{q}"}]}
    )


def tool(name):
    return {"type": "function", "function": {"name": name, "description": f"Look up the {name}."}}


@pytest.fixture
def check(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    Path("values.csv").write_text(VALUES)
    return lambda *words: cli("template", "check", *words, "--values", "values.csv")


@pytest.fixture
def against(check):
    def run(old, new, *flags):
        Path("old.json").write_text(old)
        Path("new.json").write_text(new)
        return check("new.json", "--reference", "old.json", *flags)

    return run


def change_in(outcome):
    return outcome.json["results"][0]["change"]


EXAMPLE = [{"role": "user", "content": "Hi there"}, {"role": "assistant", "content": "Hello!"}]
PLANTED = [
    (request(), request(POLICY + LINE * 30), "The section “Returns” grew by 360 tokens"),
    (
        request(),
        request(POLICY.replace("Returns", "Refunds") + LINE * 5),
        "The section “Refunds” g",
    ),
    (request(), request(f"{POLICY}\n# Post\n{'We ship. ' * 9}"), "A new section, “Post”, adds"),
    (request(tools=[tool("a")]), request(tools=[tool("a"), tool("b")]), "A new tool, “b”, adds"),
    (request(tools=[tool("order")]), request(), "The tool “order” is gone"),
    (request(), request(turns=EXAMPLE), "2 new messages add 12 tokens"),
    (request(POLICY + "{name}"), request("{name} " + POLICY), "The slot “name” moved up and ended"),
    (request("{name} " + POLICY), request(POLICY + "{name}"), "The slot “name” moved down"),
    (request(), request("{name} " + POLICY), "The new slot “name” ends the cached prefix"),
    (request("Hi.\n"), request("Hi.\n{notes}"), "A new slot, “notes”, adds 2 tokens"),
    (request("Hi.\n{notes}"), request("Hi.\n"), "The slot “notes” is gone, with its 2 tokens"),
    (request(model="gpt-4o-mini"), request(), "Another model, gpt-4o in place of gpt-4o-mini"),
    (request(model="gpt-4"), request(), "Another model, gpt-4o in place of gpt-4"),
    (request(max_tokens=5), request(max_tokens=90), "A longer reply, of 90 tokens from 5"),
    (claude(), claude(mark={}), "The request lost its cache_control mark"),
    (claude(), claude(POLICY + LINE * 30), "The section “Returns” grew by 360 tokens"),
]


@pytest.mark.parametrize(("old", "new", "said"), PLANTED, ids=[said for *_, said in PLANTED])
def test_the_planted_cause_comes_first_and_is_nearly_all_of_the_change(against, old, new, said):
    outcome = against(old, new, "--json")
    change = change_in(outcome)
    first, whole = change["causes"][0], change["after"]["per_month"] - change["before"]["per_month"]
    assert first["name"].startswith(said) and said[1:] in outcome.json["headline"]
    assert first["per_month"] == pytest.approx(whole, rel=0.05)
    assert (
        change["after"]["per_month"] == outcome.json["results"][0]["cost"]["per_month_with_cache"]
    )


def test_a_lost_cache_costs_what_the_seller_charges_for_it(against):
    change = change_in(against(request(POLICY + "{name}"), request("{name} " + POLICY), "--json"))
    assert (change["before"]["cached_tokens"], change["after"]["cached_tokens"]) == (1408, 0)
    assert change["causes"][0]["per_month"] == pytest.approx(1408 * (2.5 - 1.25) / 10)


@pytest.mark.parametrize(
    "same",
    [
        json.dumps(json.loads(request()), indent=4, sort_keys=True),
        request(temperature=0.2, user="desk"),
        request().replace("{q}", "{question}"),
    ],
)
def test_an_edit_that_changes_no_token_changes_no_cost(against, same):
    outcome = against(same, request(), "--json", "--max-rise", "0%")
    change = change_in(outcome)
    assert (outcome.status, change["causes"], change["before"]) == (0, [], change["after"])
    assert outcome.json["headline"].endswith("a month: the model receives the same tokens.")


def test_the_causes_sum_to_the_change_between_two_bills_made_alone():
    pick, toks = random.Random(0), [load_tokenizer(name) for name in ("gpt-4o", "gpt-4")]
    rows = [{"name": "A " * n, "q": "Why? " * pick.randrange(1, 40)} for n in range(4)]

    def version():
        pieces = [f"# {title}\n{LINE * pick.choice([1, 40, 90])}\n" for title in "ABCD"]
        system = "".join(pick.sample([*pieces, "For {name}.\n"], pick.randrange(1, 6)))
        fields = {"max_tokens": pick.choice([9, 500])}
        if pick.random() < 0.3:
            return claude(system, pick.choice([MARK, {}]), **fields)
        fields["tools"] = [tool(name) for name in pick.sample("xyz", pick.randrange(1, 4))]
        return request(
            system, pick.choice(["gpt-4o", "gpt-4.1"]), pick.choice([[], EXAMPLE]), **fields
        )

    for _ in range(40):
        old, new = (filled(Template(version()), pick.choice(toks), rows) for _ in range(2))
        change = change_between(old, new, Usage())
        before, after = (bill_for(v.prompts, v.bill.usage) for v in (change.before, change.after))
        amounts = [cause.per_month for cause in change.causes]
        assert sum(amounts) == pytest.approx(after.per_month - before.per_month)
        assert sum(c.tokens for c in change.causes) == pytest.approx(after.tokens - before.tokens)
        assert amounts == sorted(amounts, key=abs, reverse=True)


def test_two_like_sections_share_the_cache_that_they_earn_together(against):
    first, second, *_ = change_in(against(request("Hi."), request(f"Hi.\n{POLICY}"), "--json"))[
        "causes"
    ]
    assert first["per_month"] == pytest.approx(second["per_month"], rel=0.2)


def test_a_rise_fails_only_past_the_limit(against):
    old, new = request(), request(POLICY + LINE * 30)  # 360 more tokens, and 384 more cached: +11%
    assert against(old, new).status == against(old, new, "--max-rise", "11%").status == 0
    assert against(new, old, "--max-rise", "0%").status == 0
    assert against(old, new, "--max-rise", "10%", "--ignore", "cost_rise").status == 0
    failed = against(old, new, "--max-rise", "10%", "--json")
    assert (failed.status, failed.json["findings"][0]["kind"]) == (1, "cost_rise")


def test_with_no_price_tokens_are_compared(check):
    Path("old.txt").write_text("Say: {q}")
    Path("new.txt").write_text("Say it in three short words: {q}")
    outcome = check("new.txt", "-t", GPT2, "--reference", "old.txt", "--max-rise", "10%", "--json")
    assert outcome.status == 1 and change_in(outcome)["after"]["per_month"] is None
    assert "the text grew by 5 tokens" in outcome.json["headline"]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--max-rise", "10%"], "needs an earlier version"),
        (["--reference", "a.json", "--max-rise", "0.1"], "such as 10%"),
        (["--reference", "git:HEAD"], "finds no repository"),
        (["--reference", "git:"], "is not a revision"),
    ],
)
def test_a_wrong_flag_names_its_remedy(check, flags, said):
    Path("a.json").write_text(request())
    outcome = check("a.json", *flags)
    assert outcome.status == 2 and said in outcome.err


def git(*words):
    who = [
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=false",
    ]
    subprocess.run(["git", *who, *words], check=True, capture_output=True)


@pytest.fixture
def repository(check):
    """A commit, and since then a file grown, one renamed, one deleted, one new and one mended."""
    Path("prompts").mkdir()
    texts = {"grown": request(), "old name": request("Be kind. " * 9), "gone": claude("Be brief.")}
    for name, text in (texts | {"mended": request()[:-1]}).items():
        Path(f"prompts/{name}.json").write_text(text)
    git("init")
    git("add", ".")
    git("commit", "-m", "First prompts")
    git("mv", "prompts/old name.json", "prompts/renamed é.json")
    Path("prompts/gone.json").unlink()
    Path("prompts/mended.json").write_text(request())
    Path("prompts/grown.json").write_text(
        request(POLICY + "\n# <b>a|b</b> ##[error]\n" + LINE * 50)
    )
    Path("prompts/new.json").write_text(request("Hello."))


def test_a_folder_is_compared_with_a_commit(check, repository):
    outcome = check("prompts", "--reference", "git:HEAD", "--max-rise", "10%", "--json")
    whole = outcome.json["change"]
    states = {Path(one["path"]).stem: one["state"] for one in whole["files"]}
    assert states == {"grown": "changed", "renamed é": "same", "new": "new", "gone": "deleted"}
    assert whole["after"]["per_month"] == sum(one["after"]["per_month"] for one in whole["files"])
    files = {Path(one["path"]).stem: one for one in outcome.json["files"]}
    failing = [n for n, one in files.items() if "cost_rise" in [f["kind"] for f in one["findings"]]]
    assert (outcome.status, failing) == (1, ["grown"])
    assert files["new"]["results"][0]["change"] is None
    assert "cannot be read, so nothing is compared" in files["mended"]["notes"][-1]


def test_a_repositorys_root_and_a_folder_of_copies_can_be_compared(check, repository):
    whole = check(".", "--reference", "git:HEAD", "--json").json["change"]
    assert "prompts/gone.json" in [one["path"] for one in whole["files"]]
    shutil.copytree("prompts", "copies")
    said = check("prompts", "--reference", "copies").out
    assert said.startswith("Together, the bill stays at $") and " that is in " not in said


def test_a_commit_gives_what_the_same_file_would(check, repository, monkeypatch):
    Path("old.json").write_text(request())
    Path("prompts/values.csv").write_text(VALUES)
    from_file = change_in(check("prompts/grown.json", "--reference", "old.json", "--json"))
    monkeypatch.chdir("prompts")
    assert change_in(check("grown.json", "--reference", "git::/First", "--json")) == from_file


@pytest.mark.parametrize("revision", ["--output=made", "HEAD; touch made", "$(touch made)", "v9"])
def test_a_revision_is_only_ever_text(check, repository, revision):
    outcome = check("prompts", "--reference", f"git:{revision}")
    assert outcome.status == 2 and revision in outcome.err and not Path("made").exists()


def test_the_change_goes_in_the_jobs_summary_as_text(check, repository, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    Path("summary.md").write_text("Earlier step\n\n")
    flags = ["--reference", "git:HEAD", "--max-rise", "10%", "--output", "github"]
    lines = check("prompts", *flags).out.splitlines()
    assert any(line.startswith("::warning file=prompts/grown.json") for line in lines)
    assert "##[" not in check("prompts/grown.json", *flags).out.splitlines()[-1]
    summary = Path("summary.md").read_text()
    assert summary.startswith("Earlier step\n\n## Before and after") and "was deleted" in summary
    assert r"A new section, “\<b\>a\|b\</b\>" in summary and "<b>" not in summary


def test_the_page_opens_on_last_weeks_example():
    said = headlines(open_page("template_check", v=2, tab="drift"))[-1]
    assert said.startswith("The bill rose") and "“today” moved up" in said


def test_the_page_compares_with_the_text_before_the_fixes():
    app = open_page("template_check", template="Review: {text}\nMood: ", t=[GPT2], tab="drift")
    would = headlines(app)[-1]
    assert "shrank" in would and headlines(press(app, "Fix all"))[-1] == would


def test_the_page_takes_a_pasted_version_and_names_a_broken_one():
    settings = {"template": request(), "tab": "drift"}
    app = open_page("template_check", reference=request(model="gpt-4o-mini"), **settings)
    assert "another model" in headlines(checked(app))[-1]
    assert "--reference tokviz-earlier.json" in app.code[-1].value
    app = open_page("template_check", reference=request()[:-1], **settings)
    assert errors(app)[0].startswith("The earlier version cannot be read.")


def test_two_uploads_end_in_a_page_with_the_commands_figures(visit, cli, tmp_path):
    old, new = tmp_path / "old.json", tmp_path / "new.json"
    old.write_text(request(POLICY + "{name}"))
    new.write_text(request("{name} " + POLICY + LINE * 9))
    change = change_in(cli("template", "check", new, "--reference", old, "--json"))
    page = visit("template_check", tab="drift", template="Hi", t="gpt-4o")
    uploaders = page.get_by_test_id("stFileUploader")
    page.get_by_role("button", name="Example or file").click()
    uploaders.filter(has_text="Or open a text file").locator("input").set_input_files(new)
    page.get_by_text("File: new.json").first.wait_for()
    settle(page)
    uploaders.filter(has_text="the earlier version").locator("input").set_input_files(old)
    page.get_by_text(change["headline"]).first.wait_for()
    sent = download(settle(page), "template_check.html").read_text()
    assert sent.partition('class="tokviz-headline">')[2].startswith(change["headline"])
    for cause in change["causes"]:
        assert cause["name"] in sent and dollars(abs(cause["per_month"])) in sent


def with_image(address="https://example.com/a.png", text="{q}"):
    parts = [{"type": "text", "text": text}, {"type": "image_url", "image_url": {"url": address}}]
    return json.dumps({"model": "gpt-4o", "messages": [{"role": "user", "content": parts}]})


NO_IMAGE = json.dumps({"model": "gpt-4o", "messages": [{"role": "user", "content": "{q}"}]})
PARTLY_READ = [
    (NO_IMAGE, with_image(), "the new version", (False, True)),
    (with_image(), NO_IMAGE, "the old version", (True, False)),
    (with_image(), with_image("https://example.com/b.png"), "the two versions", (True, True)),
    (NO_IMAGE, with_image(text="{q} " + LINE), "the new version", (False, True)),
]


@pytest.mark.parametrize(("old", "new", "where", "at_least"), PARTLY_READ)
def test_a_change_names_what_it_could_not_count(against, old, new, where, at_least):
    outcome = against(old, new, "--json")
    change = change_in(outcome)
    for said in (change["headline"], outcome.json["headline"]):
        assert said.startswith("The part of the bill that can be counted ")
        assert f"an image (messages[0].content[1]) from {where}" in said
        assert "at least" in said and "same tokens" not in said
    assert (bool(change["before"]["unread"]), bool(change["after"]["unread"])) == at_least


@pytest.mark.parametrize(("old", "new", "where", "at_least"), PARTLY_READ)
def test_a_folders_total_names_it_too(check, monkeypatch, old, new, where, at_least):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    for folder, text in {"old": old, "new": new}.items():
        Path(folder).mkdir()
        Path(folder, "a.json").write_text(request())
        Path(folder, "b.json").write_text(text)
    whole = check("new", "--reference", "old", "--json").json["change"]
    assert (whole["before"]["at_least"], whole["after"]["at_least"]) == at_least
    assert [one["state"] for one in whole["files"]] == ["same", "changed"]
    printed = check("new", "--reference", "old", "--output", "github").out.splitlines()[-1]
    for said in (whole["headline"], printed, Path("summary.md").read_text().split("|")[0]):
        assert "the part of the bill that can be counted" in said and "at least" in said
        assert f"from {where} of new/b" in said


def test_a_folders_total_names_the_files_that_it_lacks(check, repository):
    Path("prompts/broken.json").write_text(request()[:-1])
    whole = check("prompts", "--reference", "git:HEAD", "--json").json["change"]
    assert whole["not_compared"] == ["prompts/broken.json", "prompts/mended.json"]
    assert "leaves out prompts/broken.json and prompts/mended.json" in whole["headline"]
    assert whole["before"]["at_least"] and whole["after"]["at_least"]
    alone = check("prompts/[bm]*.json", "--reference", "git:HEAD", "--json").json["headline"]
    assert alone.startswith("Nothing was compared, since a version of prompts/broken.json and")


def thinking(budget):
    return claude(thinking={"type": "enabled", "budget_tokens": budget})


def gemini(budget):
    config = {"thinkingConfig": {"thinkingBudget": budget}}
    contents = [{"role": "user", "parts": [{"text": "{q}"}]}]
    return json.dumps({"model": "gemini-2.5-pro", "contents": contents, "generationConfig": config})


STEERED = [
    (request(), request(reasoning_effort="high"), "reasoning_effort went from none to high"),
    (thinking(1024), thinking(4096), "thinking.budget_tokens went from 1024 to 4096"),
    (gemini(0), gemini(900), "thinkingConfig.thinkingBudget went from 0 to 900"),
    (request(max_tokens=500), request(), "the cap on a reply went from 500 to none"),
]


@pytest.mark.parametrize(("old", "new", "named"), STEERED)
def test_a_setting_that_may_lengthen_replies_is_in_the_headline(check, against, old, new, named):
    change = change_in(against(old, new, "--json"))
    assert f"But {named}, and both bills" in change["headline"] and not change["causes"]
    assert "But" not in change_in(against(new, new, "--json"))["headline"]
    for folder, text in {"old": old, "new": new}.items():
        Path(folder).mkdir()
        Path(folder, "a.json").write_text(text)
    assert f"But in new/a.json, {named}" in check("new", "--reference", "old").out


def test_a_lost_cache_is_in_doubt_when_calls_are_few(against):
    old, new = request(), request("{name} " + POLICY)
    assert "only if they come in bursts" in against(old, new, "--calls", "100").out.split("\n")[0]
    assert "bursts" not in against(old, new).out


def test_a_wrong_percentage_is_refused_in_whole_sentences(against):
    assert "such as 10%. See" in against(request(), request(), "--max-rise", "10").err
