from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from moodstream import Scorer
from moodstream.inference.model import StageSeconds
from moodstream.inference.result_cache import ResultCache
from moodstream.posts.post import make_post

ROW = np.dtype([("language", np.intp)])


@given(st.lists(st.lists(st.integers(0, 9).map(str), min_size=1)), st.sampled_from([1, 1000, 10**6]))
def test_each_text_gets_its_own_row_and_is_scored_again_only_after_eviction(batches, max_bytes):
    scored = []

    def route_texts(texts, _):
        scored.extend(texts)
        rows = np.zeros(len(texts), ROW)
        rows["language"] = list(map(int, texts))
        return rows

    cache = ResultCache(SimpleNamespace(route_texts=route_texts, row_dtype=ROW), max_bytes)
    for texts in batches:
        assert cache.route_texts(texts, StageSeconds())["language"].tolist() == list(map(int, texts))
    if max_bytes == 1:
        assert len(scored) == sum(len(set(texts)) for texts in batches)
    elif max_bytes == 10**6:
        assert len(scored) == len(set(scored))


def test_a_posts_deleted_and_truncated_flags_are_not_cached_with_its_text(scorer):
    cached, deleted, cut = Scorer(), make_post(1, "x"), make_post(2, "so happy today")
    deleted.text, cut.cut_by_source = None, True
    cached.predict([deleted, cut])
    assert cached.score(["", "so happy today"]) == scorer.score(["", "so happy today"])
