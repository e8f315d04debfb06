"""`moodstream build`."""

from argparse import Namespace
from dataclasses import fields

from moodstream.cli.inputs import create_labelled_table_options
from moodstream.extras import require_extra


def run(arguments: Namespace) -> int:
    with require_extra("build"):
        from moodstream_build.builds import build_bundle
        from moodstream_build.datasets.registry import open_registry
        from moodstream_build.presets import PRESETS, PresetOverrides

    choices = PresetOverrides(**{field.name: getattr(arguments, field.name) for field in fields(PresetOverrides)})
    preset = PRESETS[arguments.preset].apply_overrides(choices)
    options = create_labelled_table_options(arguments)
    registry = open_registry(arguments.data, arguments.labelled, arguments.text_column, options, preset.max_examples)
    build_bundle(arguments.name, preset, registry, arguments.out, arguments.cache, arguments.labels)
    return 0
