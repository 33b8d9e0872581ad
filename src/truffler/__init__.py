"""A semantic focused crawler: a topic goes in, a searchable collection comes out.

`Collection` is the entrance, and `read` reads one page without one. The other names here are their errors, the values
that they return and the protocols of plug-ins; together they are truffler's whole Python interface, and its subpackages
are private.
"""

from truffler.collection import Collection, read
from truffler.types.annotation import Proposal, Question, Sheet
from truffler.types.classification import ClassifyResult, Cluster, MapPoint, PeerReport, SiteCategory, TrainResult
from truffler.types.concept import Branch, Concept, Correspondence, Ontology, Property, Wording
from truffler.types.crawl import CrawlProgress, CrawlResult, Entry, Find, RefreshResult, Status, Step, TopicView, Trace
from truffler.types.device import Device, Invitation
from truffler.types.digest import Alert, Delivery, Digest, News
from truffler.types.document import Assignment, Document
from truffler.types.errors import TrufflerError, UsageError
from truffler.types.evaluation import Curves, Evaluation, Measures, SearchMeasures
from truffler.types.forms import FormSurvey, FormVerdict, QueryYield
from truffler.types.hits import Explanation, Hit, Hits, Similarity, Snippet
from truffler.types.plugins import Embedder, ExportWriter, FieldCount, Page, PageJudge, UrlFilter, Verdict
from truffler.types.results import (
    AddResult,
    BackupResult,
    CheckResult,
    Loss,
    MarkResult,
    Problem,
    ReadResult,
    RereadResult,
)
from truffler.types.service import Operation, OperationChange, Parameter, Service, ServiceGroup, ServiceHit
from truffler.types.signal import Signal
from truffler.types.starts import Bookmark, BookmarkImport, RankedBookmark, RankedSite, SiteEvidence
from truffler.types.view import Passage, Version, View

__all__ = [
    "AddResult",
    "Alert",
    "Assignment",
    "BackupResult",
    "Bookmark",
    "BookmarkImport",
    "Branch",
    "CheckResult",
    "ClassifyResult",
    "Cluster",
    "Collection",
    "Concept",
    "Correspondence",
    "CrawlProgress",
    "CrawlResult",
    "Curves",
    "Delivery",
    "Device",
    "Digest",
    "Document",
    "Embedder",
    "Entry",
    "Evaluation",
    "Explanation",
    "ExportWriter",
    "FieldCount",
    "Find",
    "FormSurvey",
    "FormVerdict",
    "Hit",
    "Hits",
    "Invitation",
    "Loss",
    "MapPoint",
    "MarkResult",
    "Measures",
    "News",
    "Ontology",
    "Operation",
    "OperationChange",
    "Page",
    "PageJudge",
    "Parameter",
    "Passage",
    "PeerReport",
    "Problem",
    "Property",
    "Proposal",
    "QueryYield",
    "Question",
    "RankedBookmark",
    "RankedSite",
    "ReadResult",
    "RefreshResult",
    "RereadResult",
    "SearchMeasures",
    "Service",
    "ServiceGroup",
    "ServiceHit",
    "Sheet",
    "Signal",
    "Similarity",
    "SiteCategory",
    "SiteEvidence",
    "Snippet",
    "Status",
    "Step",
    "TopicView",
    "Trace",
    "TrainResult",
    "TrufflerError",
    "UrlFilter",
    "UsageError",
    "Verdict",
    "Version",
    "View",
    "Wording",
    "read",
]
