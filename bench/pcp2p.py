"""Measures clustering among peers against k-means, and search in the nearest clusters against a full search.

    python bench/pcp2p.py FOLDER quality [-k 4 100] [--peers 4] [--draws 3] [--seed 0]
    python bench/pcp2p.py FOLDER comparisons [--set encyclopedia] [--seeds 3] [--probability 0.9]
    python bench/pcp2p.py FOLDER search [--method kmeans]

`quality` sets the two methods of `cluster` against each other on draws of subjects, and the peers' traffic against that
of the same rounds if every holder sent its centroids to every peer. PCP2P starts from k-means of 1,000 documents,
so every draw has at least 1,500, and NMI is also given for those outside that sample alone.

Collections are built in FOLDER and reused. A comparison is the cosine of a document with a whole centroid. Both rivals
get PCP2P's vectors and its rule for stopping: "lloyd" is spherical k-means from a k-means++ start, and "leave-one-out"
also compares a member only with the other members, as PCP2P does. Agreement is checked here, apart from the product.
"""

import argparse
import gzip
import json
import pickle
import random
import shutil
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from search import make_queries, read_articles
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize

from truffler import Collection
from truffler.ingest.vectors import of_crawled
from truffler.language.encoder import load_encoder
from truffler.language.models import DEFAULT_MODEL
from truffler.ontology.loading import load_ontology
from truffler.organise.cluster.methods import by_kmeans, pcp2p_start
from truffler.organise.cluster.pcp2p import vectors
from truffler.organise.cluster.pcp2p.network import LocalNetwork
from truffler.organise.cluster.pcp2p.peer_group import PeerGroup
from truffler.organise.cluster.pcp2p.rounds import MAX_ROUNDS, SETTLED, rounds
from truffler.organise.samples import MAX_CHARACTERS, Sample
from truffler.types.progress import silent

K = {"encyclopedia": 100, "programmableweb": 50}
SHARE = 0.2
SIZES = (4, 8, 16, 32, 69, 100)
FEWEST = 1500


def read(data, name):
    """Records with a title, a text and a label. An article with several subjects has its first."""
    if name == "programmableweb":
        lines = (data / name / "train.jsonl").read_text(encoding="utf-8").split("\n")[:-1]
        return random.Random(0).sample([*map(json.loads, lines)], 4000)
    with gzip.open(data / name / "articles.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [
            {"title": a["title"], "text": "\n".join(t for _, t in a["blocks"]), "label": "".join(a["subjects"][:1])}
            for a in map(json.loads, lines)
        ]


def cosines(documents, groups, leave_one_out):
    members = np.flatnonzero(groups >= 0)
    shape = groups.max() + 1, len(groups)
    sums = (csr_array((np.ones(len(members)), (groups[members], members)), shape) @ documents).T.toarray(order="C")
    products, squares = documents @ sums, (sums**2).sum(axis=0)
    scores = products / np.sqrt(squares.clip(1e-12))
    if leave_one_out:
        own = products[members, groups[members]]
        rest = squares[groups[members]] - 2 * own + 1
        scores[members, groups[members]] = np.where(rest > 1e-6, (own - 1) / np.sqrt(rest.clip(1e-6)), 1)
    return scores


def kmeans(documents, k, seed, leave_one_out):
    """The groups, and the rounds taken. The start has compared all with all, so it is the first round."""
    chance, scores = np.random.default_rng(seed), np.zeros((documents.shape[0], k))
    by_term = documents.T.tocsr()
    for group in range(k):
        distances = (1 - scores.max(axis=1)).clip(0)
        centre = chance.choice(len(distances), p=distances / distances.sum())
        scores[:, group] = (documents[[centre]] @ by_term).toarray()[0]
    groups, taken, moved = scores.argmax(axis=1), 1, 1
    while moved > SETTLED and taken < MAX_ROUNDS:
        before, groups = groups, cosines(documents, groups, leave_one_out).argmax(axis=1)
        taken, moved = taken + 1, np.mean(groups != before)
    return groups, taken


def pcp2p(peer_group, documents, start, probability, seed):
    """The groups, and for each round its comparisons, its agreement with a full comparison, and its terms."""
    done, spent = [], 0
    for before, groups, budget in rounds(peer_group, start, probability, seed):
        scores = cosines(documents, before, True)
        reached = np.where(groups < 0, 0, scores[np.arange(len(groups)), groups])
        done.append((peer_group.costs["comparisons"] - spent, np.mean(reached >= scores.max(axis=1) - 1e-4), budget))
        spent = peer_group.costs["comparisons"]
    return groups, done


def show(**figures):
    print(json.dumps(figures, default=float), flush=True)


class MeteredNetwork(LocalNetwork):
    """Counts the bytes that build the centroids, which a broadcast would need too."""

    gathered = 0

    def send(self, requests):
        replies = super().send(requests)
        self.gathered += sum(len(r) + len(replies[to]) for to, r in requests.items() if pickle.loads(r)[0] == "sums")
        return replies


def both_methods(samples, labels, k, peers):
    ids, network = [sample.id for sample in samples], MeteredNetwork(peers)
    by_id, (features, start) = dict(zip(ids, samples, strict=True)), pcp2p_start(samples, ids, k, silent)
    peer_group = PeerGroup(network, features, ids, lambda wanted: [by_id[id] for id in wanted], silent)
    documents = features.weigh(samples)
    done, outside = list(rounds(peer_group, start, 0.9)), start < 0
    found = {"kmeans": np.array([*by_kmeans(samples, k, silent).groups.values()]), "pcp2p": done[-1].after}
    centroids = sum(len(pickle.dumps(vectors.scaled(vectors.sums(documents, one.before, k)))) for one in done)
    return {
        "documents": len(ids),
        "outside": outside.sum(),
        **{name: normalized_mutual_info_score(labels, groups) for name, groups in found.items()},
        **{f"{name}_outside": normalized_mutual_info_score(labels[outside], found[name][outside]) for name in found},
        "rounds": len(done),
        "comparisons_a_document": peer_group.costs["comparisons"] / len(ids),
        "megabytes": peer_group.costs["bytes"] / 1e6,
        "broadcast_megabytes": (network.gathered + (peers - 1) * centroids) / 1e6,
    }


def draws(paths, k, count, chance):
    """Sets of k subjects, each as the subject of every article in it. `paths` has each article's subjects, broad first.

    The subjects come from the broadest level that has k, large ones more often. If none has more, the one set is all.
    """
    for depth in range(1, max(map(len, paths)) + 1):
        labels = [path[:depth][-1] for path in paths]
        subjects, sizes = np.unique(labels, return_counts=True)
        if len(subjects) > k:
            break
    else:
        return [dict(enumerate(labels))]
    found = []
    for _ in range(100_000):
        drawn = chance.choice(len(subjects), k, replace=False, p=sizes / sizes.sum())
        if sizes[drawn].sum() >= FEWEST and set(subjects[drawn]) not in found:
            found.append(set(subjects[drawn]))
        if len(found) == count:
            return [{id: label for id, label in enumerate(labels) if label in one} for one in found]
    raise SystemExit(f"Found only {len(found)} sets of {k} subjects with {FEWEST} articles. Lower --draws or raise -k.")


def quality(options):
    encoder, samples, paths = load_encoder(DEFAULT_MODEL), [], []
    ontology = load_ontology(options.data / "subjects" / "ontology.ttl")
    path_of = {concept.label: ontology.path(concept.iri) for concept in ontology}
    for split in ("train", "test"):
        for line in (options.data / "subjects" / f"{split}.jsonl").read_text(encoding="utf-8").split("\n")[:-1]:
            record = json.loads(line)
            title, text = record["title"], record["text"][:MAX_CHARACTERS]
            samples.append(Sample(len(samples), title, text, "en", of_crawled(encoder, title, text, [])))
            paths.append(path_of[record["label"]])
    for k in options.k:
        sets = draws(paths, k, options.draws, np.random.default_rng([options.seed, k]))
        runs = [both_methods([samples[id] for id in one], np.array([*one.values()]), k, options.peers) for one in sets]
        means = {name: round(np.mean([run[name] for run in runs]), 3) for name in runs[0]}
        show(
            k=k,
            **means,
            of_kmeans=round(means["pcp2p"] / means["kmeans"], 3),
            of_kmeans_outside=round(means["pcp2p_outside"] / means["kmeans_outside"], 3),
            of_kmeans_by_draw=[round(run["pcp2p"] / run["kmeans"], 3) for run in runs],
        )


def comparisons(options):
    records, k, seeds = read(options.data, options.set), K[options.set], range(options.seeds)
    samples = [Sample(id, r["title"], r["text"][:MAX_CHARACTERS], "en", None) for id, r in enumerate(records)]
    labels, size = [record["label"] for record in records], len(records)
    features, start = pcp2p_start(samples, range(size), k, silent)
    documents, rivals = csr_array(normalize(features.weigh(samples).astype(float))), {}
    for name in ("lloyd", "leave-one-out"):
        runs = [kmeans(documents, k, seed, name != "lloyd") for seed in seeds]
        nmi = np.mean([normalized_mutual_info_score(labels, groups) for groups, _ in runs])
        rivals[name] = nmi, k * np.mean([taken for _, taken in runs])
        show(method=name, nmi=round(nmi, 3), comparisons_a_document=round(rivals[name][1]))
    for probability in options.probability:
        runs = []
        for seed in seeds:
            peer_group = PeerGroup(
                LocalNetwork(), features, range(size), lambda ids: [samples[id] for id in ids], silent
            )
            groups, done = pcp2p(peer_group, documents, start, probability, seed)
            costs = {name: count / size for name, count in peer_group.costs.items()}
            runs.append({"nmi": normalized_mutual_info_score(labels, groups), "rounds": len(done)} | costs)
            show(
                seed=seed,
                times_fewer_by_round=[round(size * k / spent, 1) for spent, _, _ in done],
                agreement_by_round=[round(agreement, 3) for _, agreement, _ in done],
                terms_by_round=[budget and budget.document_terms for _, _, budget in done],
            )
        mean = {name: round(np.mean([run[name] for run in runs]), 3) for name in runs[0]}
        show(method="pcp2p", probability=probability, means_with_costs_a_document=mean)
        for name, (nmi, cost) in rivals.items():
            show(against=name, times_fewer=round(cost / mean["comparisons"], 1), of_nmi=round(mean["nmi"] / nmi, 3))


def clustered(options):
    plain, folder = options.folder / "encyclopedia", options.folder / f"encyclopedia-{options.method}"
    if not plain.exists():
        options.folder.mkdir(parents=True, exist_ok=True)
        records = ({"title": r["title"], "text": r["text"]} for r in read(options.data, "encyclopedia"))
        plain.with_suffix(".jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
        with Collection(plain) as collection:
            collection.add(plain.with_suffix(".jsonl"))
    if not folder.exists():
        Collection(shutil.copytree(plain, folder)).clusters.make(K["encyclopedia"], method=options.method)
    return Collection(folder)


def search(options):
    """The queries of bench/search.py: titles, and runs of words from anywhere in an article."""
    from truffler.search.query_plan import ResolvedQuery
    from truffler.search.syntax import parse

    collection, queries = clustered(options), make_queries(read_articles(options.data))[: options.queries]
    searcher, size = collection.search, sum(cluster.documents for cluster in collection.clusters)

    def shares(view):
        """For each number of clusters, the mean share of the documents that they have."""
        questions = [ResolvedQuery(view, parse(query)) for query in queries]
        nearest = [searcher._pruner.nearest(view, asked, searcher._vector(view, asked)) for asked in questions]
        return np.mean([np.cumsum([len(members) for members in order]) for order in nearest], axis=0) / size

    looked = searcher._reader.read(shares)
    clusters, found = int(np.count_nonzero(looked <= SHARE)), []
    for query in queries:
        full, pruned = ({hit.id for hit in searcher(query, clusters=n)} for n in (None, clusters))
        found.append(len(full & pruned) / len(full) if full else np.nan)
    parts = {"all": found, "titles": found[::2], "runs_of_words": found[1::2]}
    top_ten = {name: round(np.nanmean(part), 3) for name, part in parts.items()}
    show(method=options.method, clusters=clusters, looked_at=round(looked[clusters - 1], 3), of_top_ten=top_ten)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", choices=["quality", "comparisons", "search"])
    parser.add_argument("-k", type=int, nargs="+", default=SIZES)
    parser.add_argument("--peers", type=int, default=4)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", choices=K, default="encyclopedia")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--probability", type=float, nargs="+", default=[0.9])
    parser.add_argument("--method", choices=["kmeans", "pcp2p"], default="kmeans")
    parser.add_argument("--queries", type=int, default=300)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    arguments = parser.parse_args()
    {"quality": quality, "comparisons": comparisons, "search": search}[arguments.part](arguments)
