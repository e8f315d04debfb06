"""The `finetune` command."""

from pathlib import Path

from moodstream.cli.flags.common import Commands, add_command, add_flag, make_positive_parser
from moodstream.cli.flags.files import add_labelled_table_flags


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "finetune", "Adapt a bundle to a labelled table", add_labelled_table_flags)
    parser.add_argument("file", type=Path, metavar="FILE", help="a labelled table, in any format that score reads")
    add_flag(parser, "--out", "the new bundle's directory", None, Path, required=True)
    add_flag(parser, "--model", "the bundle to continue from (default: the shipped one)", None, Path)
    add_flag(parser, "--epochs", "the number of epochs (default: the architecture's)", None, make_positive_parser(int))
