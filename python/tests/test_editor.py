"""The language server as pytest-lsp's client sees it, and the study's JSON Schema."""

import json
import sys

import jsonschema
import pytest
import pytest_lsp
from lsprotocol import types

import claimc

SCHEMA = """schema tank {
  time t = nodes(0 s, 1 s, 11) given 3
  axis x = cells(0 m, 1 m, 10)
  axis y = cells(0 m, 1 m, 10)
  field h(t, x, y): m
  region corner = x + y < 0.35 m
  accuracy nrmse
}
"""
CLAIM = """claim deep {
  object      tank
  assume      "Alike."
  let level = 1 m
  coordinate  max(fraction(h[t in [0.5 s, 0.8 s], corner] > level), over = t)
  focal       [0.5, inf)
  evidence    conformal(95%)
}
"""


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig([sys.executable, "-m", "claimc", "lsp"]))
async def client(lsp_client: pytest_lsp.LanguageClient):
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    await lsp_client.initialize_session(types.InitializeParams(capabilities=capabilities))
    yield
    await lsp_client.shutdown_session()


class Editor:
    def __init__(self, client, folder):
        self.client, self.folder, self.texts = client, folder, {}

    def uri(self, name="deep.claim"):
        return (self.folder / name).as_uri()

    async def type(self, text, name="deep.claim"):
        """Gives the diagnostics of deep.claim."""
        item = types.TextDocumentItem(self.uri(name), "claim", 1, text)
        self.client.diagnostics.clear()
        if name in self.texts:
            file = types.VersionedTextDocumentIdentifier(uri=item.uri, version=2)
            whole = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(file, [whole]))
        else:
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[name] = text
        while len(self.client.diagnostics) < len(self.texts):
            await self.client.wait_for_notification("textDocument/publishDiagnostics")
        return list(self.client.diagnostics[self.uri()])

    def at(self, words):
        """The place of the `|` in some words of deep.claim."""
        text = self.texts["deep.claim"]
        lines = text[: text.index(words.replace("|", "")) + words.index("|")].split("\n")
        position = types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)
        return {"text_document": types.TextDocumentIdentifier(self.uri()), "position": position}

    async def hover(self, words):
        found = await self.client.text_document_hover_async(types.HoverParams(**self.at(words)))
        return found.contents.value

    def edited(self, edit):
        units = [it.encode("utf-16-le") for it in self.texts["deep.claim"].splitlines(True)]
        start, end = (
            sum(map(len, units[: it.line])) + 2 * it.character
            for it in (edit.range.start, edit.range.end)
        )
        whole = b"".join(units)
        return whole[:start].decode("utf-16-le") + edit.new_text + whole[end:].decode("utf-16-le")


@pytest.fixture
def editor(client, tmp_path):
    folder = tmp_path / "my clàims"
    folder.mkdir()
    (folder / "tank.claim").write_text(SCHEMA)
    return Editor(client, folder)


async def test_diagnostics_are_those_of_check_and_unsaved_text_wins(editor):
    wrong = CLAIM.replace("1 m", "1 s")
    (editor.folder / "deep.claim").write_text(wrong)
    with pytest.raises(claimc.ClaimError) as raised:
        claimc.check(editor.folder)
    [found] = await editor.type(wrong)
    assert f"error: {found.message.split(':')[0]}\n" in str(raised.value)
    assert f"deep.claim:{found.range.start.line + 1}:{found.range.start.character + 1}" in str(
        raised.value
    )
    assert await editor.type(CLAIM) == []
    [found] = await editor.type(SCHEMA.replace("corner", "edge"), "tank.claim")
    assert "`corner`" in found.message


@pytest.mark.parametrize("flaw", ["", "given = 3 4\n"])
async def test_a_study_above_names_the_other_files(editor, flaw):
    (editor.folder / "tank.claim").rename(editor.folder.parent / "tank.claim")
    study = 'contracts = ["tank.claim", "my clàims"]\n[[object]]\nname = "tank"\nstride = {t = 2}\n'
    (editor.folder.parent / "study.toml").write_text(study + flaw, "utf-8")
    found = await editor.type(CLAIM.replace("0.5 s", "0.6 s"))  # It is not saved yet.
    assert ["study.toml:5" in it.message for it in found] == [True] * bool(flaw)
    assert ("3 of 11 frames" if flaw else "2 of 6 frames") in await editor.hover("corner]| >")


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("corner]", "cornr]"),
        ("fraction", "fracton"),
        ("0.5 s,", "0.5,"),
        ("focal       [0.5, inf)", "focal       >= 0.5"),
        (">= 𠮷", "≥ 𠮷"),
    ],
)
async def test_quick_fixes_mend_the_text_beside_crlf_and_wide_characters(editor, right, wrong):
    text = CLAIM.replace("(h[", "(0 * level + h[").replace("> l", ">= l").replace("level", "𠮷evel")
    [found] = await editor.type(text.replace(right, wrong).replace("\n", "\r\n"))
    file, context = types.TextDocumentIdentifier(editor.uri()), types.CodeActionContext([found])
    asked = types.CodeActionParams(file, found.range, context)
    [fix] = await editor.client.text_document_code_action_async(asked)
    assert editor.edited(fix.edit.changes[editor.uri()][0]) == text.replace("\n", "\r\n")


async def test_hover(editor):
    await editor.type(CLAIM)
    # The centres with i + j <= 2 lie in the corner, and they span three points of each axis.
    assert (await editor.hover("corner]| >")).splitlines()[1:] == [
        "is in m, over t, x and y",
        "t: 4 of 11 frames, from 0.5 s to 0.8 s",
        "x: 3 of 10 points, from 0.05 m to 0.25 m",
        "y: 3 of 10 points, from 0.05 m to 0.25 m",
        "6 of these 9 cells count",
    ]
    for words, told in [
        ("frac|tion", "weighted share"),
        ("frac|tion", "range: 0 to 1"),
        ("let le|vel", "value: 1 m"),
        ("fo|cal", "for which the claim holds"),
        ("evi|dence", "probability 95% or more"),
        ("confor|mal", "at least 19 calibration groups"),
        ("cor|ner", "x: 3 of 10 points, from 0.05 m to 0.25 m"),
    ]:
        assert told in await editor.hover(words)


@pytest.mark.parametrize(
    ("selector", "told"),
    [
        ("t = la|st", "t: 1 of 11 frames, at 1 s"),
        ("t = last]|", "t: at 1 s"),
        ("x = near|est(0.52 m)", "x: 1 of 10 points, at 0.55 m"),
        ("x < 0.2 m o|r x > 0.9 m", "3 of 10 points, from 0.05 m to 0.15 m and at 0.95 m"),
        ("t <|= T", "2 of 11 frames, from 0.3 s to 0.4 s\nThis is for the first value of T, 0.4 s"),
    ],
)
async def test_hover_on_a_selector_in_a_claim_with_no_focal_set(editor, selector, told):
    coordinate = f"max(h[{selector.replace('|', '').rstrip(']')}])"
    clauses = f"object tank\nfor T = 0.4 s, 1 s\ncoordinate {coordinate}\nevidence conformal(90%)"
    await editor.type(f"claim deep {{\n{clauses}\n}}\n")
    assert told in await editor.hover(selector)
    assert "at least 9 calibration groups" in await editor.hover("evi|dence")


@pytest.mark.parametrize(
    ("right", "wrong", "offered"),
    [
        ("corner", "y = 0.52 m", ["0.45 m", "0.55 m", "nearest(0.52 m)", "linear(0.52 m)"]),
        ("h[t in [0.5 s, 0.8 s], corner]", "h(0.5 s)", []),
        ("focal       [0.5, inf)", "", []),
    ],
)
async def test_quick_fixes_offer_each_choice_and_invent_nothing(editor, right, wrong, offered):
    [found] = await editor.type(CLAIM.replace(right, wrong))
    file, context = types.TextDocumentIdentifier(editor.uri()), types.CodeActionContext([found])
    asked = types.CodeActionParams(file, found.range, context)
    fixes = await editor.client.text_document_code_action_async(asked)
    assert [it.edit.changes[editor.uri()][0].new_text for it in fixes] == offered


@pytest.mark.parametrize(
    ("line", "offered", "withheld"),
    [
        ("co|", {"coordinate", "complements"}, {"field", "corner"}),
        ("gap max(h[|", {"h", "t", "corner", "level", "mean", "last"}, {"focal", "kg"}),
        ("gap 9 m/|", {"s", "kg"}, {"corner"}),
        ("gap 9 * |", {"level"}, {"kg"}),
        ("object tank, t|", {"tank"}, {"t"}),
        ("complements below, |", {"above"}, {"corner"}),
        ("stratum by |", set(), {"corner", "mean"}),
        ("# co|", set(), {"corner", "coordinate"}),
    ],
)
async def test_completion_in_a_block_that_is_still_open(editor, line, offered, withheld):
    await editor.type(CLAIM.replace("}\n", "  " + line.replace("|", "") + "\n"))
    asked = types.CompletionParams(**editor.at(line + "\n"))
    labels = {it.label for it in await editor.client.text_document_completion_async(asked)}
    assert labels & (offered | withheld) == offered


async def test_definitions_outline_and_formatting(editor):
    await editor.type(CLAIM.replace("      ", " ").replace("\n", "\r\n"))
    for words, name, line in ("cor|ner", "tank", 5), ("> le|vel", "deep", 3), ("ta|nk", "tank", 0):
        asked = types.DefinitionParams(**editor.at(words))
        [found] = await editor.client.text_document_definition_async(asked)
        assert (found.uri, found.range.start.line) == (editor.uri(f"{name}.claim"), line)
    file = types.TextDocumentIdentifier(editor.uri())
    [claim] = await editor.client.text_document_document_symbol_async(
        types.DocumentSymbolParams(file)
    )
    assert (claim.name, claim.range.end.line, claim.children[0].name) == ("deep", 7, "level")
    asked = types.DocumentFormattingParams(file, types.FormattingOptions(2, True))
    [edit] = await editor.client.text_document_formatting_async(asked)
    (editor.folder / "deep.claim").write_text(CLAIM)
    claimc.fmt(editor.folder)
    assert editor.edited(edit) == (editor.folder / "deep.claim").read_text().replace("\n", "\r\n")


def test_the_json_schema_takes_the_manuals_studies_and_no_misspelt_key(request):
    tomllib, root = pytest.importorskip("tomllib"), request.config.rootpath
    validator = jsonschema.Draft7Validator(
        json.loads((root / "editors/study.schema.json").read_text())
    )
    pages = [it.read_text().split("```toml\n")[1:] for it in (root / "docs").glob("*.md")]
    texts = [it.split("```")[0] for page in pages for it in page if it.startswith("contracts")]
    assert len(texts) >= 3
    for text in texts:
        validator.validate(tomllib.loads(text))
    for keys, is_valid in (
        ({"split": {"test": 3}}, True),
        ({"splits": {}}, False),
        ({"rows": 3}, False),
    ):
        assert validator.is_valid({"contracts": [], "object": [{"name": "a", **keys}]}) == is_valid
