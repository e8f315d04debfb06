"""The accelerated subword encoder returns exactly the ids of Hugging Face `tokenizers`."""

from functools import cache

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

from moodstream.text.subword_encoder import SubwordEncoder
from moodstream.text.subwords import SubwordTokenizer
from moodstream_build.imported import __path__ as imported_package_path

SPECIAL_TOKENS = ["<s>", "</s>", "<unk>"]
PIECES = st.sampled_from([*SPECIAL_TOKENS, "@usuario", "@USUARIO", " ", "  ", "\n", "'s", "the", "é", "\u2e4c", "😂"])
TEXTS = st.lists(PIECES | st.text(max_size=4), max_size=8).map("".join)


@cache
def train_definition(kind):
    options = {"vocab_size": 600, "special_tokens": SPECIAL_TOKENS, "show_progress": False}
    if kind == "wordpiece":
        tokenizer, trainer = Tokenizer(models.WordPiece(unk_token="<unk>")), trainers.WordPieceTrainer(**options)
        tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    elif kind == "bpe":
        tokenizer = Tokenizer(models.BPE())
        trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **options)
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    elif kind == "unigram":
        tokenizer, trainer = Tokenizer(models.Unigram()), trainers.UnigramTrainer(unk_token="<unk>", **options)
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
        )
    else:
        tokenizer, trainer = Tokenizer(models.WordLevel(unk_token="<unk>")), trainers.WordLevelTrainer(**options)
        tokenizer.pre_tokenizer = pre_tokenizers.UnicodeScripts()
    tokenizer.train([f"{imported_package_path[0]}/samples.txt"], trainer)
    tokenizer.add_tokens(["@usuario"])
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 1)])
    return tokenizer.to_str()


@cache
def create_encoder(kind):
    return SubwordEncoder(train_definition(kind))


def unpack_ids(row):
    return (np.frombuffer(row, np.int32) - 1).tolist()


@pytest.mark.parametrize("kind", ["wordpiece", "bpe", "unigram", "wordlevel"])
@given(texts=st.lists(TEXTS, max_size=4))
@example(texts=["the\u2e4cthe", "a </s> b", ""])
def test_ids_equal_those_of_tokenizers(kind, texts):
    encoder = create_encoder(kind)
    assert list(map(unpack_ids, encoder.encode(texts))) == [encoder.reference.encode(text).ids for text in texts]


@pytest.mark.parametrize("kind", ["wordpiece", "bpe", "unigram"])
def test_the_usual_tokenizers_are_accelerated(kind):
    assert create_encoder(kind).is_accelerated


def test_a_special_token_in_a_post_is_text():
    assert unpack_ids(create_encoder("bpe").encode(["a </s> b"])[0]).count(1) == 1


def test_a_truncated_row_keeps_its_end_token_and_its_length(tmp_path):
    SubwordTokenizer(train_definition("bpe"), "placeholders", {}, max_sequence_length=4).write(tmp_path)
    (ids,) = map(unpack_ids, SubwordTokenizer.read(tmp_path).encode(["one two three four \ud83d"]))
    assert (ids[3], len(ids) > 4) == (1, True)
