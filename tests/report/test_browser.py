"""The page in a real Chromium."""

import re
from itertools import combinations

import pytest
from chromium import chromium
from playwright.sync_api import expect
from saved import HOSTILE, marked, question, solved

from neithernor import Reasoner
from neithernor.evaluation.tabulate import from_results
from neithernor.records.result_table import Saved
from neithernor.report.questions import evaluation_page

HEBREW = "אילו מאלה הם פירות?"


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def html():
    return evaluation_page(from_results(solved(marked())))


@pytest.fixture
def visit(browser, html, tmp_path):
    """Every test also checks that the page raises no error and requests nothing but itself."""
    path = tmp_path / "page.html"
    context = browser.new_context(offline=True)
    requests, errors = [], []

    def open_page(text=html, width=1200, address=""):
        path.write_text(text, "utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.on("console", lambda message: errors.append(message.text))
        page.goto(path.as_uri() + address)
        return page

    yield open_page
    context.close()
    assert set(requests) == {path.as_uri()}
    assert errors == []


def test_search_and_filters_narrow_the_list_together(visit):
    page = visit()
    shown = page.locator(".item .id")
    expect(shown).to_have_text(["0", "1", "2", "3"])
    page.get_by_label("Operator", exact=True).select_option("Mixed")
    expect(shown).to_have_text(["2", "3"])
    page.get_by_role("button", name="unsure").click()
    expect(shown).to_have_text(["3"])
    page.get_by_role("button", name="wrong").click()
    expect(page.get_by_role("status")).to_have_text("No item matches.")
    page.get_by_role("button", name="unsure").click()
    expect(shown).to_have_text(["2"])
    page.get_by_role("button", name="wrong").click()
    page.get_by_role("searchbox").fill("EATEN brick")
    expect(shown).to_have_text(["2"])


def test_items_can_be_ordered_by_probability(visit):
    page = visit()
    page.get_by_label("Order", exact=True).select_option("Least probable first")
    expect(page.locator(".item .id")).to_have_text(["3", "1", "2", "0"])


def test_the_keyboard_alone_finds_an_item_and_opens_its_reasons(visit):
    page = visit()
    for key in ("Tab", "Enter", *"trees", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".item")).to_have_count(1)
    for _ in range(6):
        page.keyboard.press("Tab")
    expect(page.locator(".item summary")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".option .operator")).to_have_text(["AND", "AND", "NEITHER"])
    expect(page.locator(".option.chosen h3")).to_have_text("B. apple AND pear")
    expect(page.locator(".atom.overruled")).to_contain_text("brickfalseoverruled by the logic")
    expect(page.locator(".atom.overruled .chance").last).to_have_text("0.60")
    expect(page.locator(".flip")).to_contain_text("The answer would be A if")


def test_markup_in_any_field_is_shown_as_text(visit):
    atom = "<img src=missing.png></script>"
    fields = {"id": HOSTILE, "question": HOSTILE, "qa_type": HOSTILE, "label": 0}
    fields |= {"choices": [f'"{atom}" AND b', "NOT b"], "scores": {atom: 0.9, "b": 0.8}}
    page = visit(evaluation_page(from_results(solved([fields, *marked()]))))
    page.locator(".item summary").first.click()
    expect(page.locator(".item .text").first).to_have_text(HOSTILE)
    expect(page.locator(".atom .name").first).to_have_text(atom)
    expect(page.locator("img")).to_have_count(0)


def test_nothing_is_wider_than_a_phone(visit):
    long = marked()[0] | {"question": "Long" * 100}
    page = visit(evaluation_page(from_results(solved([long, *marked()]))), width=320)
    for summary in page.locator("summary").all():
        summary.click()
    expect(page.locator(".detail")).to_have_count(5)
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_charts_follow_the_colour_scheme(visit):
    page = visit()
    colours = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        label = page.locator("svg text", has_text="structured").first
        fill, ink = label.evaluate(
            "text => [getComputedStyle(text).fill, getComputedStyle(document.body).color]"
        )
        assert fill == ink
        colours.add(fill)
    assert len(colours) == 2


def test_of_a_thousand_items_one_page_is_drawn_and_all_are_searched(visit):
    few = solved(marked())
    rows = [few[n % 4].model_copy(update={"id": f"item-{n}"}) for n in range(1_000)]
    many = {"results": rows, "saved": [Saved(row, n) for n, row in enumerate(rows)]}
    page = visit(evaluation_page(from_results(few).model_copy(update=many)))
    expect(page.locator(".item")).to_have_count(50)
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_role("status")).to_have_text("51–100 of 1,000")
    expect(page.locator(".item summary").first).to_be_focused()
    page.get_by_role("searchbox").fill("item-999")
    expect(page.locator(".item .id")).to_have_text(["item-999"])
    page.locator(".item summary").click()
    link = page.get_by_role("link", name="Link to this item").get_attribute("href")
    page.evaluate("link => location.hash = link", link)
    expect(page.get_by_role("status")).to_have_text("951–1,000 of 1,000")
    expect(page.locator(".item[open] .id")).to_have_text("item-999")
    expect(page.locator(".item[open] summary")).to_be_in_viewport()


def test_back_and_reloading_keep_the_controls_and_the_list_in_step(visit):
    page = visit()
    shown, wrong = page.locator(".item .id"), page.get_by_role("button", name="wrong")
    page.get_by_role("searchbox").press_sequentially("which")
    wrong.click()
    page.locator(".item summary").click()
    assert page.url.endswith("#search=which&only=wrong&item=3")
    page.reload()
    expect(page.locator(".item[open] .id")).to_have_text(["2"])
    expect(page.get_by_role("searchbox")).to_have_value("which")
    page.go_back()
    expect(page.locator(".item[open]")).to_have_count(0)
    expect(wrong).to_have_attribute("aria-pressed", "true")
    page.go_back()
    expect(shown).to_have_text(["0", "1", "2"])
    expect(wrong).to_have_attribute("aria-pressed", "false")
    page.go_back()
    expect(shown).to_have_count(4)
    expect(page.get_by_role("searchbox")).to_have_value("")


def test_an_address_that_makes_no_sense_lists_everything(visit):
    page = visit(address="#page=x&item=99&group=none&order=%E0&only=nothing")
    expect(page.locator(".item")).to_have_count(4)


def test_a_wrong_answer_shows_each_label_and_the_change_that_makes_it_right(visit):
    # The nearest other answer is A, which is wrong too.
    labels = {"apple": False, "brick": False, "pear": False}
    asked = question("Which are blue?", 0.7, 0.45, 0.5, label=2, atom_labels=labels)
    (result,) = solved([asked])
    assert (result.valid, result.flip.valid) == ((1,), (0,))
    page = visit(evaluation_page(from_results([result])), address="#item=1")
    expect(page.locator(".flip")).to_contain_text("The answer would be C if “apple” went from 0.70")
    expect(page.locator(".atom", has_text="labelled false")).to_have_count(6)
    typed = asked["scores"] | {"apple": float(page.locator(".flip .after").inner_text())}
    assert solved([asked | {"scores": typed}])[0].valid == (2,)


def test_a_passage_is_shown_and_searched_and_hebrew_runs_from_the_right(visit):
    asked = question(HEBREW, 0.9, 0.1, 0.8, paragraph="نص عربي.\nThen an orchard.")
    page = visit(
        evaluation_page(from_results(solved([asked, *marked()]))), address="#search=orchard"
    )
    page.locator(".item summary").click()
    expect(page.locator(".passage")).to_have_text("نص عربي. Then an orchard.")
    for shown in (".item .text", ".passage"):
        expect(page.locator(shown)).to_have_css("direction", "rtl")
    expect(page.locator(".atom .name").first).to_have_css("direction", "ltr")


def test_a_screening_has_figures_ids_and_quotes_and_is_searched_by_its_own_text(
    visit, run, tmp_path
):
    (tmp_path / "out.csv").write_text(
        "ticket_id,text,label,decision,probability,decided_by,quotes,sunny,error\n"
        "T-1,A sunny day. No wind.,1,yes,0.9,sunny,A sunny day.,0.9,\n"
        "T-2,Rain all day,0,yes,0.7,sunny,,0.7,\n"
        "T-3,Clear skies,1,no,0.2,NOT sunny,,0.2,\n"
        "T-4,Hail at noon,0,no,0.1,NOT sunny,,0.1,\n"
        "T-5,Not a cloud,1,unsure,0.4,NOT sunny,,0.4,\n"
    )
    page = visit(run("report", tmp_path / "out.csv", "--rule", "sunny").out)
    figures = page.get_by_role("region", name="Figures by rule").locator("td")
    expect(figures).to_contain_text(["66.7%", "50.0%", "0.67"])
    expect(page.locator(".threshold")).to_contain_text("unsure from 0.400 to 0.400")
    page.get_by_role("searchbox").fill("sunny")
    expect(page.locator(".item .id")).to_have_text(["T-1"])
    page.locator(".item summary").click()
    expect(page.locator("blockquote")).to_have_text("A sunny day.")


def page_of(rows):
    return evaluation_page(from_results(solved(rows)))


def test_search_ignores_accents_and_typography_and_takes_an_id_exactly(visit):
    texts = ["Which café?", "Why don’t 17 fit?", "Is the Straße well–lit?", "Which cafe?"]
    ids = ["117", "a", "17", "170"]
    page = visit(
        page_of([question(t, 0.9, 0.1, 0.8, id=n) for t, n in zip(texts, ids, strict=True)])
    )
    for typed, found in {
        "cafe": ["117", "170"],
        "CAFÉ": ["117", "170"],
        "don't": ["a"],
        "strasse well-lit": ["17"],
        " 17": ["17"],
        '"17"': ids,
    }.items():
        page.get_by_role("searchbox").fill(typed)
        expect(page.locator(".item .id")).to_have_text(found)


def test_back_returns_the_focus_to_the_row_that_was_opened(visit):
    page = visit(page_of([question("Which?", 0.9, 0.1, 0.8)] * 60))
    page.get_by_role("button", name="Next").press("Enter")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".item[open] .id")).to_have_text("52")
    page.go_back()
    expect(page.locator(".item[open]")).to_have_count(0)
    expect(page.locator("summary:focus .id")).to_have_text("52")
    page.go_back()
    expect(page.locator("summary:focus .id")).to_have_text("0")


def test_long_names_of_methods_are_written_whole_and_cover_no_other_text(visit):
    evaluation = Reasoner().evaluate(marked())
    names = [f"judge=experiments/exp-{letter}/myjudge.py:score" for letter in "ab"]
    methods = [evaluation.methods[0].model_copy(update={"name": name}) for name in names]
    page = visit(evaluation_page(evaluation.model_copy(update={"methods": methods})))
    charts = page.locator("#accuracy svg, #misses svg").all()
    assert len(charts) == 4
    for chart in charts:
        texts = chart.locator("text")
        assert all(name in "".join(texts.all_text_contents()) for name in names)
        boxes = texts.evaluate_all("all => all.map(one => one.getBoundingClientRect().toJSON())")
        frame = chart.bounding_box()
        assert max(box["right"] for box in boxes) <= frame["x"] + frame["width"] + 1
        for a, b in combinations(boxes, 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
            assert across <= 0 or down <= 2


@pytest.mark.filterwarnings("ignore:question 4")
def test_an_evaluation_names_its_evidence_its_gap_and_how_little_few_questions_say(visit):
    page = visit(
        evaluation_page(Reasoner().evaluate([*marked(), question("Ripe?", 0.9, 0.1, 0.8)]))
    )
    expect(page.locator("header")).to_contain_text("5 items · Supplied scores")
    expect(page.locator("#accuracy")).to_contain_text("only 4 independent questions")
    expect(page.locator("#misses td")).to_have_text(["1", "0", "2", "0.0% [0.0, 0.0]"])
    page.get_by_role("button", name="unlabelled").click()
    expect(page.locator(".item .text")).to_have_text(["Ripe?"])


@pytest.mark.parametrize(
    ("decisions", "nearest"), [("no no no yes yes", "34251"), ("no yes yes yes yes", "21345")]
)
def test_screened_rows_are_ordered_by_the_boundary_and_decisions_are_alternatives(
    visit, run, tmp_path, decisions, nearest
):
    chances = (0.05, 0.2, 0.47, 0.6, 0.9)
    rows = [
        f"Day,{word},{p},sunny,{p}," for word, p in zip(decisions.split(), chances, strict=True)
    ]
    (tmp_path / "out.csv").write_text(
        "\n".join(["text,decision,probability,decided_by,sunny,error", *rows, "Day,,,,,too long"])
    )
    page = visit(run("report", tmp_path / "out.csv").out)
    page.get_by_label("Order", exact=True).select_option("Nearest the boundary first")
    expect(page.locator(".item .id")).to_have_text([*nearest, "6"])
    page.get_by_role("button", name="yes").click()
    page.get_by_role("button", name="no ").click()
    expect(page.locator(".item .id")).to_have_text([*nearest])


def test_a_decision_by_threshold_gets_no_invented_reason(visit, run, tmp_path):
    (tmp_path / "out.csv").write_text(
        "text,label,decision,probability,decided_by,warm,dry,error\n"
        "one,1,yes,0.32,the threshold,0.4,0.8,\n"
        "two,0,no,0.14,NOT warm,0.2,0.7,\n"
        "three,0,unsure,0.27,NOT warm,0.3,0.9,\n"
    )
    page = visit(run("report", tmp_path / "out.csv", "--rule", "warm AND dry").out)
    yes, no, unsure = page.locator(".item").all()
    for item in (yes, no):
        item.locator("summary").click()
    expect(yes.locator(".value, .overruled, .decides")).to_have_count(0)
    expect(yes.locator(".flip")).to_contain_text("would be no if “warm” went from 0.40 to 0.17")
    expect(no.locator(".atom:has(.decides) .name")).to_have_text("warm")
    expect(no.locator(".flip")).to_contain_text("would be yes if “warm” went from 0.20 to 0.46")
    expect(page.locator(".item .wrong")).to_have_count(0)
    expect(unsure).to_contain_text("unsure")


def test_a_no_just_under_a_half_overrules_no_atom(visit, run, tmp_path):
    (tmp_path / "out.csv").write_text(
        "text,decision,probability,decided_by,warm,dry,error\n"
        "one,no,0.49,only the sum of uncertain atoms,0.7,0.7,\n"
    )
    page = visit(run("report", tmp_path / "out.csv", "--rule", "warm AND dry").out)
    page.locator(".item summary").click()
    expect(page.locator(".item")).to_contain_text("only the sum of uncertain atoms")
    expect(page.locator(".item").locator(".value, .overruled, .decides")).to_have_count(0)


def test_with_no_record_all_prose_is_shown_without_its_escape(visit, run, tmp_path):
    (tmp_path / "out.csv").write_text(
        "title,year,abstract,decision,probability,decided_by,warm,error\n"
        "'=A day in the sun,2020,It was warm from the morning until night,yes,0.9,warm,0.9,\n"
        "A day with no abstract,2021,,no,0.1,NOT warm,0.1,\n"
    )
    done = run("report", tmp_path / "out.csv")
    expect(visit(done.out).locator(".item .text")).to_have_text(
        [re.compile("^=A day in the sun\\sIt was warm"), "A day with no abstract"]
    )
    assert done.err == ""


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
@pytest.mark.filterwarnings("ignore::neithernor.errors.NeitherNorWarning")
def test_outcomes_are_shown_with_their_values_and_what_is_missing(
    visit, run, jsonl, tmp_path, suffix
):
    def reader(claims):
        return [re.findall(r"\d+", c.passage) if c.kind == "value" else 0.1 for c in claims]

    reader.reads_values = True
    rule = {
        "values": {"age": {"ask": "How old is the applicant?", "type": "number"}},
        "outcomes": {"deny": "age < 18", "refer": "it is rude", "approve": "otherwise"},
    }
    labels = {"I am 12.": "deny", "I am 40.": "refer", "I am old.": "unsure"}
    rows, path = [{"text": t, "label": o} for t, o in labels.items()], tmp_path / f"out.{suffix}"
    Reasoner(judge=reader).screen_file(jsonl(rows), rule, text="text", output=path)
    page = visit(run("report", path).out)
    expect(page.locator(".counts .lead")).to_contain_text("66.7%")
    denied, approved, unsure = page.locator(".item").all()
    expect(approved).to_contain_text("approve, not refer")
    for item in (denied, unsure):
        item.locator("summary").click()
    expect(unsure).to_contain_text("Missing: age")
    if suffix == "xlsx":  # which records the rule
        expect(page.locator("header")).to_contain_text("with the function")
        expect(denied.locator(".option.chosen h3")).to_have_text("deny")
        expect(denied).to_contain_text("Values: age: 12")
        expect(unsure.locator(".atom .tag")).to_have_text(["not stated"])
    page.get_by_role("button", name="deny").click()
    page.get_by_role("button", name="approve").click()
    expect(page.locator(".item .id")).to_have_text(["1", "2"])
