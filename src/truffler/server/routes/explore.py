"""Clusters, services and evaluation."""

import threading
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from truffler.server.access import Body, Readable
from truffler.server.job_log import Job
from truffler.server.launching import Launcher
from truffler.server.routes.search import Words
from truffler.server.tasks import named
from truffler.server.uploads import UPLOAD
from truffler.types.classification import Cluster, ClusterMethod, MapPoint
from truffler.types.evaluation import Evaluation
from truffler.types.service import Service, ServiceGroup, ServiceHit

router = APIRouter(prefix="/collections/{name}")

Names = Annotated[list[str], Query(default_factory=list)]

# These take seconds of the server's own time, which searches need.
_ONE_AT_A_TIME = threading.Lock()


class Clustering(Body):
    k: Annotated[int, Field(ge=1, le=500)] | None = None
    """How many; by default, as many as suit the documents."""
    method: ClusterMethod = "kmeans"
    probability: Annotated[float, Field(ge=0.5, le=1)] | None = None
    """For pcp2p: how sure it must be of each document's cluster."""


@router.get("/clusters")
def list_clusters(collection: Readable) -> list[Cluster]:
    return list(collection.clusters)


@router.post("/clusters", status_code=202)
async def make_clusters(launcher: Launcher, clustering: Clustering) -> Job:
    return await launcher.start("cluster", **dict(clustering))


@router.get("/clusters/map")
def get_cluster_map(collection: Readable) -> list[MapPoint]:
    """Up to 1,500 documents in the unit square, each cluster in a disc of its own."""
    with _ONE_AT_A_TIME:
        return collection.clusters.map()


@router.get("/services")
def list_services(collection: Readable, all: bool = False) -> list[Service]:
    """The catalogue. `all` takes in services that are off the topic."""
    with _ONE_AT_A_TIME:
        return collection.services.catalogue(all=all)


@router.get("/services/search")
def search_services(
    collection: Readable,
    inputs: Names,
    outputs: Names,
    query: Words,
    limit: Annotated[int, Query(ge=1, le=200)] = 10,
    all: bool = False,
) -> list[ServiceHit]:
    """The services that do what `query` says, take `inputs` and give `outputs`."""
    with _ONE_AT_A_TIME:
        return collection.services(query, inputs=inputs, outputs=outputs, limit=limit, all=all)


@router.get("/services/groups")
def list_service_groups(collection: Readable, all: bool = False) -> list[ServiceGroup]:
    """Services that do the same, the largest group first."""
    with _ONE_AT_A_TIME:
        return collection.services.groups(all=all)


@router.get("/evaluation")
def get_evaluation(collection: Readable) -> Evaluation:
    """The measures against the users' marks, with the points of the harvest, precision-recall and ROC plots."""
    with _ONE_AT_A_TIME:
        return named(collection.evaluate())


@router.post("/evaluation", **UPLOAD)
async def evaluate_labels(launcher: Launcher, methods: Names, label: str | None = None) -> Job:
    """The same against one file of labels, as `truffler evaluate` takes it."""
    return await launcher.start_with_files("evaluate", max_files=1, label=label, methods=methods)
