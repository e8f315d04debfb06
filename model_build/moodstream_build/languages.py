"""The languages that a build trains. To add one, register its data sets and add an entry here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Language:
    sentiment_sets: tuple[str, ...]
    """Their dev splits calibrate the sentiment head."""
    affect_set: str
    """Its dev split calibrates the other heads. A language without such labels uses another language's set."""
    weight: float
    """Its share of the teacher-labelled texts."""
    vocabulary_weight: float
    """Scales its relative word frequencies, by which the vocabulary is ranked."""
    contrast_word: str
    components: tuple[str, ...] = ()
    """The languages that a mixed language consists of, if the model also knows each of them alone."""
    balance_exponents: tuple[float, ...] = (1.0,)
    """Candidates for how far calibration equalizes the classes: 1 is fully, which suits a stream of unknown mix."""

    @property
    def calibration_sets(self) -> tuple[str, ...]:
        return (*self.sentiment_sets, self.affect_set)


# In the order of the language classifier's logits.
LANGUAGES = {
    "en": Language(("semeval2017", "dynasent-2"), "affect-en", 0.54, 1.0, "but"),
    "es": Language(("affect-es",), "affect-es", 0.14, 0.35, "pero"),
    # SentiMix leans strongly to positive; as much of that is kept as is best for weighted F1, the task's metric.
    "es-en": Language(("spanglish",), "affect-es", 0.015, 0.02, "pero", ("en", "es"), (1.0, 0.8, 0.6, 0.4, 0.2, 0.0)),
    "pt": Language(("umsab-portuguese", "afrisenti-pt"), "affect-en", 0.05, 0.1, "mas"),
    "fr": Language(("umsab-french", "deft2017"), "affect-en", 0.06, 0.1, "mais"),
    "de": Language(("umsab-german", "sb10k"), "affect-en", 0.05, 0.11, "aber"),
    "it": Language(("umsab-italian", "sentipolc"), "affect-en", 0.045, 0.1, "ma"),
    "ar": Language(("umsab-arabic", "arsarcasm"), "affect-ar", 0.06, 0.12, "لكن"),
    "hi-en": Language(("hinglish",), "affect-en", 0.04, 0.06, "lekin"),
}
