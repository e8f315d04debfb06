"""The commands that fetch published models and data sets."""

from pathlib import Path

from moodstream.cli.flags.common import Commands, add_command, add_flag, add_list_flag, add_switch, make_choice_parser


def add_commands(commands: Commands) -> None:
    summary = "Convert a Hugging Face sentiment classifier to a bundle"
    import_ = add_command(commands, "import", summary, module="import_model")
    import_.add_argument("source", metavar="NAME_OR_DIRECTORY", help="a BERT- or RoBERTa-family sequence classifier")
    add_flag(import_, "--out", "the bundle's directory", None, Path, required=True)
    add_list_flag(import_, "--languages", "the languages that it scores (default: its model card's, or en)")
    add_list_flag(import_, "--labels", "LABEL=SENTIMENT for each label whose name is ambiguous")
    add_list_flag(import_, "--placeholders", "`none`, or the replacements for mentions and links, such as @user,http")
    summary = "the CPU graph's precision; int8 is faster, and changes some labels"
    add_flag(import_, "--precision", summary, "fp32", make_choice_parser("fp32", "int8"))

    download = add_command(commands, "download", "Download the public data sets from their publishers")
    download.add_argument("names", nargs="*", metavar="NAME", help="the data sets to download (default: all)")
    add_flag(download, "--out", "the directory of data sets, for --data", None, Path, required=True)
    add_switch(download, "--dry-run", "only show each data set's terms and URLs")
