"""The labelling page, in a real Chromium."""

import csv
import mimetypes
import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest
import urllib3
from chromium import chromium
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from hosted import hosted
from playwright.sync_api import expect
from saved import HOSTILE

from neithernor import Reasoner, RunError
from neithernor.web.review.app import review_app

RULE = '"the parcel is late" AND NOT "the writer is furious"'
JUDGE = """
def judge(claims):
    return [0.9 if claim.atom.split()[-1] in claim.passage else 0.2 for claim in claims]
"""
# As the default model does, it works in a pool of threads, for which an exit waits.
STUCK = """
import concurrent.futures, time
def judge(claims):
    concurrent.futures.ThreadPoolExecutor().submit(time.sleep, 600).result()
"""
exec(JUDGE, names := {})
TEXTS = ["My parcel is late. Where is it?", "A question on sizes", "Thanks for the shoes"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    """Every test also checks that no script fails, and that nothing leaves this machine."""
    context, errors, requests = browser.new_context(), [], []
    page = context.new_page()
    page.on("pageerror", errors.append)
    page.on("request", lambda request: requests.append(request.url))
    yield page
    context.close()
    assert errors == []
    assert all(url.startswith("http://127.0.0.1:") for url in requests)


@pytest.fixture
def table(tmp_path):
    def write(texts=TEXTS):
        with (tmp_path / "tickets.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([["text"], *([text] for text in texts)])
        return tmp_path / "tickets.csv"

    return write


@pytest.fixture
def serve(table, tmp_path):
    """The review and its address. Its judge runs only when a test calls it."""
    with ExitStack() as running:

        def start(texts=TEXTS, rule=RULE, judge=names["judge"], prefix="", **options):
            source = (
                table(texts) if isinstance(texts, list) and isinstance(texts[0], str) else texts
            )
            options = {"text": "text", "labels": tmp_path / "labels", "background": False} | options
            review = running.enter_context(Reasoner(judge=judge).review(source, rule, **options))
            return review, running.enter_context(hosted(review_app(review, prefix)))

        yield start


def press(page, key, said):
    page.keyboard.press(key)
    expect(page.locator("#last")).to_contain_text(said)


def visit(page, url):
    page.goto(url)
    expect(page.locator("#about")).to_contain_text("Row")


def double_click(page, button):
    """From a script, since a busy machine would stretch the time between two real clicks."""
    clicks = """(id) => [1, 2].map((detail) => new MouseEvent("click", { detail, bubbles: true }))
        .forEach((click) => document.getElementById(id).dispatchEvent(click))"""
    page.locator(f"#{button}").focus()
    page.evaluate(clicks, button)


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    text = download.value.path().read_text("utf-8")
    assert text.startswith("\ufeff")  # or Excel reads it in another encoding
    return list(csv.DictReader(text[1:].splitlines()))


def test_keys_label_undo_and_correct_and_the_labels_download(page, serve):
    review, url = serve()
    page.goto(url)
    expect(page.get_by_role("article")).to_contain_text(TEXTS[0])
    expect(page.get_by_role("article")).to_be_focused()
    expect(page.locator(".atom")).to_contain_text(["not judged yet"] * 2)
    review.judge()
    expect(page.locator(".atom .chance")).to_have_text(["probability 0.90", "probability 0.20"])
    expect(page.locator(".operator")).to_have_text(["AND", "NOT"])
    expect(page.locator("#chance")).to_contain_text("0.72")

    press(page, "2", "Yes: the writer is furious")
    expect(
        page.get_by_role("button", name="Yes: the writer is furious", pressed=True)
    ).to_be_visible()
    expect(page.locator("#chance")).to_contain_text("0.00")
    press(page, "u", "Undone")
    assert review.row(0).probability == pytest.approx(0.72)

    press(page, "e", "Row 1 excluded")
    press(page, "u", "Undone")
    expect(page.get_by_role("article")).to_contain_text(TEXTS[0])
    press(page, "i", "Row 1 included")
    press(page, "s", "skipped")
    (skipped,) = review.progress().skipped
    press(page, "e", "excluded")
    expect(page.get_by_role("heading", name="Every row is read")).to_be_visible()
    expect(page.get_by_role("progressbar")).to_have_attribute("aria-valuetext", "3 of 3 read")
    expect(page.locator("#background")).not_to_contain_text("random")

    page.get_by_role("button", name="Go through 1 skipped row").click()
    expect(page.get_by_role("article")).to_contain_text("you skipped it")
    press(page, "e", f"Row {skipped + 1} excluded")
    assert [row["label"] for row in downloaded(page)] == ["1", "0", "0"]


def test_text_stays_text_in_its_own_direction_and_fits_a_phone(page, serve, monkeypatch):
    text = f"{HOSTILE}\nCOVID-19: החבילה מאחרת. עדיין.\n{'Long' * 100}"
    review, url = serve([text], rule='"<img src=x> is late" AND (b OR NOT (c AND (d OR e)))')
    plain = review.row

    def quoting(number):
        """With the markup that the reader took out."""
        row = replace(plain(number), text=text, cells={"authors": "<img src=y>"})
        return replace(row, atoms=row.atoms | {"b": replace(row.atoms["b"], quote="החבילה מאחרת.")})

    monkeypatch.setattr(review, "row", quoting)
    page.set_viewport_size({"width": 320, "height": 600})
    page.goto(url)
    expect(page.locator("#heading")).to_have_text(HOSTILE)
    expect(page.locator(".wording").first).to_have_text("<img src=x> is late")
    expect(page.locator("#reference")).to_have_text("<img src=y>")
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("#text p").first).to_have_css("direction", "rtl")
    expect(page.locator("mark, blockquote")).to_have_text(["החבילה מאחרת."] * 2)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    for name in ("Undo", "Exclude", "Skip", "Include"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_in_viewport(ratio=1)


def test_only_a_deliberate_key_or_click_labels_and_one_that_is_not_saved_says_so(
    page, serve, monkeypatch
):
    review, url = serve()
    page.goto(url)
    expect(page.get_by_role("article")).to_contain_text(TEXTS[0])

    def full(*_, **__):
        raise RunError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(review, "label", full)
        page.keyboard.press("i")
        expect(page.get_by_role("alert")).to_have_text("Not saved: the disk is full.")
    expect(page.get_by_role("article")).to_contain_text(TEXTS[0])

    page.keyboard.down("i")
    expect(page.locator("#last")).to_have_text("Row 1 included.")
    expect(page.get_by_role("alert")).to_be_hidden()
    page.keyboard.down("i")  # held, and so repeating
    page.keyboard.up("i")
    page.keyboard.press("Control+i")
    double_click(page, "exclude")
    expect(page.locator("#last")).to_contain_text("excluded")
    page.keyboard.press("Space")
    page.get_by_text("Keys and settings").click()
    page.get_by_label("Single keys act").uncheck()
    page.keyboard.press("i")
    page.get_by_role("button", name="Skip").click()
    expect(page.locator("#last")).to_contain_text("skipped")
    done = review.progress()
    assert (done.included, done.excluded, len(done.skipped)) == (1, 1, 1)


def test_a_judge_that_is_stuck_or_broken_holds_up_no_label(page, serve):
    released = threading.Event()

    def broken(claims):
        released.wait(60)
        raise ValueError("out of order")

    page.goto(serve(judge=broken, background=True)[1])
    expect(page.locator(".atom").first).to_contain_text("not judged yet")
    press(page, "i", "included")
    released.set()
    expect(page.locator("#trouble")).to_contain_text("out of order")
    press(page, "e", "excluded")


def test_it_advises_when_to_stop(page, serve):
    review, url = serve([f"note {n}" for n in range(100)])
    page.goto(url)
    expect(page.locator("#advice")).to_contain_text("Keep reading")
    expect(page.locator("#assumptions li").first).to_contain_text("labels")
    review.label(8, "skip"), review.label(3, "skip")
    while (done := review.progress()).advice.p_value >= 0.05:
        review.label(review.next().number, "include" if done.unread > 68 else "exclude")
    assert done.unread
    page.reload()
    expect(page.locator("#advice")).to_contain_text("Before you stop, decide 2 more")
    expect(page.locator("#recall")).to_contain_text(
        "at least 90.9%, with 95% confidence"
    )  # 30 of 33
    expect(page.locator("#stop")).to_be_hidden()
    page.get_by_role("button", name="Go through 2 skipped rows").click()
    expect(page.locator("#about")).to_have_text("Row 9 · you skipped it")
    press(page, "e", "Row 9 excluded")
    press(page, "e", "Row 4 excluded")
    expect(page.locator("#stop")).to_contain_text("You can stop")


def test_a_second_tab_is_told_of_a_label_and_undoes_only_its_own(page, serve):
    review, url = serve()
    other = page.context.new_page()
    visit(page, url), visit(other, url)
    press(page, "i", "Row 1 included")
    expect(other.locator("#notice")).to_contain_text("Another tab has changed")
    other.keyboard.press("e")
    expect(other.locator("#notice")).to_contain_text("Another tab has included row 1")
    expect(other.locator("#undo")).to_have_attribute("aria-disabled", "true")
    second = review.next().number
    press(other, "e", f"Row {second + 1} excluded")
    page.reload()
    expect(page.locator("#about")).to_contain_text("Row")
    press(page, "u", "Undone, on row 1")
    assert review.labels() == {second: "exclude"}


def test_all_labels_can_be_listed_searched_and_changed(page, serve):
    review, url = serve([f"Issue {n} of the café's news\nIts text" for n in range(100, 170)])
    for number in range(60):
        review.label(number, "exclude" if number % 10 else "include")
    visit(page, url)
    page.get_by_text("Your labels", exact=True).click()
    listed = page.locator("#listed button")
    expect(listed).to_have_count(50)
    page.get_by_role("button", name="Show more").click()
    expect(listed).to_have_count(60)
    page.get_by_label("Which labels").select_option("Included")
    expect(listed).to_have_count(6)
    page.get_by_label("Which labels").select_option("All")
    page.get_by_label("Search your labels").press_sequentially("issue cafe 109")
    expect(listed).to_have_text(["excluded Issue 109 of the café's news"])
    listed.click()
    expect(page.locator("#about")).to_have_text("Row 10 · you excluded it")
    press(page, "e", "Row 10 excluded")
    press(page, "u", "Undone, on row 10")
    press(page, "i", "Row 10 included")
    expect(listed).to_contain_text(["included"])
    assert len(review.labels()) == 60


def test_a_reference_is_shown_once_and_downloads_under_the_prefix(page, serve, tmp_path):
    record = "TY  - JOUR\nTI  - {}\nAU  - Núñez, A.\nPY  - 2021\nDO  - 10.1/x\nER  - \n\n"
    (path := tmp_path / "found.ris").write_text(
        record.format("Naps") + record.format("NAPS."), "utf-8"
    )
    visit(page, serve(path, text="title", prefix="my_")[1])
    expect(page.locator("#reference")).to_contain_text("Núñez, A. · 2021 · 10.1/x")
    expect(page.locator("#reference")).to_contain_text("1 duplicate")
    press(page, "i", "included")
    expect(page.get_by_role("heading", name="Every row is read")).to_be_visible()
    assert [row["my_label"] for row in downloaded(page)] == ["1", "1"]


def test_it_says_what_is_missing_not_stated_and_not_needed(page, serve):
    rows = [
        {"text": TEXTS[0], "year": None},
        {"text": "", "year": 2020},
        {"text": "Old", "year": 1},
    ]
    review, url = serve(rows, rule='year >= 2010 AND "the parcel is late"')
    visit(page, url)
    expect(page.locator(".status")).to_have_text(["not stated", "not judged yet"])
    review.judge(), page.reload()
    expect(page.locator(".decision")).to_have_text("unsure")
    expect(page.locator("#missing")).to_have_text("Missing: year >= 2010")
    press(page, "s", "skipped")
    expect(page.locator("#text")).to_have_text("year: 2020")
    press(page, "s", "Row 2 skipped")
    expect(page.locator(".status")).to_have_text(["not needed"])
    expect(page.locator(".decision")).to_have_text("no")


def test_a_label_whose_reply_is_lost_is_found_to_be_saved(page, serve):
    review, url = serve()
    visit(page, url)
    page.route("**/api/label", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "i", "Row 1 included")
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.get_by_role("article")).not_to_contain_text(TEXTS[0])
    page.route("**/api/label", lambda route: route.abort(), times=1)
    page.keyboard.press("e")
    expect(page.get_by_role("alert")).to_have_text("Your last key was not saved.")
    assert review.labels() == {0: "include"}


def test_quick_clicks_all_count_and_a_double_click_counts_once(page, serve):
    review, url = serve([f"note {n}" for n in range(9)])
    visit(page, url)
    page.get_by_role("button", name="Exclude").hover()
    for count in range(1, 5):  # a browser counts on, as if they were one multiple click
        page.mouse.down(click_count=count), page.mouse.up(click_count=count)
        expect(page.locator("#counts")).to_contain_text(f"{count} of 9 read")
        page.wait_for_timeout(400)
    double_click(page, "undo")
    expect(page.locator("#notice")).to_have_text("A double click counts once.")
    expect(page.locator("#last")).to_contain_text("Undone")
    assert review.progress().excluded == 3
    page.evaluate("for (const id of ['skip', 'include']) document.getElementById(id).click()")
    expect(page.locator("#notice")).to_contain_text("did not count")


def test_calibrating_says_how_many_more_labels_a_guarantee_takes(page, serve):
    review, url = serve([f"note {n}" for n in range(90)], aim="calibrate", random_share=1)
    for turn in range(20):
        review.label(review.next().number, "include" if turn % 2 else "exclude")
    visit(page, url)
    needs = page.locator("#guarantees p").first
    expect(needs).to_contain_text(
        "0.9 needs 22 included rows in the random sample, and you have 10"
    )
    expect(needs).to_contain_text("about 24 more labels")
    for _ in range(12):
        review.label(review.next().number, "include")
    page.reload()
    expect(needs).to_have_text("You have enough labels for fit-rule --min-recall 0.9.")


def test_it_runs_on_a_machine_that_calls_scripts_plain_text(page, serve):
    mimetypes.init()
    mimetypes.add_type("text/plain", ".js")
    try:
        visit(page, serve()[1])
    finally:
        mimetypes.add_type("text/javascript", ".js")


def test_another_site_can_neither_read_nor_write_nor_frame_it(page, serve):
    review, url = serve()
    run = urllib3.request("POST", f"{url}/api/show", json={}).json()["run"]
    label = {"run": run, "row": 0, "label": "include"}
    other = FastAPI()
    other.get("/")(lambda: HTMLResponse(f'<iframe src="{url}"></iframe>'))
    with hosted(other) as elsewhere:
        page.goto(elsewhere)
        tries = """([url, label]) => Promise.all(["cors", "no-cors"].flatMap((mode) =>
            [["show", {}], ["label", label]].map(([route, body]) =>
                fetch(`${url}/api/${route}`, { method: "POST", mode, body: JSON.stringify(body) })
                    .then((reply) => reply.text(), () => ""))))"""
        assert page.evaluate(tries, [url, label]) == [""] * 4
        assert page.frames[1].locator("#include").count() == 0
    for headers in ({"Host": "rebound.invalid"}, {"Origin": elsewhere}):
        headers["Content-Type"] = "application/json"
        assert (
            urllib3.request("POST", f"{url}/api/label", json=label, headers=headers).status == 403
        )
    for wrong, status in (({"run": "old"}, 409), ({"row": 9}, 422), ({"label": "maybe"}, 422)):
        assert urllib3.request("POST", f"{url}/api/label", json=label | wrong).status == status
    assert review.progress().unread == 3
    assert urllib3.request("POST", f"{url}/api/label", json=label).status == 200


@pytest.fixture
def started(table):
    """Runs the command, and gives its process and its address."""

    @contextmanager
    def start(*flags, port="0"):
        command = [sys.executable, "-m", "neithernor", "review", table(), "--text", "text"]
        command += ["--rule", RULE, "--port", port, *flags]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                found = (re.search(r"http:\S+", line) for line in process.stderr)
                yield process, next(filter(None, found))[0]
            finally:
                process.kill()

    return start


def interrupt(process):
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0
    return process.stderr.read().splitlines()[-1]


@pytest.mark.skipif(os.name == "nt", reason="sends a signal")
def test_ctrl_c_ends_it_though_the_judge_is_in_the_middle_of_a_call(page, started, tmp_path):
    (tmp_path / "stuck.py").write_text(STUCK)
    with started("--judge", f"{tmp_path}/stuck.py:judge") as (process, url):
        visit(page, url)
        press(page, "i", "included")
        assert interrupt(process).startswith("1 included, 0 excluded")


@pytest.mark.skipif(not os.environ.get("CI"), reason="needs the 3 GB default model; set CI=1")
def test_the_default_model_judges_and_quotes_on_the_page(page, started):
    with started() as (process, url):
        visit(page, url)
        expect(page.get_by_role("article")).to_contain_text(TEXTS[0])
        expect(page.locator("blockquote").first).to_have_text("My parcel is late.", timeout=300_000)
        late = page.locator(".atom .chance").first.inner_text()
        assert float(late.split()[-1]) > 0.5
        expect(page.locator(".decision")).to_be_visible()
        press(page, "i", "included")
        assert interrupt(process).startswith("1 included, 0 excluded")


def test_after_a_kill_the_open_tab_goes_on_where_it_was(page, started, tmp_path):
    (tmp_path / "mine.py").write_text(JUDGE)
    judge = ("--judge", f"{tmp_path}/mine.py:judge")
    with started(*judge) as (_, url):
        page.goto(url)
        expect(page.get_by_role("article")).to_contain_text("Row")
        press(page, "i", "included")
    page.keyboard.press("e")
    expect(page.get_by_role("alert")).to_contain_text("Not confirmed: the review does not answer")
    with started(*judge, port=url.rpartition(":")[2]):
        expect(page.get_by_role("alert")).to_contain_text("running again")
        expect(page.locator("#counts")).to_have_text("1 included · 1 of 3 read")
        press(page, "u", "Undone")
        expect(page.locator("#counts")).to_have_text("0 included · 0 of 3 read")
