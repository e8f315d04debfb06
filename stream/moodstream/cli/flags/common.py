"""Helpers that define commands and flags. Each flag is also a variable: --input-topic is MOODSTREAM_INPUT_TOPIC."""

import os
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace, _SubParsersAction
from collections.abc import Callable, Sequence
from typing import Any

type Commands = _SubParsersAction[ArgumentParser]

_TRUE_VALUES = ("1", "true", "yes", "on")


def get_variable_name(flag: str) -> str:
    return "MOODSTREAM_" + flag.removeprefix("--").replace("-", "_").upper()


def add_command(
    commands: Commands, name: str, summary: str, *flag_groups: Callable[[ArgumentParser], None], module: str = ""
) -> ArgumentParser:
    """The command runs `moodstream.cli.MODULE.run`, where `module` defaults to `name`."""
    epilog = "Each flag is also a variable: --log-level is MOODSTREAM_LOG_LEVEL."
    parser = commands.add_parser(name, help=summary, description=summary, epilog=epilog, allow_abbrev=False)
    parser.set_defaults(module=module or name)
    for add_flags in flag_groups:
        add_flags(parser)
    levels = make_choice_parser("debug", "info", "warning", "error")
    add_flag(parser, "--log-level", "the minimum level that is logged to stderr", "info", levels)
    return parser


def add_flag(
    parser: ArgumentParser,
    flag: str,
    summary: str,
    default: str | None = None,
    convert: Callable[[str], Any] = str,
    aliases: Sequence[str] = (),
    required: bool = False,
    **options: Any,
) -> None:
    # argparse converts a default that is a string, so a variable is checked as its flag is.
    value = os.environ.get(get_variable_name(flag)) or default
    summary += f" [{convert.__doc__}]" if convert.__name__ == "parse_choice" else ""
    summary += f" (default: {default})" if default else ""
    metavar = flag.rpartition("-")[2].upper()
    parser.add_argument(
        flag,
        *aliases,
        help=summary,
        default=value,
        type=convert,
        metavar=metavar,
        required=required and not value,
        **options,
    )


def add_list_flag(parser: ArgumentParser, flag: str, summary: str) -> None:
    class Extend(Action):
        """Repeats add up, and replace the variable."""

        def __call__(
            self, _: ArgumentParser, namespace: Namespace, values: Any, option_string: str | None = None
        ) -> None:
            previous = getattr(namespace, self.dest)
            setattr(namespace, self.dest, (previous if isinstance(previous, tuple) else ()) + values)

    add_flag(parser, flag, f"{summary}, separated by commas", "", split_commas, action=Extend)


def split_commas(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


def add_switch(parser: ArgumentParser, flag: str, summary: str) -> None:
    parser.add_argument(
        flag,
        help=summary,
        action="store_true",
        default=os.environ.get(get_variable_name(flag), "").lower() in _TRUE_VALUES,
    )


def make_choice_parser(*choices: str) -> Callable[[str], str]:
    def parse_choice(text: str) -> str:
        for choice in choices:
            if choice.lower() == text.lower():
                return choice
        raise ArgumentTypeError(f"{text!r} is not one of {parse_choice.__doc__}")

    parse_choice.__doc__ = ", ".join(choices)
    return parse_choice


def parse_non_negative(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError("must be a whole number, 0 or more")
    return int(text)


def make_positive_parser(kind: Callable[[str], float]) -> Callable[[str], float]:
    def parse_number(text: str) -> float:
        if not 0 < (value := kind(text)) < float("inf"):
            raise ArgumentTypeError(f"{text} is not above 0")
        return value

    return parse_number
