import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodstream.errors import InputError
from moodstream.posts.options import FileOptions
from moodstream.posts.post import MAX_MESSAGE_BYTES
from support.files import read_entries, read_posts, read_texts


def test_a_table_with_no_id_column_has_line_numbers_as_ids():
    assert read_texts('text\n"a\nb"\nc\n', "posts.csv") == [("2", "a\nb"), ("4", "c")]


def test_bare_quotes_in_a_tsv_stay_in_their_own_rows():
    assert read_texts('id\ttext\n1\t"open\n2\t"Great" he said\n3\tclosed"\n4\t"open\n5\tclosed"\n') == list(
        zip("12345", ['"open', '"Great" he said', 'closed"', '"open', 'closed"'], strict=True)
    )


def test_chosen_columns():
    table = "ref,Text,Reply,Tenant\n7,a,b,t\n"
    assert json.loads(read_entries(table, text="reply", id="REF", keep=["tenant"])[0][1]) == {
        "id": "7",
        "text": "b",
        "tenant": "t",
    }


@pytest.mark.parametrize(
    "rounded_id", ["1.70E+18", "1,7E+18", "1.7000000000000001e+18", "1700000000000010000", "1700000000000000256.0"]
)
def test_rounded_ids_are_replaced_with_one_warning(rounded_id, caplog):
    posts = read_texts("id;text\n" + f"{rounded_id};a\n" * 3)
    assert len({post_id for post_id, _ in posts}) == 3
    assert ["rounded" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize("header", ["text", "Comment"])
def test_a_piped_table_with_one_column(header):
    assert read_texts(f'{header}\n"a,\nb"\nc, d\n') == [("2", "a,\nb"), ("4", "c, d")]


@pytest.mark.parametrize(
    "content", ["Ref,Opinion\n7,so good\n", 'Opinion\n"good, really"\nbad\n', "Ref\tOpinion\n7\tgood, yes\n"]
)
def test_a_piped_table_with_unknown_names_lists_its_columns(content):
    with pytest.raises(InputError, match=r"--text-column.*'Opinion'"):
        read_texts(content)
    assert len(read_texts(content, options=FileOptions(is_plain_text=True))) == content.count("\n")


@pytest.mark.parametrize(
    "lines",
    [
        ["great", "awful", "fine"],
        ["good, really", "bad, really", "fine, thanks"],
        ["I paid 1,000 dollars for this", "it cost 2,000 more than that"],
        ["so happy; what a day it was", "awful; never going there again"],
        ["wow", '"Best day, ever" she said', "then, it rained"],
        ["# 1 fan of this bakery", "#happy"],
    ],
)
def test_prose_is_not_a_table(lines):
    assert [text for _, text in read_texts("\n".join(lines))] == lines


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("user,kind,opinion\nbob,comment,good day\namy,text,bad day\n", "'user', 'kind', 'opinion'"),
        ("1,post,good day\n2,comment,bad day\n", "--no-header"),
        ("id,content,opinion\n1,photo,what a good day it was\n", "'id', 'content', 'opinion'"),
    ],
)
def test_a_category_is_neither_the_header_nor_the_text(content, message):
    with pytest.raises(InputError, match=message):
        read_texts(content, "posts.csv")


def test_a_short_first_post_is_not_the_header():
    with pytest.raises(InputError, match="--no-header"):
        read_texts("positive,this is great\nnegative,awful\n", text="2")


def test_multiline_cells_are_read_after_a_misquoted_row():
    content = 'id,text\n0,"a "b" c"\n' + '1,"d\ne\nf"\n' * 200
    assert read_texts(content) == [("0", 'a "b" c'), *[("1", "d\ne\nf")] * 200]


@pytest.mark.parametrize("quote", [b"", b'"'])
def test_an_oversized_row_is_rejected_alone(quote):
    content = b"id,text\n1,%s%s%s\n2,b\n" % (quote, b"a," * MAX_MESSAGE_BYTES, quote)
    assert read_texts(content, "posts.csv") == ["message_too_large", ("2", "b")]


def test_columns_by_number():
    rows = "7,bob,so happy with this bakery,2024-03-05,yes\n8,amy,awful,2024-03-06,no\n"
    columns = {"text": "3", "id": "1", "time": "4"}
    expected = [("7", "so happy with this bakery", "2024-03-05T00:00:00Z"), ("8", "awful", "2024-03-06T00:00:00Z")]
    for posts in (read_posts(rows, has_header=False, **columns), read_posts("a,b,c,d,e\n" + rows, **columns)):
        assert [(post.id, post.text, post.created_at) for post in posts] == expected
    for choice in ("3", "bob"):
        with pytest.raises(InputError, match="--no-header"):
            read_texts(rows, text=choice)
    with pytest.raises(InputError, match="a number from 1 to 5"):
        read_texts(rows, text="6", has_header=False)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("1,bob,good, very good,5", ("1", "good, very good")),
        ('1,bob,"he said "no, never" twice",5', ("1", 'he said "no, never" twice')),
        ('1,"Smith, J","6 feet 3"!",5', ("1", '6 feet 3"!')),
        ('1,bob,"a \\"fine\\" day",5', ("1", 'a "fine" day')),
        ("1,Smith, J,good,5", "invalid_row"),
        ("1,bob,good,bad,5", "invalid_row"),
        ('1,bob,"never closed,5', "invalid_row"),
    ],
)
def test_a_misquoted_row_is_read_only_if_one_reading_fits(row, expected):
    assert read_texts(f"id,user,text,likes\n{row}\n2,amy,next,6\n", "posts.csv") == [expected, ("2", "next")]


def test_the_full_text_column_is_preferred_where_it_has_a_value():
    assert read_texts("id,text,full_text\n1,sho…,short no more\n2,only,\n") == [("1", "short no more"), ("2", "only")]


def test_a_kept_column_never_replaces_the_text_or_the_id():
    (post,) = read_posts("ref,reply,full_text,id\n1,a,b,2\n", text="reply", id="ref", keep=["full_text", "id"])
    assert (post.id, post.text, json.loads(post.kept)) == ("1", "a", {"full_text": "b", "id": "2"})


@given(
    st.lists(st.text('ab ,;"\n\t', min_size=1).filter(lambda text: text == text.strip()), min_size=1, max_size=4),
    st.sampled_from(",;|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_standard_csv_round_trips(texts, delimiter, quoting):
    rows = [(str(number), text) for number, text in enumerate(texts)]
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter, quoting=quoting).writerows([("id", "text"), *rows])
    assert read_texts(content.getvalue()) == rows
