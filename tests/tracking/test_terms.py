import pytest

from moodstream.inference.matching import TermMatcher
from moodstream.inference.terms import MAX_TERM_FILE_BYTES, TermError, parse_terms, read_term_file

LINES = ["Acme=acme|@AcmeHelp|Acme, Inc.", "#sale", "Café Luna"]
EXPECTED_TERMS = {"acme": ("acme", "@AcmeHelp", "Acme, Inc."), "#sale": ("#sale",), "café luna": ("Café Luna",)}


def test_definitions_with_one_name_are_merged():
    terms = parse_terms(["Apple = @apple | #apple |", "globex", "APPLE=iphone|@apple"])
    assert list(terms.items()) == [("apple", ("@apple", "#apple", "iphone")), ("globex", ("globex",))]


@pytest.mark.parametrize(
    ("definition", "cause"),
    [
        *((text, "expected NAME or") for text in ("", " ", "=acme", "acme=", "acme=|", "acme|globex", "a=b c=d")),
        ("a" * 65, "limit of 64"),
        ("acme=" + "a" * 65, "limit of 64"),
        ("ac\0me", "control character"),
        ("caf\udce9", "not UTF-8"),
        ("acme=https://acme.example", "can never match"),
        ("acme=help@acme.com", "can never match"),
        ("acme=\u200d", "can never match"),
    ],
)
def test_invalid_definition_is_rejected(definition, cause):
    with pytest.raises(ValueError, match=cause):
        TermMatcher(parse_terms([definition]))


@pytest.mark.parametrize("definitions", ["acme", [b"acme"], [None]])
def test_wrong_type_is_rejected(definitions):
    with pytest.raises(TypeError):
        parse_terms(definitions)


def test_alias_limit():
    definitions = [f"brand{index}=brand{index}|@help{index}" for index in range(2500)]
    assert len(parse_terms([*definitions, definitions[0]])) == 2500
    with pytest.raises(TermError, match="5,000 aliases at term 'acme'"):
        parse_terms([*definitions, "acme"])


@pytest.mark.parametrize(
    "content",
    [
        pytest.param("\n".join(LINES), id="no final newline"),
        pytest.param("\ufeff" + "\r\n".join(LINES) + "\r\n", id="BOM and CRLF"),
        pytest.param("\r".join(LINES), id="CR"),
        pytest.param("\n\n# airlines,shops\n#\n" + " \t\n\n  ".join(LINES), id="comments and whitespace"),
        pytest.param('"Acme=acme|@AcmeHelp|Acme, Inc.",,\n#sale,,\n,,\n"Café Luna",,\n', id="spreadsheet column"),
        pytest.param(";\n".join(LINES), id="trailing semicolons"),
        pytest.param("Acme\t= acme | @AcmeHelp | Acme, Inc.\n#sale\u200b\nCafe\u0301\u00a0Luna", id="pasted text"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_term_file_variants_are_equivalent(tmp_path, content, encoding):
    (tmp_path / "terms.txt").write_bytes(content.encode(encoding))
    assert parse_terms(read_term_file(tmp_path / "terms.txt")) == EXPECTED_TERMS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("café".encode("cp1252"), "is not UTF-8"),
        (b"acme\nglobex,@globex\n", "line 2: found several columns"),
        (b"acme\tacme air\n", "line 1: found several columns"),
        (b'"acme";"globex"\n', "line 1: found several columns"),
        (b"\nacme=\n", "line 2: invalid term"),
        (b"# none yet\n", "defines no terms"),
        pytest.param(b"\n" * (MAX_TERM_FILE_BYTES + 1), "exceeds the limit", id="too large"),
    ],
)
def test_invalid_term_file_error_names_the_cause(tmp_path, content, cause):
    (tmp_path / "terms.txt").write_bytes(content)
    with pytest.raises(TermError, match=cause):
        read_term_file(tmp_path / "terms.txt")
