"""The commands that train, evaluate and package bundles."""

from argparse import ArgumentParser
from pathlib import Path

from moodstream.cli.flags.common import (
    Commands,
    add_command,
    add_flag,
    add_switch,
    make_choice_parser,
    make_positive_parser,
)
from moodstream.cli.flags.files import add_labelled_table_flags
from moodstream.cli.flags.model import add_engine_cache_flag, add_model_flags


def add_commands(commands: Commands) -> None:
    evaluate = add_command(
        commands, "evaluate", "Score a bundle on the official tasks, or on a labelled table", add_model_flags
    )
    evaluate.add_argument(
        "file",
        nargs="?",
        type=Path,
        metavar="FILE",
        help="a labelled table (default: the behavioural suite, and the data sets in --data)",
    )
    add_flag(evaluate, "--data", "the directory of data sets", None, Path)
    add_labelled_table_flags(evaluate)
    add_flag(
        evaluate,
        "--split",
        "the split to score: dev for model selection, test for reporting",
        "test",
        make_choice_parser("dev", "test"),
    )
    add_flag(evaluate, "--format", "the output's format", "table", make_choice_parser("table", "json"))

    build = add_command(commands, "build", "Train a model, and write its bundle", add_training_flags)
    build.add_argument("name", choices=["compact", "teacher", "asc", "codemixed"])
    add_flag(build, "--out", "the bundle's directory", None, Path, required=True)
    add_flag(
        build,
        "--labels",
        "compact: a directory of teacher labels to reuse, or to fill (default: in --cache)",
        None,
        Path,
    )
    add_flag(build, "--labelled", "a labelled table to train on, in addition to the data sets in --data", None, Path)
    add_labelled_table_flags(build)
    add_flag(build, "--english-base", "the pretrained RoBERTa-like encoder of the English teacher")
    add_flag(build, "--spanish-base", "the pretrained encoder of the multilingual teacher, which covers Spanish")
    add_flag(build, "--translator", "asc: a Marian or T5 model that translates Spanish into English, or `none`")
    add_switch(build, "--soft-labels", "asc: also train on unlabelled tweets, with a model's soft labels")
    add_flag(
        build,
        "--labeller",
        "asc: the model that produces the soft labels; compact is much faster",
        "teacher",
        make_choice_parser("teacher", "compact"),
    )

    ablate = add_command(
        commands, "ablate", "Train and score each row of the code-mixed paper's Table 2", add_training_flags
    )
    add_flag(ablate, "--other-base", "the encoder to compare with", "google-bert/bert-base-multilingual-uncased")

    bundle = add_command(commands, "bundle", "Join bundles into one, with a route for each language")
    bundle.add_argument(
        "sources", nargs="+", metavar="[LANG=]BUNDLE", help="for a language that several serve, the last one is used"
    )
    add_flag(bundle, "--out", "the new bundle's directory", None, Path, required=True)

    compile_ = add_command(
        commands, "compile", "Build a bundle's TensorRT engines into the engine cache", add_engine_cache_flag
    )
    compile_.add_argument("bundle", nargs="?", type=Path, metavar="BUNDLE", help="default: the shipped one")
    add_flag(compile_, "--target", "a compute capability such as sm89, to build with no GPU (tensorrt_rtx only)")

    fetch = add_command(commands, "fetch", "Download a bundle, packed as a tar file, and check it")
    add_flag(fetch, "--url", "the tar file's URL", required=True)
    add_flag(fetch, "--sha256", "the tar file's checksum", required=True)
    add_flag(fetch, "--out", "a new directory for the bundle", None, Path, required=True)


def add_training_flags(parser: ArgumentParser) -> None:
    add_flag(
        parser, "--data", "the directory of data sets; build also takes a labelled table", None, Path, required=True
    )
    add_flag(
        parser,
        "--cache",
        "the directory that caches completed stages",
        "~/.cache/moodstream",
        lambda path: Path(path).expanduser(),
    )
    add_flag(
        parser,
        "--preset",
        "the model sizes and training lengths",
        "cpu",
        make_choice_parser("paper", "cpu", "gold", "tiny"),
    )
    add_flag(parser, "--base", "codemixed: the pretrained BERT-like encoder")
    add_flag(parser, "--pair", "codemixed: the SentiMix set", "spanglish", make_choice_parser("spanglish", "hinglish"))
    add_flag(
        parser, "--epochs", "codemixed: the number of epochs (default: the preset's)", None, make_positive_parser(int)
    )
