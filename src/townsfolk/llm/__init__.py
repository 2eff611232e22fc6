"""The one door to language models: every call is concurrent, journaled, capped and counted."""

from townsfolk.llm.budget import CapReached
from townsfolk.llm.journal import resume_seed
from townsfolk.llm.ledger import Ledger
from townsfolk.llm.messages import Reply, Request
from townsfolk.llm.names import BUILTIN, Model
from townsfolk.llm.options import ModelOptions
from townsfolk.llm.prices import Estimate, estimate
from townsfolk.llm.schemas import SchemaCheck
from townsfolk.llm.session import Session, open_session, usage_of

__all__ = [
    "BUILTIN",
    "CapReached",
    "Estimate",
    "Ledger",
    "Model",
    "ModelOptions",
    "Reply",
    "Request",
    "SchemaCheck",
    "Session",
    "estimate",
    "open_session",
    "resume_seed",
    "usage_of",
]
