import numpy as np
from scipy import sparse
from scipy.special import softmax
from scipy.stats import norm


def step(variant, m, v, C, phi):
    """The paper's alpha and beta."""
    psi, zeta = 1 + phi**2 / 2, 1 + phi**2
    if variant == "I":
        alpha = min(C, (-m * psi + np.sqrt(m**2 * phi**4 / 4 + v * phi**2 * zeta)) / (v * zeta))
    else:
        n = v + 1 / (2 * C)
        gamma = phi * np.sqrt(phi**2 * m**2 * v**2 + 4 * n * v * (n + v * phi**2))
        alpha = (gamma - 2 * m * n - phi**2 * m * v) / (2 * (n**2 + n * v * phi**2))
    root_u = (-alpha * v * phi + np.sqrt(alpha**2 * v**2 * phi**2 + 4 * v)) / 2
    return alpha, alpha * phi / (root_u + v * alpha * phi)


def forget(sigma, rate):
    """Inflate each conditional variance up to 1, then scale back any variance above 1."""
    root = np.linalg.cholesky(sigma[::-1, ::-1])[::-1, ::-1]
    unit, conditional = root / np.diag(root), np.diag(root) ** 2
    sigma = unit * np.minimum(conditional / (1 - rate), 1) @ unit.T
    excess = np.sqrt(np.maximum(np.diag(sigma), 1))
    return sigma / np.outer(excess, excess)


def centred(column):
    """Each value as it is learned, then the last centre and unit."""
    scaled, values, distances, deviation, misfits, previous = [], [], [], 1 / 4, 0, None
    for x in column:
        centre = np.mean(values) if values else x
        limit = 8 * deviation if len(distances) >= 8 else np.inf
        clipped = np.clip(x, centre - limit, centre + limit)
        has_moved = bool(values) and (x != previous or clipped != x)
        values.append(clipped)
        centre_now = np.mean(values) if distances or has_moved else x
        if has_moved:
            is_tiny = 0 < len(distances) < 32 and abs(x - previous) < deviation / 8
            misfits = misfits + 1 if is_tiny or abs(x - centre) > 4 * limit else 0
            distances.append(abs(clipped - centre_now))
            deviation = np.mean(distances)
        scaled.append((clipped - centre_now) / (4 * deviation))
        if misfits == 8:
            values, distances, misfits = [x], [], 0
        previous = x
    return scaled, np.mean(values), 4 * deviation


def uncentred(column):
    """The same for a feature whose zeros must stay zero."""
    scaled, sizes, misfits = np.zeros(len(column)), [], 0
    for row in np.flatnonzero(column):
        size = abs(column[row])
        usual = np.mean(sizes) if sizes else size
        is_misfit = (len(sizes) < 32 and size < usual / 8) or (
            len(sizes) >= 8 and size > 32 * usual
        )
        misfits = misfits + 1 if is_misfit else 0
        if misfits == 8:
            sizes, misfits = [], 0
        sizes.append(min(size, 8 * usual) if len(sizes) >= 8 else size)
        scaled[row] = np.sign(column[row]) * sizes[-1] / (4 * np.mean(sizes))
    return scaled, 0.0, 4 * np.mean(sizes) if sizes else 1.0


def unscaled(column):
    return column, 0.0, 1.0


def scw(X, signs, weights, *, variant, C, eta, covariance, fit_intercept, scale, forgetting):
    """The mean and covariance in the features' units, and each row's score before its update."""
    centres_too = fit_intercept and (covariance == "full" or not sparse.issparse(X))
    scaler = unscaled if not scale else centred if centres_too else uncentred
    X, kept = sparse.csr_array(X).toarray(), weights > 0
    columns, centres, units = map(np.array, zip(*map(scaler, X[kept].T), strict=True))
    rows, to_own_units = columns.T, np.diag(1 / units)
    if fit_intercept:
        constant = 1 / 4 if scale else 1
        rows = np.c_[rows, np.full(len(rows), constant)]
        to_own_units = np.diag(np.r_[1 / units, constant])
        to_own_units[-1, :-1] = -centres / units
    mu, sigma, phi, scores = np.zeros(rows.shape[1]), np.eye(rows.shape[1]), norm.ppf(eta), []
    for x, y, weight in zip(rows, signs[kept], weights[kept], strict=True):
        sigma = forget(sigma, forgetting) if forgetting else sigma
        scores.append(mu @ x)
        m, v = y * mu @ x, x @ sigma @ x
        if phi * np.sqrt(v) > m:
            alpha, beta = step(variant, m, v, C * weight, phi)
            mu = mu + alpha * y * sigma @ x
            sigma = sigma - beta * np.outer(sigma @ x, sigma @ x)
            sigma = sigma if covariance == "full" else np.diag(np.diag(sigma))
    return to_own_units @ mu, to_own_units @ sigma @ to_own_units.T, np.array(scores)


def sharpness(scores, classes):
    """A damped Newton step on the softmax's slope after every 16 rows of scores."""
    slope = curvature = mean_square = inverse_spread = 0.0
    for end in range(16, len(scores) + 1, 16):
        block, own = scores[end - 16 : end], classes[end - 16 : end]
        z = np.clip(block * inverse_spread, -8, 8)
        z = np.c_[np.zeros(16), z] if z.shape[1] == 1 else z
        p = softmax(slope * z, axis=1)
        expected = (p * z).sum(axis=1)
        curvature += ((p * z**2).sum(axis=1) - expected**2).sum()
        slope = np.clip(
            slope + (z[np.arange(16), own] - expected).sum() / (curvature + 4), 1e-6, 1e3
        )
        curvature *= 1 - 16 / 20_000
        mean_square += 16 / min(end, 1000) * ((block**2).mean() - mean_square)
        inverse_spread = mean_square**-0.5 if mean_square else 0.0
    return slope * inverse_spread
