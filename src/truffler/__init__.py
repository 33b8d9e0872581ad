"""A semantic focused crawler: a topic goes in, a searchable collection comes out.

`Collection` is the entrance. The other names here are its errors and the values that it returns; together they are
truffler's whole Python interface, and its subpackages are private.
"""

from truffler.collection import Collection
from truffler.model.activity import Activity
from truffler.model.annotation import Proposal, Question, Sheet
from truffler.model.concept import Branch, Concept, Correspondence, Ontology
from truffler.model.crawl import CrawlProgress, CrawlResult, RefreshResult, Status, TopicView, Trace
from truffler.model.device import Device, Invitation
from truffler.model.document import Assignment, Document
from truffler.model.errors import TrufflerError, UsageError
from truffler.model.evaluation import Evaluation, Measures, SearchMeasures
from truffler.model.filing import ClassifyResult, Cluster, MapPoint, PeerReport, SiteCategory, TrainResult
from truffler.model.forms import FormSurvey, QueryYield
from truffler.model.hits import Hit, Hits, Similarity
from truffler.model.results import AddResult, BackupResult, CheckResult, Loss, MarkResult, Problem
from truffler.model.service import Operation, OperationChange, Service, ServiceGroup, ServiceHit
from truffler.model.signal import Signal
from truffler.model.starts import Bookmark, BookmarkImport, RankedBookmark, RankedSite
from truffler.model.view import View

__all__ = [
    "Activity",
    "AddResult",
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
    "Device",
    "Document",
    "Evaluation",
    "FormSurvey",
    "Hit",
    "Hits",
    "Invitation",
    "Loss",
    "MapPoint",
    "MarkResult",
    "Measures",
    "Ontology",
    "Operation",
    "OperationChange",
    "PeerReport",
    "Problem",
    "Proposal",
    "QueryYield",
    "Question",
    "RankedBookmark",
    "RankedSite",
    "RefreshResult",
    "SearchMeasures",
    "Service",
    "ServiceGroup",
    "ServiceHit",
    "Sheet",
    "Signal",
    "Similarity",
    "SiteCategory",
    "Status",
    "TopicView",
    "Trace",
    "TrainResult",
    "TrufflerError",
    "UsageError",
    "View",
]
