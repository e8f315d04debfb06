"""Trains one embedding table: SENTENCES_PATH ALGORITHM WIDTH EPOCHS WORDS_PATH OUTPUT_PATH.

SENTENCES_PATH has a line of tokens for each post, and WORDS_PATH a line for each row of the table. This script runs
in gensim's environment (see `gensim_environment.py`), so it imports nothing from this project.
"""

import sys
from pathlib import Path

import numpy as np
from gensim.models import FastText, Word2Vec

sentences_path, algorithm, width, epochs, words_path, output_path = sys.argv[1:]
# One thread, or the seed would not determine the result.
options = {
    "corpus_file": sentences_path,
    "vector_size": int(width),
    "epochs": int(epochs),
    "sg": 1,
    "workers": 1,
    "seed": 0,
}
vectors = (FastText(**options, bucket=100_000, min_n=4) if algorithm == "fasttext" else Word2Vec(**options)).wv
table = [
    vectors[word] if word in vectors else np.zeros(int(width)) for word in Path(words_path).read_text("utf-8").split()
]
np.save(output_path, np.array(table, np.float16))
