"""The argument parser, assembled from each area's commands."""

from argparse import Action, ArgumentParser
from typing import Any

from moodstream.cli.flags import build, files, finetune, hub, kafka, report


class _VersionAction(Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version  # slow to import

        print("moodstream", version("moodstream"))
        parser.exit()


def build_parser() -> ArgumentParser:
    parser = ArgumentParser("moodstream", description="Sentiment, valence and emotion scores for streams of tweets.")
    parser.add_argument("--version", action=_VersionAction, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    for area in (files, report, kafka, build, finetune, hub):
        area.add_commands(commands)
    return parser
