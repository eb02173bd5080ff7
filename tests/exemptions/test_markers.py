import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatebench.errors import UserError
from gatebench.exemptions.markers import find_markers, without_marker
from gatebench.suite.schema import Exemptions

REAL, FAKE = "gate:allow-real a reason", "gate:allow-fake no"


def markers(path, text, foreign=False, **exemptions):
    return find_markers(path, text.encode(), Exemptions(**exemptions), foreign)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", '"""é\n# FAKE\n"""\nx = "# FAKE"  # REAL'),
        ("a.py", "def (:\n    x = 1  # REAL\n"),
        ("a.py", "# Write `FAKE` to excuse a line.\n# delegate:allow-fake no\n# REAL\n"),
        ("tool", "#!/usr/bin/env python3\n'''\n# FAKE\n'''\n# REAL\n"),
        ("a.sh", "cat <<EOF\n# FAKE\nEOF\necho ${#x} ' # FAKE' # REAL\n"),
        ("a.js", "let a = `\n// FAKE\n`; /* REAL */\n"),
        ("a.ts", "/**\n * REAL\n */\nconst a: string = '// FAKE';\n"),
        ("a.tsx", "const a = <p>\n// FAKE\n{/* REAL */}\n</p>;\n"),
        ("a.go", "var a = `\n// FAKE\n` // REAL\n"),
        ("a.rs", 'let a = "// FAKE"; /* REAL */\n'),
        ("a.c", '#define A "FAKE"\nint a; // REAL\n'),
        ("a.sql", "select '-- FAKE'; -- REAL\n"),
        ("a.html", "<p>FAKE</p>\n<script>let a = '// FAKE';\n// REAL\n</script>\n"),
        ("a.rs", '/// REAL\nfn a() { "/// FAKE"; }\n'),
        ("a.php", "<?php\n$a = '/** FAKE */ {# FAKE #}';\n/** REAL */\n"),
        ("a.html", "<p>FAKE</p> {# REAL #}\n"),
        ("a.html", "<!-- {# REAL #} -->\n"),
        ("a.sql", "select 1 {# REAL #}\n"),
        ("a.yaml", "a: FAKE\n{{- /* REAL */ -}}\n"),
        ("a.tmpl", "FAKE {{/* REAL */}}\n"),
        ("a.ejs", "FAKE <%# REAL %>\n"),
        ("a.erb", "FAKE <% x # REAL %>\n"),
        ("a.jsp", "FAKE <%-- REAL --%>\n"),
        ("a.cshtml", "FAKE @* REAL *@\n"),
        ("a.blade.php", "FAKE {{-- REAL --}}\n"),
        ("a.mdx", "`{/* FAKE */}`\n{/* REAL */}\n"),
        ("a.md", "{/* FAKE */}\n<!-- REAL -->\n"),
        ("a.yml", "a: '# FAKE'\nb: 1 # REAL\n"),
        ("a.toml", 'a = """\n# FAKE\n"""\n# REAL\n'),
        ("a.ini", "a = FAKE\nb = 1 ; REAL\n"),
        ("Dockerfile", "FROM scratch\n# REAL\n"),
        ("a.unknown", 'FAKE\nit\'s "a # FAKE" # REAL\n'),
        ("a.md", "# FAKE\n`<!-- FAKE -->`\n```\n<!-- FAKE -->\n```\n\n    <!-- FAKE -->\n\n<!-- REAL -->\n"),
        ("a.md", "- item\n\n    <!-- REAL -->\n\n~~~~\n~~~\n<!-- FAKE -->\n"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_only_a_comment_holds_a_marker(path, text, line_end):
    line = text[: text.index("REAL")].count("\n") + 1
    found = markers(path, text.replace("REAL", REAL).replace("FAKE", FAKE).replace("\n", line_end))
    assert [(marker.line, marker.rule, marker.reason) for marker in found] == [(line, "real", "a reason")]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "# gate:allow-x"),
        ("a.py", "# gate:allow-x -- ..."),
        ("a.py", "# gate:allow-x: # noqa: E501"),
        ("a.py", "# gate:allow-x # fmt: skip"),
        ("a.js", "/* gate:allow-x */ run()"),
        ("a.md", "<!-- gate:allow-x--> prose"),
        ("a.erb", "<% x # gate:allow-x %> prose"),
        ("a.html", "{# gate:allow-x #} prose"),
    ],
)
def test_punctuation_closers_and_directives_are_no_reason(path, text):
    assert [(marker.rule, marker.reason) for marker in markers(path, text)] == [("x", "")]


def test_a_pipe_of_r_is_no_closer():
    assert markers("a.R", "# gate:allow-x %>% is clearer")[0].reason == "%>% is clearer"


def test_a_marker_excuses_its_own_line_or_the_next():
    found = markers("a.py", f"a()  # {REAL}\n# {REAL}\nb()\n")
    assert [(marker.excused_line, marker.code[:3]) for marker in found] == [(1, "a()"), (3, "b()")]


@pytest.mark.parametrize(
    ("pattern", "comment", "rule"),
    [
        (r"(?P<rule>[\w-]+): allow\b(?P<reason>.*)", "# binary-guard: allow why", "binary-guard"),
        (r"^#\s*waive (?P<reason>.*)$", "# waive why", "waive"),
        (r"^(?:waive|excuse)\((?P<reason>[^)]*)\)", "# excuse(why)", "excuse"),
        (r"(?i)waive(?P<reason>.*)", "# WAIVE: why", "WAIVE"),
        (r"gate:allow-(?P<rule>\w+)(?P<reason>.*)", "# gate:allow-once why", "once"),
    ],
)
def test_a_repository_may_have_its_own_spelling(pattern, comment, rule):
    text = f"x = '{comment}'  {comment}\n"
    (marker,) = markers("a.py", text, patterns=(pattern,))
    assert (marker.rule, marker.reason) == (rule, "why")
    assert without_marker(text.encode(), marker).decode() == f"x = '{comment}'\n"


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "x = 1  # REAL\n", "x = 1\n"),
        ("a.py", "x = 1  # REAL  # noqa: E501\n", "x = 1  # noqa: E501\n"),
        ("a.py", "x = 1  # type: ignore  # REAL\n", "x = 1  # type: ignore\n"),
        ("a.py", "x = 1  # REAL # fmt: skip\n", "x = 1  # fmt: skip\n"),
        ("a.py", "x = 1  # a note, REAL # nosec\n", "x = 1  # a note, # nosec\n"),
        ("a.js", "let/* REAL */x\n", "let/*  */x\n"),
        ("a.js", "/* REAL\n */\n", "/*\n */\n"),
        ("a.sh", "echo a\\  # REAL\nls\n", "echo a\\  \nls\n"),
    ],
)
def test_taking_a_marker_out_leaves_the_rest(path, before, after):
    text = before.replace("REAL", REAL)
    assert without_marker(text.encode(), *markers(path, text)).decode() == after


def test_a_marker_is_not_cut_from_a_line_that_has_changed():
    with pytest.raises(UserError, match="has changed"):
        without_marker(b"x = 1\n", *markers("a.py", f"# {REAL}\n"))


WORDS = st.text("abé世 '\"", max_size=8).map(str.strip)
OWN = st.tuples(st.sampled_from(["clock", "no-net"]), WORDS.map(lambda words: f"r{words}") | st.just(""))
EXCUSES = st.lists(OWN | st.sampled_from([("noqa", ""), ("nosec", "B101")]), max_size=3)
CODE = st.sampled_from(["", "x = 1 ", f"x = 'é # {FAKE} // {FAKE}' "])
STYLES = st.sampled_from([("a.py", "#", ""), ("a.ts", "//", ""), ("a.js", "/*", " */"), ("a.rb", "#", "")])


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(STYLES, st.lists(st.tuples(CODE, EXCUSES), max_size=4), st.booleans(), st.booleans(), st.booleans())
def test_every_planted_marker_is_found_and_comes_out_alone(style, rows, bom, crlf, latin):
    path, opener, closer = style
    lines, planted = [], []
    for number, (code, excuses) in enumerate(rows, start=1):
        spelled = [f"{'gate:allow-' * (rule not in ('noqa', 'nosec'))}{rule} {why}" for rule, why in excuses]
        lines.append(f"{code}{opener} {(' # ' if opener == '#' else ' // ').join(spelled)}{closer}")
        planted += [(number, *excuse) for excuse in excuses]
    content = ("\ufeff" * bom + ("\r\n" if crlf else "\n").join(lines)).encode()
    if latin:
        content = content.replace("'é #".encode(), b"'\xe9 #")

    def read(content):
        return [(it.line, it.rule, it.reason) for it in find_markers(path, content, Exemptions(), True)]

    def syntax(content):
        return ast.dump(ast.parse(content.decode("utf-8-sig", "replace"))) if path == "a.py" else None

    assert read(content) == planted
    for index, marker in enumerate(find_markers(path, content, Exemptions(), True)):
        less = without_marker(content, marker)
        assert read(less) == planted[:index] + planted[index + 1 :]
        assert syntax(less) == syntax(content)
        for kept in (b"\n", b"\r\n", b"\xe9", "\ufeff".encode(), b"x = ", FAKE.encode()):
            assert less.count(kept) == content.count(kept)


PIECES = [b"gate:allow-x", b"noqa", *(bytes([byte]) for byte in b"#\n\r '\"`\\\xff\0a"), b"//", b"/*", b"*/"]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.sampled_from(["a.py", "a.sh", "a.ts", "a.md", "a.c", "a.yml", "a"]),
    st.lists(st.sampled_from([*PIECES, b"<!--", b"-->", b"# gate:allow-x "]), max_size=15).map(b"".join),
)
def test_any_bytes_can_be_read_and_cut(path, content):
    for marker in find_markers(path, content, Exemptions(), True):
        less = without_marker(content, marker)
        assert len(less) < len(content)
        assert less.count(b"\n") == content.count(b"\n")
