"""Creates the scorer that the model flags describe."""

from argparse import Namespace

from moodstream.api import Scorer
from moodstream.cli.flags.tracking import load_term_definitions


def create_scorer(arguments: Namespace, threads: int) -> Scorer:
    return Scorer(
        arguments.model,
        engine=arguments.engine,
        threads=threads,
        cache_megabytes=arguments.result_cache_mb,
        track=load_term_definitions(arguments),
    )
