"""A semantic focused crawler: a topic goes in, a searchable collection comes out.

The names that this module exports are truffler's whole Python interface. Its subpackages are private.
"""

from truffler.collection import Collection
from truffler.model.document import Assignment, Document
from truffler.model.errors import TrufflerError, UsageError
from truffler.model.results import AddResult, Problem

__all__ = ["AddResult", "Assignment", "Collection", "Document", "Problem", "TrufflerError", "UsageError"]
