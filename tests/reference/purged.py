"""The purged forest's split rule and shrinkage, from the formulas.

`Y` has a column for a value, or one of 0 and 1 for each class. A row that was drawn twice appears
twice. A tree's shape is a dict from `to_shap`.
"""

import numpy as np


def judge(Y, left, blocks):
    """A split's gain, its inflation D, its noise and its strength."""
    n, p = len(Y), left.mean()
    side, r = left - p, Y - Y.mean(axis=0)
    e = side[:, None] * r
    total = e.sum(axis=0)
    plain = jackknife = concentration = 0.0
    for block in np.unique(blocks):
        inside = blocks == block
        leverage = min((side[inside] ** 2).sum() / (side**2).sum(), 0.999)
        concentration += leverage**2
        plain += (e[inside].sum(axis=0) ** 2).sum()
        jackknife += (((e[inside].sum(axis=0) - leverage * total) / (1 - leverage)) ** 2).sum()
    independent = p * (1 - p) * (r**2).sum()
    D = max(1.0, min(plain, min(1 + 20 * concentration, 4) * jackknife) / independent)
    gain = (total**2).sum() / (n * p * (1 - p))
    return {
        "gain": gain,
        "discounted": gain * 2 * np.sqrt(p * (1 - p)),
        "D": D,
        "noise": D / (n * p * (1 - p)),
        "strength": (total**2).sum() / (D * independent),
    }


def best_score(X, Y, blocks, least):
    """The largest discounted gain / D among the features' best splits, or None if there are none.

    Where a feature's splits tie in gain, any may be its best, so the worst of them counts.
    """
    scores = []
    for x in X.T:
        sides = [x <= cut for cut in np.unique(x[~np.isnan(x)])]
        sides += [left | np.isnan(x) for left in sides]
        splits = [judge(Y, s, blocks) for s in sides if min(s.sum(), (~s).sum()) >= least]
        if splits:
            most = max(split["discounted"] for split in splits)
            scores.append(
                min(s["discounted"] / s["D"] for s in splits if s["discounted"] >= most - 1e-9)
            )
    return max(scores, default=None)


def members(shape, X):
    """For each node, the mask of the rows that reach it."""
    masks = {0: np.ones(len(X), dtype=bool)}
    for node, child in enumerate(shape["children_left"]):
        if child >= 0:
            x = X[:, shape["features"][node]]
            missing_left = shape["children_default"][node] == child
            left = np.where(np.isnan(x), missing_left, x <= shape["thresholds"][node])
            masks[child], masks[child + 1] = masks[node] & left, masks[node] & ~left
    return masks


def splits_of(shape, X, Y, blocks):
    """By node, each split's measures, feature, share of the rows and steps to its children."""
    masks, splits = members(shape, X), {}
    for node, child in enumerate(shape["children_left"]):
        if child >= 0:
            rows = masks[node]
            splits[node] = judge(Y[rows], masks[child][rows], blocks[rows]) | {
                "feature": shape["features"][node],
                "cover": rows.mean(),
                "steps": {
                    c: Y[masks[c]].mean(axis=0) - Y[rows].mean(axis=0) for c in (child, child + 1)
                },
            }
    return splits


def relevance(trees, n_features):
    sums = np.zeros(n_features)
    for splits in trees:
        for split in splits.values():
            sums[split["feature"]] += split["cover"] * split["strength"]
    return np.maximum(sums / max(sums.max(), 1e-300), 1e-9)


def kept(split, relevances, mix):
    """k, averaged over a dict from scales to their weights."""
    deviations = {scale: scale * relevances[split["feature"]] for scale in mix}
    return sum(
        mix[scale] * (1.0 if t == np.inf else t**2 / (t**2 + split["noise"]))
        for scale, t in deviations.items()
    )


def predict(shape, splits, root, relevances, mix, X, holds_shares):
    values, masks = np.tile(root, (len(X), 1)), members(shape, X)
    for split in splits.values():
        for child, step in split["steps"].items():
            values[masks[child]] += kept(split, relevances, mix) * step
    if holds_shares:
        values = values.clip(min=0) / values.clip(min=0).sum(axis=1, keepdims=True)
    return values


def scale_weights(losses, weights, blocks):
    """`losses` has each row's squared error at each scale, of which the first is zero."""
    best, found = np.argmin(weights @ losses), []
    for column in losses.T:
        excess = column - losses[:, best]
        mean = np.average(excess, weights=weights)
        sums = [(weights * (excess - mean))[blocks == block].sum() for block in np.unique(blocks)]
        stderr = np.linalg.norm(sums) / weights.sum()
        found.append(np.exp(-1.5 * mean / stderr) if mean > 0 else 1.0)
    found = np.array(found) * [0.5, *(0.6**step for step in range(len(found) - 1))]
    return found / found.sum()
