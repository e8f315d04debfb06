"""The `score` command, and the flags that describe input."""

from argparse import ArgumentParser, ArgumentTypeError

from moodstream.cli.flags.common import (
    Commands,
    add_command,
    add_flag,
    add_list_flag,
    add_switch,
    make_choice_parser,
)
from moodstream.cli.flags.model import add_model_flags
from moodstream.cli.flags.tracking import add_tracking_flags


def add_commands(commands: Commands) -> None:
    score = add_command(
        commands,
        "score",
        "Score files, and write a record for each post",
        add_model_flags,
        add_column_flags,
        add_field_flags,
        add_tracking_flags,
    )
    score.add_argument("files", nargs="*", default=["-"], metavar="FILE", help="a file, or - for standard input")
    add_flag(score, "--format", "the output's format", "jsonl", make_choice_parser("jsonl", "csv", "parquet"))


def add_column_flags(parser: ArgumentParser) -> None:
    _add_table_flags(parser)
    add_flag(parser, "--id-column", "a table's column of ids, by name or by number from 1")
    add_flag(parser, "--time-column", "a table's column of times, by name or by number from 1")
    date_orders = make_choice_parser("dmy", "mdy")
    add_flag(parser, "--date-order", "how to read a table's dates, such as 01/02/2024", None, date_orders)
    add_switch(parser, "--plain-text", "read each line as one message, even if the file looks like a table")


def add_labelled_table_flags(parser: ArgumentParser) -> None:
    _add_table_flags(parser)
    add_flag(parser, "--label-column", "the column of sentiment labels (default: `sentiment` or `label`)")


def add_field_flags(parser: ArgumentParser) -> None:
    add_flag(parser, "--text-field", "the dotted path to the text in JSON of another format; it may cross arrays")
    add_flag(parser, "--id-field", "the dotted path to the id")
    add_list_flag(parser, "--keep", "fields or columns to copy to the record; `text` is the post's whole text")


def _add_table_flags(parser: ArgumentParser) -> None:
    add_flag(parser, "--text-column", "a table's column of texts, by name or by number from 1")
    add_switch(parser, "--no-header", "the table's first row is data")
    add_flag(parser, "--sheet", "a workbook's sheet (default: the one with a text column)")
    summary = "the file's encoding (default: UTF-8, UTF-16 or Windows-1252, as detected)"
    add_flag(parser, "--encoding", summary, None, _parse_encoding)


def _parse_encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise ArgumentTypeError(f"{name!r} is not a text encoding; examples are utf-8, cp1251 and shift_jis") from None
    return name
