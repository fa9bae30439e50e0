//! Every way in which a call can fail.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("The stored model is damaged ({0}). Load another copy, or fit it again.")]
    Damaged(String),
    #[error("Out of memory: {0}. Use a smaller input.")]
    OutOfMemory(#[from] std::collections::TryReserveError),
    #[error("Could not start threads: {0}. Lower n_jobs.")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error("An array has the wrong shape: {0}.")]
    Shape(#[from] ndarray::ShapeError),
    #[error("Interrupted.")]
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Returns `Error::Invalid` with the given message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;
