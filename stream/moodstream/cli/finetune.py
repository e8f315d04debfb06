"""`moodstream finetune`."""

from argparse import Namespace

from moodstream.bundle.files import DEFAULT_BUNDLE_DIRECTORY
from moodstream.cli.inputs import create_labelled_table_options
from moodstream.extras import require_extra


def run(arguments: Namespace) -> int:
    with require_extra("build"):
        from moodstream_build.datasets.custom_csv import read_labelled_csv
        from moodstream_build.finetune.stages import finetune_bundle

    examples = read_labelled_csv(arguments.file, arguments.text_column, create_labelled_table_options(arguments))
    finetune_bundle(arguments.model or DEFAULT_BUNDLE_DIRECTORY, examples, arguments.out, print, arguments.epochs)
    print(f"wrote {arguments.out}; serve it with --model {arguments.out}")
    return 0
