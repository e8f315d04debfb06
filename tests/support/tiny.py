"""Tiny pretrained models, and bundles that build from invented data in seconds."""

import json

from moodstream.bundle.files import DEFAULT_BUNDLE_DIRECTORY
from moodstream.bundle.manifest import read_manifest
from moodstream.cli import main
from support.tiny_data import FILLER_WORDS, SENTIMENT_WORDS, DataWriter, write_data

ARCHITECTURES = ("compact", "teacher", "asc", "codemixed")


def write_encoder(directory, family="roberta"):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

    words = ["<s>", "<pad>", "</s>", "<unk>", "enraged", "smiling", *" ".join(FILLER_WORDS.values()).split()]
    words = list(
        dict.fromkeys(words + [word for groups in SENTIMENT_WORDS.values() for group in groups for word in group])
    )
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(directory)
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 2, "max_position_embeddings": 130}
    layer_count = 3 if family == "bert" else 2
    config = AutoConfig.for_model(
        family, vocab_size=len(words), num_hidden_layers=layer_count, pad_token_id=1, initializer_range=0.05, **sizes
    )
    AutoModel.from_config(config).save_pretrained(directory)
    return directory


def write_translator(directory):
    """A Marian model, like the default translator, trained to translate a tweet's sentiment word."""
    import sentencepiece
    import torch
    from transformers import MarianConfig, MarianMTModel, MarianTokenizer

    directory.mkdir()
    tweets = list(DataWriter(directory).generate_tweets("es", 600))
    sources, targets = (
        [text for text, _ in tweets],
        [f"this is {SENTIMENT_WORDS['en'][label][0]}" for _, label in tweets],
    )
    for side in ("source", "target"):
        with (directory / f"{side}.spm").open("wb") as file:
            options = {"model_type": "word", "hard_vocab_limit": False, "minloglevel": 2, "bos_id": -1}
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(sources + targets), model_writer=file, **options
            )
    words = ["</s>", "<unk>", *sorted({f"▁{word}" for text in sources + targets for word in text.split()}), "<pad>"]
    (directory / "vocab.json").write_text(json.dumps({word: index for index, word in enumerate(words)}))
    tokenizer = MarianTokenizer(*(str(directory / name) for name in ("source.spm", "target.spm", "vocab.json")))
    sizes = {
        f"{stack}_{name}": size
        for stack in ("encoder", "decoder")
        for name, size in {"layers": 1, "attention_heads": 2, "ffn_dim": 32}.items()
    }
    ids = {"pad_token_id": len(words) - 1, "decoder_start_token_id": len(words) - 1, "eos_token_id": 0}
    torch.manual_seed(0)
    model = MarianMTModel(MarianConfig(vocab_size=len(words), d_model=32, dropout=0, init_std=0.2, **sizes, **ids))
    optimizer = torch.optim.Adam(model.parameters(), 5e-3)
    for step in range(150):
        rows = slice(step % 10, None, 10)
        model(**tokenizer(sources[rows], text_target=targets[rows], padding=True, return_tensors="pt")).loss.backward()
        model.get_input_embeddings().weight.grad[-1] = 0  # Marian starts each sentence from a vector of zeros
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return directory


class TinyBuilds:
    """Bundles from the tiny preset, each built on first use."""

    def __init__(self, directory):
        self.directory, self.data = directory, write_data(directory / "data")
        roberta = write_encoder(directory / "roberta")
        self.flags = [
            "--preset=tiny",
            f"--data={self.data}",
            f"--cache={directory / 'cache'}",
            f"--base={write_encoder(directory / 'bert', 'bert')}",
        ]
        self._bases = [f"--english-base={roberta}", f"--spanish-base={roberta}"]

    def build(self, name, output_directory, *flags):
        if name == "asc" and not any(flag.startswith("--translator") for flag in flags):
            marian = self.directory / "marian"
            flags = (*flags, f"--translator={marian if marian.exists() else write_translator(marian)}")
        assert main(["build", name, f"--out={output_directory}", *self.flags, *self._bases, *flags]) == 0
        return output_directory

    def get_model(self, architecture):
        """The model's directory and spec. `compact` is the shipped one."""
        bundle = DEFAULT_BUNDLE_DIRECTORY if architecture == "compact" else self[architecture]
        name, spec = next(pair for pair in read_manifest(bundle).models.items() if pair[1].architecture == architecture)
        return bundle / name, spec

    def __getitem__(self, name):
        return self.directory / name if (self.directory / name).exists() else self.build(name, self.directory / name)
