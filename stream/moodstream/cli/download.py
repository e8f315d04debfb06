"""`moodstream download`."""

import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TransferSpeedColumn

from moodstream.errors import SettingsError
from moodstream_build.download.installation import PARTIAL_DIRECTORY_NAME, install_source
from moodstream_build.download.sources import PublicDataset, read_public_datasets
from moodstream_build.download.transfer import DownloadError


def run(arguments: Namespace) -> int:
    datasets = read_public_datasets()
    if unknown_names := [name for name in arguments.names if name not in datasets]:
        raise SettingsError(f"unknown data sets: {', '.join(unknown_names)}; choose from {', '.join(datasets)}")
    names = arguments.names or list(datasets)
    print("Each data set has its own terms, and the terms of X apply to all tweets.")
    failed_names = []
    for name in names:
        dataset = datasets[name]
        print(f"\n{name}  {dataset.homepage}".rstrip(), f"  terms: {dataset.terms}", sep="\n")
        for source in dataset.sources:
            print(f"  from: {source.url}")
        sys.stdout.flush()
        if dataset.manual_step:
            print(f"  manual step: {dataset.manual_step}")
        elif not arguments.dry_run and not _install_dataset(dataset, arguments.out):
            failed_names.append(name)
    with suppress(OSError):  # it is absent, or has a download to resume
        (arguments.out / PARTIAL_DIRECTORY_NAME).rmdir()
    if manual_names := [name for name in names if datasets[name].manual_step]:
        print(f"\nThese need a manual step: {', '.join(manual_names)}")
    if failed_names:
        raise DownloadError(f"these downloads failed, and the same command resumes them: {', '.join(failed_names)}")
    return 0


def _install_dataset(dataset: PublicDataset, output_directory: Path) -> bool:
    """Prints the result, and returns whether every file is in `output_directory`."""
    console = Console(stderr=True)
    columns = ("  {task.description}", BarColumn(), DownloadColumn(), TransferSpeedColumn())
    try:
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
            differing_paths = [
                path for source in dataset.sources for path in install_source(source, output_directory, progress)
            ]
    except DownloadError as error:
        print(f"  failed: {error}")
        return False
    for path in differing_paths:
        print(f"  warning: {path} differs from the copy that the shipped model was built with")
    print(f"  done: {sum(len(source.files) for source in dataset.sources)} files")
    return True
