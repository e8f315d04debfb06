"""`moodstream import`."""

from argparse import Namespace

from moodstream.extras import require_extra
from moodstream.inference.routing import get_extra_languages


def run(arguments: Namespace) -> int:
    with require_extra("build"):
        from moodstream_build.imported.stages import MODEL_NAME, ImportOptions, import_model

    options = ImportOptions(
        arguments.source, arguments.languages, arguments.labels, arguments.placeholders, arguments.precision
    )
    manifest = import_model(options, arguments.out)
    settings = manifest.training_data[MODEL_NAME]
    languages = [language for language, route in manifest.routes.items() if route.model == MODEL_NAME]
    print(f"wrote bundle {manifest.digest} to {arguments.out} ({options.precision} on a CPU)")
    print("labels:", ", ".join(f"{label!r} is {sentiment}" for label, sentiment in settings["labels"].items()))
    print("placeholders:", ", ".join(settings["placeholders"]) or "none")
    print(f"sentiment for {', '.join(languages)} comes from {options.source}; the rest from {manifest.base_model}")
    if extra_languages := get_extra_languages(manifest):
        print(f"{manifest.base_model} is not trained on {', '.join(extra_languages)}: use only `sentiment` there")
    return 0
