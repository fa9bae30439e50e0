//! The private extension `spanlearn._core`: arrays in, arrays out.

// Python's signatures set the number of arguments.
#![allow(clippy::too_many_arguments)]

mod call;
mod labels;
mod online;
mod spans;
mod trees;

#[pyo3::pymodule]
mod _core {
    use spanlearn_core as core;

    #[pymodule_export]
    use crate::labels::{cusum_events, triple_barrier, volatility};
    #[pymodule_export]
    use crate::online::OnlineModel;
    #[pymodule_export]
    use crate::spans::{
        Bags, OutOfBag, average_uniqueness, concurrency, covered_bars, draw_probabilities, locate,
        return_attribution, select_rows, time_decay,
    };
    #[pymodule_export]
    use crate::trees::{Forest, Learner, Tree};

    #[pymodule_export]
    const FORMAT: u8 = core::state::FORMAT;
    #[pymodule_export]
    const MAX_DRAWS: usize = core::sampling::MAX_DRAWS;
    #[pymodule_export]
    const MAX_GROUPS: usize = core::trees::MAX_GROUPS;
    #[pymodule_export]
    const MAX_LABELS: usize = core::timeline::MAX_LABELS;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
