"""The log of searches and clicks, on SQLite or PostgreSQL."""

from goalstore.database import Database
from goalsuggest.log.batches import Batch, Pruned
from goalsuggest.log.cursor import visible
from goalsuggest.log.eventlog import EventLog
from goalsuggest.log.events import Click, Origin, Search, search_id
from goalsuggest.log.keys import Keys
from goalsuggest.log.privacy import client_address, is_bot, is_masked, mask
from goalsuggest.log.recorder import LogHealth

__all__ = [
    "Batch",
    "Click",
    "Database",
    "EventLog",
    "Keys",
    "LogHealth",
    "Origin",
    "Pruned",
    "Search",
    "client_address",
    "is_bot",
    "is_masked",
    "mask",
    "search_id",
    "visible",
]
