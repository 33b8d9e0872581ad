"""An evaluation's curves as SVG."""

from truffler.export.charts import line_chart, number, percent
from truffler.types.evaluation import Evaluation


def plots(evaluation: Evaluation) -> dict[str, str]:
    """By name: harvest, precision-recall and roc. One that would have no line is left out."""
    kinds = {
        "harvest": ("harvest", "Harvest rate", "Pages", "Kept"),
        "precision-recall": ("precision_recall", "Precision and recall", "Recall", "Precision"),
        "roc": ("roc", "ROC", "Fallout", "Recall"),
    }
    drawn = {}
    for name, (field, title, across, up) in kinds.items():
        if series := {curves.name: line for curves in evaluation.curves if (line := getattr(curves, field))}:
            x_format = number if name == "harvest" else percent
            drawn[name] = line_chart(
                series,
                title=title,
                x_label=across,
                y_label=up,
                y_max=1,
                x_format=x_format,
                y_format=percent,
                height=400,
            )
    return drawn
