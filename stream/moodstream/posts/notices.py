"""Events that are certainly not posts. They give no record and no dead letter, so every test here is strict."""

from moodstream.posts.post import Json, as_object

_USER_EVENTS = ("delete", "undelete", "protect", "unprotect", "suspend", "unsuspend", "profile_modification")
# Each notice's key, and the fields of which its object has at least one.
_NOTICE_FIELDS = {
    "limit": {"track"},
    "scrub_geo": {"user_id", "user_id_str", "user"},
    "status_withheld": {"withheld_in_countries"},
    "user_withheld": {"withheld_in_countries"},
    "withheld": {"withheld_in_countries"},
    "disconnect": {"code", "stream_name"},
    "warning": {"code"},
    "control": {"control_uri"},
    "delete": {"favorite"},
    "direct_message": {"sender_id", "sender_id_str", "sender"},
    "like": {"tweetId"},
    "follower": {"accountId"},
    "following": {"accountId"},
    "meta": {"result_count"},
    "errors": {"title", "code", "resource_id"},
    **{event: {"event_at", "tweet", "post"} for event in ("drop", "undrop", "tweet_edit")},
    **{f"user_{event}": {"event_at", "user"} for event in _USER_EVENTS},
}
_TWITTER_ACCOUNT_EVENTS = (
    *("follow", "unfollow", "block", "unblock", "mute", "unmute", "favorite", "unfavorite", "user_update"),
    *("quoted_tweet", "retweeted_retweet", "favorited_retweet", "access_revoked", "list_created", "list_destroyed"),
    *("list_updated", "list_member_added", "list_member_removed", "list_user_subscribed", "list_user_unsubscribed"),
)
_MASTODON_EVENTS = (
    *("notification", "notifications_merged", "filters_changed", "conversation", "encrypted_message"),
    *("announcement", "announcement.reaction", "announcement.delete"),
)


def is_notice(document: Json) -> bool:
    if (event := document.get("event")) in _TWITTER_ACCOUNT_EVENTS:
        return type(document.get("source")) is dict and type(document.get("target")) is dict
    if event in _MASTODON_EVENTS:
        is_websocket_frame = type(document.get("stream")) is list
        payload = document.get("payload", "{}")
        has_json_payload = type(payload) is str and (payload.startswith("{") or event == "filters_changed")
        return document.keys() <= {"stream", "event", "payload"} and (is_websocket_frame or has_json_payload)
    if document.get("$type") == "error":  # Jetstream
        return "error" in document and document.keys() <= {"$type", "error", "message"}
    return bool(document) and all(_is_notice_field(key, value) for key, value in document.items())


def _is_notice_field(key: str, value: object) -> bool:
    if key in ("friends", "friends_str"):
        return type(value) is list and all(str(user_id).isdecimal() for user_id in value)
    objects = value if key == "errors" and type(value) is list else [value]
    return key in _NOTICE_FIELDS and all(
        item == {} or not _NOTICE_FIELDS[key].isdisjoint(as_object(item)) for item in objects
    )
