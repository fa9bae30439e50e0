import numpy as np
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


def scw(X, signs, weights, *, variant, C, eta, covariance, fit_intercept, scale, forgetting):
    """The mean and covariance in the features' units, and each row's score before its update."""
    X = np.c_[X, np.ones(len(X))] if fit_intercept else X
    mu, sigma, phi = np.zeros(X.shape[1]), np.eye(X.shape[1]), norm.ppf(eta)
    largest, units, scores = np.zeros(X.shape[1]), np.ones(X.shape[1]), []
    for x, y, weight in zip(X, signs, weights, strict=True):
        if weight == 0:
            continue
        if scale:
            largest = np.maximum(largest, np.abs(x))
            units = np.where(largest > 0, largest, 1)
        x = x / units
        sigma = forget(sigma, forgetting) if forgetting else sigma
        scores.append(mu @ x)
        m, v = y * mu @ x, x @ sigma @ x
        if phi * np.sqrt(v) > m:
            alpha, beta = step(variant, m, v, C * weight, phi)
            mu = mu + alpha * y * sigma @ x
            sigma = sigma - beta * np.outer(sigma @ x, sigma @ x)
            sigma = sigma if covariance == "full" else np.diag(np.diag(sigma))
    return mu / units, sigma / np.outer(units, units), np.array(scores)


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
