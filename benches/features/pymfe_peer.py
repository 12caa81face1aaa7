"""Extracts pymfe's counterparts of whichalgo's meta-features from one ARFF file.

Prints the CPU seconds of the extraction, without imports or reading, and the process's peak memory in MB.
"""

import resource
import sys
import time
import warnings
from typing import Any

import numpy as np
from pymfe.mfe import MFE
from scipy.io import arff

MEASURES = {
    "general": "nr_inst nr_attr nr_class freq_class nr_bin nr_cat nr_num",
    "statistical": "g_mean h_mean t_mean mad var sd iq_range nr_outliers skewness kurtosis"
    " eigenvalues can_cor gravity cor",
    "info-theory": "class_ent attr_ent mut_inf eq_num_attr ns_ratio",
    "model-based": "leaves nodes nodes_per_level tree_depth leaves_branch nodes_repeated",
    "landmarking": "naive_bayes one_nn elite_nn best_node random_node worst_node",
    "complexity": "n1 t1 n2 n4 l3 f1 t2",
    "itemset": "one_itemset two_itemset",
}


def column(cells: Any) -> list[Any]:
    """pymfe takes no gaps: a missing name stays "?", and a missing number becomes the mean."""
    if cells.dtype.kind == "S":
        return [cell.decode() for cell in cells]
    return list(np.nan_to_num(cells, nan=np.nanmean(cells)))


def main() -> None:
    warnings.simplefilter("ignore")
    rows, header = arff.loadarff(sys.argv[1])
    *attributes, target = header.names()
    x = np.array([column(rows[name]) for name in attributes], dtype=object).T
    nominal = [place for place, name in enumerate(attributes) if rows[name].dtype.kind == "S"]
    measures = " ".join(MEASURES.values()).split()

    start = time.process_time()
    extractor = MFE(groups=list(MEASURES), features=measures, summary=["mean"], random_state=0)
    extractor.fit(x, np.array(column(rows[target])), cat_cols=nominal or None, suppress_warnings=True)
    names, _ = extractor.extract(suppress_warnings=True)
    seconds = time.process_time() - start

    assert len(names) == len(measures), names
    print(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6)


if __name__ == "__main__":
    main()
