import json

from hypothesis import example, given
from hypothesis import strategies as st

from moodstream.posts.post import Post
from moodstream.serialization.base import Sources
from moodstream.serialization.json_serializer import JsonSerializer


def test_any_id_and_offset_round_trip(scorer):
    serializer = JsonSerializer(scorer.schema, "posts")

    @given(st.lists(st.tuples(st.text(min_size=1), st.integers(0, 2**63 - 1)), min_size=1, max_size=4))
    @example([('a",\n  "b', 0), (",\n  ", 1)])
    def check_round_trip(rows):
        posts = [Post(post_id, "so happy today" * (offset % 2)) for post_id, offset in rows]
        sources = Sources(list(range(len(rows))), [offset for _, offset in rows])
        records = map(json.loads, serializer.serialize(posts, scorer.predict(posts), sources))
        assert [(record["id"], record["source"]) for record in records] == [
            (post_id, {"topic": "posts", "partition": index, "offset": offset})
            for index, (post_id, offset) in enumerate(rows)
        ]

    check_round_trip()
