"""`moodstream ablate`."""

from argparse import Namespace

from moodstream.extras import require_extra


def run(arguments: Namespace) -> int:
    with require_extra("build"):
        from moodstream_build.codemixed.ablation import generate_ablation_table
        from moodstream_build.datasets.registry import DatasetRegistry
        from moodstream_build.presets import PRESETS, PresetOverrides

    overrides = PresetOverrides(base=arguments.base, pair=arguments.pair, epochs=arguments.epochs)
    preset = PRESETS[arguments.preset].apply_overrides(overrides)
    registry = DatasetRegistry(arguments.data, max_examples=preset.max_examples)
    for line in generate_ablation_table(preset.codemixed, arguments.other_base, registry, arguments.cache):
        print(line, flush=True)
    return 0
