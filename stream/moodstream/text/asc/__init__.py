"""The text pipeline of Amobee's system (Rozental and Fleischer 2018), and the layout of the rows that it produces.

A row starts with the post's `FEATURES`, in thousandths. Each word then has one column for each of `CHANNELS`.
"""

EMOTION_CATEGORIES = (
    *("anger", "disappointed", "fear", "hopeful", "joy", "lonely"),
    *("love", "negative", "neutral", "positive", "sadness", "surprise"),
)
FEATURES = (
    *("at", "hash", "irony", "caps", "long", "length", "mag", "dim", "blob"),
    *("vader_neg", "vader_neu", "vader_pos", "vader_compound"),
    *("hash_anger", "hash_fear", "hash_joy", "hash_sadness"),
    *EMOTION_CATEGORIES,
)
FEATURE_RESOLUTION = 1000
CLEANINGS = ("simple", "complex")
CHANNELS = tuple((cleaning, part) for cleaning in CLEANINGS for part in ("word", "tag"))
MAX_WORDS = 40
TAGS = "NO^SZVLMARDP&TXY!#@~UE$,G"  # CMU ARK's; a tag's id is its index plus one
UNKNOWN_ID = 1


def get_row_length(word_count: int) -> int:
    return len(FEATURES) + len(CHANNELS) * word_count
