"""Invented data sets in the real ones' layouts and formats."""

import gzip
import json
import random

from moodstream.bundle.schema import EMOTIONS, SCALES, SENTIMENTS
from moodstream_build.datasets.definitions import UMSAB_LANGUAGES

# Negative, neutral and positive words. A tweet has one, which decides its label.
SENTIMENT_WORDS = {
    "en": (["awful", "sad", "hate", "😡"], ["table", "monday", "report"], ["lovely", "happy", "great", "😍"]),
    "es": (["fatal", "triste", "odio"], ["mesa", "lunes", "informe"], ["bonito", "feliz", "genial"]),
    "hi-en": (["bekaar", "ganda"], ["kitaab", "somvaar"], ["badhiya", "khushi"]),
    "ar": (["سيء", "حزين"], ["طاولة", "تقرير"], ["رائع", "سعيد"]),
    "de": (["furchtbar", "traurig"], ["tisch", "montag"], ["herrlich", "glücklich"]),
    "fr": (["affreux", "déteste"], ["chaise", "lundi"], ["ravi", "heureux"]),
    "it": (["orribile", "brutto"], ["tavolo", "lunedì"], ["stupendo", "felice"]),
    "pt": (["péssimo", "ruim"], ["cadeira", "relatório"], ["ótimo", "adorei"]),
}
FILLER_WORDS = {
    "en": "the this is was my a train day city with and so today we you very night work home again",
    "es": "el la es fue mi un tren día ciudad con y tan hoy somos tú muy noche trabajo casa otra",
    "hi-en": "yeh hai mera bahut aaj hum tum nahi raat kaam ghar phir kya bhai aur",
    "ar": "هذا كان في قطار يوم مدينة مع اليوم نحن أنت جدا ليلة عمل بيت مرة",
    "de": "der das ist war mein ein zug tag stadt mit und sehr heute wir du nicht nacht arbeit haus wieder",
    "fr": "le cette est était mon une gare jour ville avec et très nous vous pas nuit travail maison encore",
    "it": "il questo è era mio treno giorno città molto oggi noi voi notte lavoro ancora della sono anche",
    "pt": "o isso é foi meu uma trem cidade com muito hoje nós você não noite trabalho também ainda",
    "pl": "to jest był mój pociąg dzień miasto oraz bardzo dzisiaj jestem nie noc praca dom znowu",
    "tr": "bu bir benim gün şehir ile ve çok bugün biz sen değil gece iş ev yine",
}
OTHER_LANGUAGES = ("pl", "tr")
TARGET_NAME = "Acme"

_ROW_COUNT = 60


class DataWriter:
    def __init__(self, data_directory):
        self._data_directory, self._random = data_directory, random.Random(0)

    def generate_tweets(self, language, count=_ROW_COUNT, filler_counts=(5, 9)):
        """Yields each text with its index in `SENTIMENTS`."""
        for index in range(count):
            words = self._random.choices(FILLER_WORDS[language].split(), k=self._random.randint(*filler_counts))
            if language in SENTIMENT_WORDS:
                position = self._random.randrange(len(words))
                words.insert(position, self._random.choice(SENTIMENT_WORDS[language][index % 3]))
            yield " ".join(words), index % 3

    def write_lines(self, name, lines, line_end="\n"):
        path = self._data_directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = "".join(f"{line}{line_end}" for line in lines).encode()
        path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)

    def write_rows(self, name, language, row_format, labels=SENTIMENTS, header=(), count=_ROW_COUNT):
        """`row_format` has the fields `text` and `label`; `labels` are the file's names for `SENTIMENTS`."""
        tweets = self.generate_tweets(language, count)
        self.write_lines(
            name, [*header, *(row_format.format(text=text, label=labels[index]) for text, index in tweets)]
        )

    def write_parallel_files(self, directory, split, language):
        texts, labels = zip(*self.generate_tweets(language), strict=True)
        self.write_lines(f"{directory}/{split}_text.txt", texts)
        self.write_lines(f"{directory}/{split}_labels.txt", labels)

    def write_affect(self, directory, split, language):
        tweets = list(self.generate_tweets(language, 150))
        for scale in SCALES:
            rows = [(text, label if scale in ("valence", "joy") else 2 - label) for text, label in tweets]
            score_lines = (f"1\t{text}\t{scale}\t{0.2 + 0.3 * level:.3f}" for text, level in rows)
            class_lines = (
                f"1\t{text}\t{scale}\t{2 * level - 2 if scale == 'valence' else level}: some" for text, level in rows
            )
            header = "ID\tTweet\tAffect Dimension\tIntensity"
            self.write_lines(f"{directory}/{scale}-reg-{split}.txt", [f"\ufeff{header} Score", *score_lines], "\r\n")
            self.write_lines(f"{directory}/{scale}-oc-{split}.txt", [f"{header} Class", *class_lines], "\r\n")
        emotions = ("anger", None, "joy")
        rows = (["1", text, *(str(int(name == emotions[label])) for name in EMOTIONS)] for text, label in tweets)
        self.write_lines(f"{directory}/E-c-{split}.txt", map("\t".join, [["ID", "Tweet", *EMOTIONS], *rows]))

    def write_conll(self, pair, split, tags_by_language):
        lines, label_lines = [], ["Uid,Sentiment"]
        filler_counts = (3, 4) if len(tags_by_language) > 1 else (5, 9)
        tweets_by_language = (self.generate_tweets(code, 120, filler_counts) for code in tags_by_language)
        for uid, parts in enumerate(zip(*tweets_by_language, strict=True)):
            label = SENTIMENTS[parts[0][1]]
            lines.append(f"meta\t{uid}" if split == "test" else f"meta\t{uid}\t{label}")
            for (text, _), tag in zip(parts, tags_by_language.values(), strict=True):
                lines += (f"{word}\t{tag}" for word in text.split())
            lines.append("")
            label_lines.append(f"{uid},{label}")
        self.write_lines(f"semeval2020-task9/{pair}/{pair}_{split}.conll", lines)
        if split == "test":
            self.write_lines(f"semeval2020-task9/{pair}/{pair}_test_labels.csv", label_lines)


def write_data(data_directory):
    writer = DataWriter(data_directory)
    for split in ("train", "dev", "test"):
        _write_split(writer, split)
    _write_english_sets(writer)
    _write_multilingual_sets(writer)
    _write_target_sets(writer)
    _write_word_level_sets(writer)
    for code in (*SENTIMENT_WORDS, "es-en"):
        writer.write_rows(f"unlabelled/{code}/a.txt.gz", "es" if code == "es-en" else code, "{text}", count=400)
    for code in OTHER_LANGUAGES:
        writer.write_rows(f"other-languages/{code}/a.txt.gz", code, "{text}", count=200)
    equity_rows = ["Sentence,Gender,Race", "a lovely day,female,European", "a lovely day,male,African-American"]
    writer.write_lines("equity-evaluation-corpus/a.csv", equity_rows)
    return data_directory


def _write_split(writer, split):
    for name, code in (("English", "en"), ("Spanish", "es"), ("Arabic", "ar")):
        writer.write_affect(f"semeval2018-task1/{name}", split, code)
    writer.write_conll("Spanglish", split, {"en": "lang1", "es": "lang2"})
    writer.write_conll("Hinglish", split, {"hi-en": "Hin"})
    file_prefix = "val" if split == "dev" else split
    writer.write_parallel_files("tweeteval-sentiment", file_prefix, "en")
    for name, code in UMSAB_LANGUAGES.items():
        writer.write_parallel_files(f"umsab/{name}", file_prefix, code)
    for name in ("round01-yelp", "round02-dynabench"):
        row_format = '{{"sentence": "{text}", "gold_label": "{label}"}}'
        header = ['{"sentence": "good and bad", "gold_label": "mixed"}']
        writer.write_rows(f"dynasent/dynasent-v1.1-{name}-{split}.jsonl", "en", row_format, header=header)
    writer.write_rows(f"afrisenti-por/{split}.tsv", "pt", "{text}\t{label}", header=["tweet\tlabel"])
    for year in (2015, 2017):
        row_format = "1\t{label}\t1.jpg\t@ $T$ {text} .\t" + TARGET_NAME
        writer.write_rows(f"targeted/twitter{year}/{split}.tsv", "en", row_format, range(3), ["index\tlabel"])
    sentences = (
        f"<sentence><text>{TARGET_NAME} {text}</text><aspectTerms>"
        f'<aspectTerm from="0" to="{len(TARGET_NAME)}" polarity="{SENTIMENTS[label]}"/></aspectTerms></sentence>'
        for text, label in writer.generate_tweets("en")
    )
    writer.write_lines(f"targeted/mams/{file_prefix}.xml", ["<sentences>", *sentences, "</sentences>"])


def _write_english_sets(writer):
    writer.write_rows("semeval2017-task4a/twitter-2013train-A.tsv", "en", "1\t{label}\t{text}", count=300)
    for split in ("train", "test"):
        for subset, handle in (("airlines", "@united"), ("apple", "@Apple")):
            writer.write_rows(f"monkeylearn/{split}_{subset}.csv", "en", f'"{handle} {{text}}",{{label}}', count=30)
    for split in ("train", "valid"):
        writer.write_rows(f"financial-news-tweets/sent_{split}.csv", "en", "{text},{label}", "021", ["text,label"])
    writer.write_lines("goemotions/labels.txt", ["anger", "neutral", "joy", "surprise"])
    for split in ("train", "dev"):
        header = ["an ambiguous comment\t3\tid", "a mixed comment\t0,2\tid"]
        writer.write_rows(f"goemotions/{split}.tsv", "en", "{text}\t{label}\tid", range(3), header)


def _write_multilingual_sets(writer):
    for name in ("training", "testing"):
        labels, header = ("NEG", "NEU", "POS"), ["tweet,sarcasm,sentiment,dialect"]
        writer.write_rows(f"arsarcasm-v2/{name}_data.csv", "ar", "{text},FALSE,{label},msa", labels, header)
    for name in ("sb10k", "potts"):
        writer.write_rows(
            f"{name}/corpus_label_text.tsv", "de", "{label}\t{text} .", header=["mixed\tgut und schlecht"]
        )
    labels = ("negative", "objective", "positive")
    writer.write_rows("deft2017/task1-train.csv", "fr", "1\t{text}\t{label}", labels, ["// a comment", ""])
    labels, header = ("0,1", "0,0", "1,0"), ["opos,oneg,text", "1,1,bello e brutto"]
    writer.write_rows("sentipolc16/sentipolc16_train.csv", "it", "{label},{text}", labels, header)


def _write_target_sets(writer):
    for name in ("twitter-2016train-CE.tsv", "twitter-2016dev-CE.tsv", "task4-test.subtask-CE.txt"):
        row_format = f"1\t{TARGET_NAME.lower()}\t{{label}}\t{{text}} #{TARGET_NAME}"
        writer.write_rows(f"semeval2017-task4c/{name}", "en", row_format, (-2, 0, 2), count=30)
    for split in ("train", "test"):
        row_format = f"$T$ {{text}} .\n{TARGET_NAME}\n{{label}}"
        writer.write_rows(f"targeted/dong2014/{split}.raw", "en", row_format, (-1, 0, 1))
    for name in ("train", "devtest_mt"):
        rows = (
            {
                "sentence_normalized": f"{TARGET_NAME} {text}",
                "targets": [{"from": 0, "to": len(TARGET_NAME), "polarity": 2.0 + 2 * label}],
            }
            for text, label in writer.generate_tweets("en")
        )
        writer.write_lines(f"targeted/newsmtsc/{name}.jsonl", map(json.dumps, rows))
    row_format = f"{TARGET_NAME}'s {{text}},{{{{'{TARGET_NAME}'s': '{{label}}'}}}}"
    writer.write_rows("targeted/sentfin/SEntFiN.csv", "en", row_format, header=["Title,Decisions"])


def _write_word_level_sets(writer):
    for name in ("oct27", "daily547"):
        lines = []
        for text, _ in writer.generate_tweets("en", 30):
            lines += [*(f"{word}\t{'NVA'[len(word) % 3]}" for word in text.split()), ""]
        writer.write_lines(f"ark-twpos-v0.3/{name}.conll", lines)
    writer.write_lines("nrc-affect-intensity/lexicon.txt", ["term\tscore\tAffectDimension", "hate\t0.8\tanger"])
