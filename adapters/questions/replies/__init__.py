"""One function for each kind of question that the grammar names."""

from collections.abc import Callable

from scenemem.adapters.questions.meaning import Question
from scenemem.adapters.questions.replies import contents, history, measures, places
from scenemem.adapters.questions.replies.reply import Reply
from scenemem.adapters.questions.search import Search

REPLIES: dict[str, Callable[[Search, Question], Reply]] = {
    "exists": contents.exists,
    "claim": contents.claim,
    "empty": contents.empty,
    "count": contents.count,
    "parity": contents.parity,
    "outnumber": contents.outnumber,
    "list": contents.listing,
    "where": places.where,
    "room": places.room,
    "rooms": places.rooms,
    "count_rooms": places.rooms,
    "has_room": places.rooms,
    "distance": measures.distance,
    "gap": measures.distance,
    "direction": measures.direction,
    "side": measures.direction,
    "size": measures.size,
    "choose": measures.compare,
    "is_first": measures.is_first,
    "beats": measures.compare,
    "last_place": history.last_place,
    "earlier_place": history.earlier_place,
    "first_time": history.first_time,
    "last_time": history.last_time,
    "carried": history.carried,
    "changes": history.changes,
    "changed": history.changes,
    "count_changes": history.changes,
}
