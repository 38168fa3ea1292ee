"""The HTML report in a real Chromium, and the Markdown report through a real parser."""

import json
import re
import shutil
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from harness import TESTDATA
from synth.configs import file, source

HOSTILE = "</details></td><img src=//192.0.2.1/x onerror=alert(1)><script>alert(1)</script>[a](b) | `` ``` **b** @me"
FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"


def report(bootdrift, *args):
    """Standard output alone: the signature goes to standard error."""
    return bootdrift.start(*args).communicate()[0]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS.split())


@pytest.fixture
def show(browser, bootdrift):
    """Opens a report, and fails if it made a request, raised a dialog or logged an error."""
    events = []

    def open_report(*args, **options):
        path = bootdrift.folder / "report.html"
        path.write_text(report(bootdrift, *args, "--format", "html"))
        page = browser.new_context(**options).new_page()
        page.on("request", lambda request: request.url == path.as_uri() or events.append(request.url))
        for kind in ["dialog", "pageerror", "console"]:
            page.on(kind, lambda event: events.append(event))
        page.goto(path.as_uri())
        return page

    yield open_report
    assert events == []


@pytest.fixture
def long_report(bootdrift):
    for side in "ab":
        files = [file(f"/etc/{'long' * 30}/{n}.conf", f"first\n{side} {'x' * 300}\nlast\n") for n in range(40)]
        files.append(file(f"/etc/{HOSTILE}", f"{side}\n{HOSTILE}\n```\n"))
        (bootdrift.folder / f"{side}.json").write_text(
            json.dumps(source(HOSTILE, "master", {"storage": {"files": files}}))
        )
    return ["compare", "a.json", "b.json"]


def test_the_first_screen_needs_no_javascript(show):
    page = show("diff", TESTDATA / "drifted", java_script_enabled=False)
    chain = page.locator(".chain li")
    assert [text.split("\n")[1] for text in chain.all_inner_texts()] == [
        "Proxy/cluster status.noProxy",
        "00-master",
        "file:/etc/mco/proxy.env",
        "master-0, master-1, master-2",
    ]
    assert re.match(r"Cluster \S+: OpenShift [\d.]+, platform \w+\s+DRIFT", page.locator("body").inner_text())
    assert page.get_by_text("Next install").first.bounding_box()["y"] < chain.last.bounding_box()["y"] < 600
    removed, added = (page.locator(f"td.{side}").bounding_box() for side in ["removed", "added"])
    assert removed["y"] == added["y"] and removed["x"] < added["x"]
    assert page.locator("td.added mark").inner_text() == ".internal.example.com,"
    assert not page.locator("#filter").is_visible()


def test_the_filter_narrows_the_changes(show, long_report):
    page = show(*long_report)
    assert page.locator(".item:visible").count() == 41
    page.fill("#filter", "/17.CONF")
    assert page.locator(".item:visible").count() == 1


def test_text_from_a_config_stays_text(show, long_report):
    page = show(*long_report)
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert page.locator(".diff td", has_text=HOSTILE).count() == 2


def test_a_narrow_window_needs_no_scrolling_sideways(show, long_report):
    for args in [long_report, ["diff", TESTDATA / "drifted"]]:
        page = show(*args, viewport={"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_light_and_dark(show, scheme):
    page = show("diff", TESTDATA / "drifted", color_scheme=scheme)
    style = page.evaluate("(({backgroundColor, color}) => [backgroundColor, color])(getComputedStyle(document.body))")
    background, text = (int(re.findall(r"\d+", colour)[0]) for colour in style)
    assert (background - text) * (1 if scheme == "light" else -1) > 150


class Rendered(HTMLParser):
    """The tags and the text that a reader of the Markdown gets."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_markdown_makes_no_markup_of_a_config(bootdrift, long_report):
    page = Rendered(report(bootdrift, *long_report, "--format", "markdown"))
    assert not {"img", "script", "a"} & set(page.tags)
    assert (page.tags.count("pre"), page.tags.count("details")) == (41, 1)


@pytest.mark.parametrize("value", [HOSTILE[:50], r"_a_ *b* ~~c~~ \ d\|e &amp; #1 `f` ``", "<h> [i]: j ![k](l) m_n"])
def test_markdown_shows_a_value_as_it_is(bootdrift, value):
    for side, text in [("a", "plain"), ("b", value)]:
        files = [file("/etc/a.json", json.dumps({"- key": text}))]
        (bootdrift.folder / f"{side}.json").write_text(json.dumps(source("a", "master", {"storage": {"files": files}})))
    page = Rendered(report(bootdrift, "compare", "a.json", "b.json", "--format", "markdown"))
    # In the table of changes, and above the diff.
    assert page.text.count(f"- key: plain (first), {value} (second)") == 2
    assert not {"em", "s", "a", "img"} & set(page.tags)


def test_markdown_reads_as_a_reply(bootdrift):
    markdown = report(bootdrift, "diff", TESTDATA / "drifted/nodes", "--format", "markdown")
    assert "### Missing" in markdown.split("<details>")[0]
    prose = re.sub(r"```.*?```|`.*?`", "", markdown, flags=re.DOTALL)
    assert not re.search(r"\\|&#?\w+;", prose)


def test_history_is_a_timeline(browser, bootdrift):
    configs = json.loads((TESTDATA / "healthy/cluster/machineconfigs.json").read_text())
    first = next(item for item in configs["items"] if item["metadata"]["name"].startswith("rendered-master-"))
    later = {"name": "rendered-master-" + "0" * 32, "creationTimestamp": "2099-01-01T00:00:00Z"}
    spec = first["spec"] | {"kernelArguments": ["quiet"]}
    configs["items"].append(first | {"metadata": first["metadata"] | later, "spec": spec})
    (bootdrift.folder / "configs.json").write_text(json.dumps(configs))
    page = browser.new_page()
    page.set_content(bootdrift.run("history", "configs.json", "--pool", "master", "--format", "html"))
    newer, older = page.locator(".timeline > li").all()
    assert first["metadata"]["name"] in older.inner_text() and "2099-01-01" in newer.inner_text()
    dots = [event.locator(".dot").bounding_box() for event in (older, newer)]
    assert dots[0]["x"] == dots[1]["x"] and dots[0]["y"] > dots[1]["y"]
