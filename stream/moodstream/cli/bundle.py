"""`moodstream bundle`."""

from argparse import Namespace

from moodstream_build.export.bundling import join_bundles


def run(arguments: Namespace) -> int:
    for language, route in join_bundles(arguments.sources, arguments.out).routes.items():
        print(f"{language}: {', '.join(route.outputs)} from {route.model}")
    return 0
